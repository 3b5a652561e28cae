/*
 * What a value becomes in a container. A member that came from one takes the role that it had
 * there. Otherwise a record is a group and an array a dataset, and a list with arrays in it is a
 * group too. An attribute can hold any tree, so whatever has no better place becomes one: any other
 * list, a member whose name cannot be a group's, a record whose names cannot even be attributes'.
 */
#include "pipeline/reshape_groups.h"

#include "tensor/values.h"

/* Each group is a directory in Zarr, and the whole path must fit the system's limit. */
#define MAX_GROUP_DEPTH 16
#define MAX_NAME_NBYTES 200
/* HDF5 numbers the attributes of a group in 16 bits. */
#define MAX_NATTRIBUTES 65000
/* An array with more axes can only be a tensor. */
#define MAX_DATASET_RANK 32

static bool keeps_storage(const struct container_target *target)
{
    return target->encoding->flags & SERCAT_KEEPS_STORAGE;
}

bool is_flat(const struct container_target *target)
{
    return target->encoding->model == SERCAT_MODEL_GROUP;
}

const struct origin *kept_origin(const struct container_target *target, const sercat_node *node)
{
    const struct origin *origin = origin_of(node);

    if (!origin || !keeps_storage(target) || origin->storage.unread)
        return NULL;
    /* A dense tensor was a group, but may have become a list since. */
    bool is_list_again = node_kind(node) == SERCAT_LIST && origin->role == SERCAT_GROUP &&
                         node_has_nodes(node) && node_member(origin->stored, CONTAINER_LIST);
    return origin->role != SERCAT_GROUP || node_kind(node) == SERCAT_RECORD || is_list_again
               ? origin
               : NULL;
}

static bool was_attribute(const struct origin *origin)
{
    return origin && origin->role == SERCAT_ATTRIBUTE && origin->name != NAME_NONE;
}

bool may_name_attribute(name_id name)
{
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);

    return text.nbytes > 0 && text.nbytes <= MAX_NAME_NBYTES && text_is_utf8(text) &&
           !memchr(text.bytes, '\0', text.nbytes) && !text_equals(text, SERCAT_TENSOR_DESCRIPTOR) &&
           !text_equals(text, CONTAINER_ORDER) && !text_equals(text, CONTAINER_LIST) &&
           !text_equals(text, CONTAINER_VALUE);
}

/* Zarr keeps its own files under names that begin with a dot, and version 3 under zarr.json. */
static bool may_name_link(name_id name)
{
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);

    return may_name_attribute(name) && text.bytes[0] != '.' && !strpbrk(text.bytes, "/\\") &&
           !text_equals(text, "zarr.json");
}

static bool has_too_many_attributes(const sercat_node *record)
{
    uint64_t nattributes = node_count(record);
    struct pack_plan plan;

    for (struct cursor cursor = cursor_start(record);
         nattributes > MAX_NATTRIBUTES && cursor_next(&cursor);) {
        const sercat_node *member = cursor.item;
        nattributes -= node_kind(member) == SERCAT_RECORD ||
                       (node_kind(member) == SERCAT_LIST && pack_plan(member, &plan));
    }
    return nattributes > MAX_NATTRIBUTES;
}

static bool may_be_group(const sercat_node *node)
{
    if (node_kind(node) != SERCAT_RECORD || has_too_many_attributes(node))
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!may_name_attribute(cursor.label))
            return false;
    }
    return true;
}

/* A list with more items than a group may have attributes is not looked into. */
static bool holds_array(const sercat_node *node)
{
    bool is_list = node_kind(node) == SERCAT_LIST;
    struct pack_plan plan;

    if (node_has(node, NODE_TENSOR | NODE_DATASET))
        return true;
    if (is_list && pack_plan(node, &plan))
        return plan.rank > 0 && (plan.is_typed || node_count(node) > 0);
    if (!node_is_container(node) || (is_list && node_count(node) > MAX_NATTRIBUTES))
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (holds_array(cursor.item))
            return true;
    }
    return false;
}

bool splits_at_slashes(const sercat_node *member)
{
    const char *name = NAME_STRING(node_name(member));

    return strchr(name, '/') && *name != '.' && !was_attribute(origin_of(member)) &&
           holds_array(member);
}

/* A container would give such a tuple back as a record. */
static bool is_mixed_tuple(const sercat_element *element)
{
    return element->type == SERCAT_TYPE_TUPLE && !element_is_array(element);
}

/* Whether a dense tensor would keep all that an array has. */
static bool may_be_tensor(const sercat_node *array)
{
    const struct origin *origin = origin_of(array);

    /* Hidden attributes tie a dataset to its dimension scales. */
    if (origin && (origin->storage.link ||
                   sercat_count(origin->stored) != sercat_count(origin->storage.attributes)))
        return false;
    return container_details_of(array) == 0;
}

static enum placement place_array(const sercat_node *array, const struct pack_plan *plan,
                                  bool wants_tensor)
{
    if (sercat_element_any(plan->element, is_mixed_tuple))
        return PLACE_ATTRIBUTE;
    if ((wants_tensor || plan->rank > MAX_DATASET_RANK) && values_can_hold(plan->element) &&
        may_be_tensor(array))
        return PLACE_TENSOR;
    return plan->rank > MAX_DATASET_RANK ? PLACE_ATTRIBUTE : PLACE_DATASET;
}

/* Such a target has no attributes and takes any name. Its writer reports what it cannot hold. */
static bool has_only_datasets(const struct container_target *target)
{
    return is_flat(target) && keeps_storage(target);
}

static enum placement place_value(const struct container_target *target, const sercat_node *node,
                                  bool wants_tensor)
{
    const struct origin *origin = kept_origin(target, node);
    bool was_dataset = origin && (origin->role == SERCAT_DATASET || origin->storage.element);
    bool is_list = node_kind(node) == SERCAT_LIST;
    struct pack_plan plan;

    if (node_has(node, NODE_TENSOR))
        return PLACE_TENSOR;
    if (origin && origin->role == SERCAT_GROUP)
        return PLACE_GROUP;
    if (was_dataset && !array_header(node))
        return PLACE_DATASET;
    if (is_list && !has_only_datasets(target) && pack_plan(node, &plan) && plan.rank > 0)
        return place_array(node, &plan, wants_tensor);
    /* A single value, or a rectangle of strings, is a dataset only if there is a reason. */
    bool has_reason = was_dataset || has_only_datasets(target) || node_has(node, NODE_DATASET);
    if (has_reason && (is_list || keeps_storage(target)) &&
        sercat_storage_for(target->context, node))
        return PLACE_DATASET;
    if (is_list && (!is_flat(target) || has_only_datasets(target)) && holds_array(node))
        return PLACE_GROUP;
    if (has_only_datasets(target))
        return node_kind(node) == SERCAT_RECORD ? PLACE_GROUP : PLACE_ATTRIBUTE;
    return may_be_group(node) ? PLACE_GROUP : PLACE_ATTRIBUTE;
}

enum placement place_member(const struct container_target *target, int depth,
                            const struct cursor *cursor)
{
    const struct origin *origin = kept_origin(target, cursor->item);
    bool had_name = origin && origin->name != NAME_NONE && !strchr(NAME_STRING(origin->name), '/');

    if (was_attribute(origin) || !(had_name || has_only_datasets(target) ||
                                   (depth < MAX_GROUP_DEPTH && may_name_link(cursor->label))))
        return PLACE_ATTRIBUTE;
    if (target->wants_tensors && find_foreign_layout(cursor->item))
        return PLACE_TENSOR;
    return place_value(target, cursor->item, target->wants_tensors);
}

enum placement place_root(const struct container_target *target, const sercat_node *root)
{
    const struct origin *origin = kept_origin(target, root);

    if (was_attribute(origin) && origin->storage.element)
        return PLACE_ATTRIBUTE;
    if (target->wants_tensors && find_foreign_layout(root))
        return PLACE_TENSOR;
    /* An array that is alone is a tensor, unless it was a dataset or brings attributes. */
    bool wants_tensor = !origin || was_attribute(origin) ||
                        (target->wants_tensors && sercat_count(origin->storage.attributes) == 0);
    return place_value(target, root, wants_tensor);
}
