/*
 * What a value becomes in a container. A member that came from one takes the role that it had
 * there. An attribute can hold any tree, so whatever has no better place becomes one: a list of
 * records, a member whose name cannot be a group's, a record whose names cannot even be
 * attributes'.
 */
#include "pipeline/reshape_groups.h"

#include "tensor/values.h"

#include <string.h>

/* Each group is a directory in Zarr, and the whole path must fit the system's limit. */
#define MAX_GROUP_DEPTH 16
#define MAX_NAME_NBYTES 200
/* HDF5 numbers the attributes of a group in 16 bits. */
#define MAX_NATTRIBUTES 65000

bool keeps_storage(const sercat_encoding *target)
{
    return target->flags & SERCAT_KEEPS_STORAGE;
}

bool is_flat(const sercat_encoding *target)
{
    return target->model == SERCAT_MODEL_GROUP;
}

const struct origin *kept_origin(const sercat_encoding *target, const sercat_node *node)
{
    const struct origin *origin = origin_of(node);

    if (!origin || !keeps_storage(target) || origin->storage.unread)
        return NULL;
    /* A dense tensor was a group, but may have become a list since. */
    return origin->role != SERCAT_GROUP || node_kind(node) == SERCAT_RECORD ? origin : NULL;
}

bool may_name_attribute(name_id name)
{
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);

    return text.nbytes > 0 && text.nbytes <= MAX_NAME_NBYTES && text_is_utf8(text) &&
           !memchr(text.bytes, '\0', text.nbytes) && !text_equals(text, "binsparse") &&
           !text_equals(text, CONTAINER_ORDER) && !text_equals(text, CONTAINER_VALUE);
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

bool is_list_of_strings(const sercat_node *node)
{
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (node_kind(cursor.item) != SERCAT_STRING)
            return false;
    }
    return node_kind(node) == SERCAT_LIST;
}

static enum placement place_of(const sercat_node *node)
{
    const sercat_array *array = array_header(node);
    struct pack_plan plan;

    if (node_has(node, NODE_TENSOR))
        return PLACE_TENSOR;
    if (node_kind(node) != SERCAT_LIST)
        return may_be_group(node) ? PLACE_GROUP : PLACE_ATTRIBUTE;
    if (node_has(node, NODE_DATASET) && (array ? array->rank > 0 : is_list_of_strings(node)))
        return PLACE_DATASET;
    if (!pack_plan(node, &plan) || plan.rank == 0)
        return PLACE_ATTRIBUTE;
    if (plan.type == SERCAT_TYPE_LONGDOUBLE)
        return PLACE_DATASET;
    return !array || values_can_hold(array->element) ? PLACE_TENSOR : PLACE_ATTRIBUTE;
}

static enum placement place_from_origin(const sercat_node *node, const struct origin *origin)
{
    if (origin->role == SERCAT_ATTRIBUTE && origin->name != NAME_NONE)
        return PLACE_ATTRIBUTE;
    if (node_has(node, NODE_TENSOR))
        return PLACE_TENSOR;
    return origin->role == SERCAT_GROUP ? PLACE_GROUP : PLACE_DATASET;
}

/* An array that is no member of a container has an origin if it has dates, say. */
static bool decides_place(const struct origin *origin)
{
    return origin && (origin->role != SERCAT_ATTRIBUTE || origin->name != NAME_NONE ||
                      origin->storage.element);
}

enum placement place_member(sercat_context *context, const sercat_encoding *target, int depth,
                            const struct cursor *cursor)
{
    const struct origin *origin = kept_origin(target, cursor->item);

    if (is_flat(target) && keeps_storage(target)) {
        if (decides_place(origin))
            return place_from_origin(cursor->item, origin);
        if (node_has(cursor->item, NODE_TENSOR))
            return PLACE_TENSOR;
        if (sercat_storage_for(context, cursor->item))
            return PLACE_DATASET;
        return node_kind(cursor->item) == SERCAT_RECORD ? PLACE_GROUP : PLACE_ATTRIBUTE;
    }
    if (decides_place(origin) && !strchr(NAME_STRING(origin->name), '/'))
        return place_from_origin(cursor->item, origin);
    return depth < MAX_GROUP_DEPTH && may_name_link(cursor->label) ? place_of(cursor->item)
                                                                   : PLACE_ATTRIBUTE;
}

enum placement place_root(const sercat_encoding *target, const sercat_node *root)
{
    const struct origin *origin = kept_origin(target, root);
    enum placement place = origin && (origin->role != SERCAT_ATTRIBUTE || origin->storage.element)
                               ? place_from_origin(root, origin)
                               : place_of(root);

    return is_flat(target) && place == PLACE_ATTRIBUTE && node_kind(root) == SERCAT_RECORD
               ? PLACE_GROUP
               : place;
}
