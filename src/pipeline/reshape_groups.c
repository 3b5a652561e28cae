/*
 * An attribute can hold any tree, so whatever has no better place becomes one: a list of records, a
 * member whose name cannot be a group's, a record whose names cannot even be attributes'.
 */
#include "pipeline/reshape_groups.h"

#include "families/binsparse/binsparse.h"
#include "tensor/tensor.h"
#include "tensor/values.h"
#include "tree/array.h"
#include "tree/collection.h"

#include <math.h>
#include <string.h>

/* Each group is a directory in Zarr, and the whole path must fit the system's limit. */
#define MAX_GROUP_DEPTH 16
#define MAX_NAME_NBYTES 200
/* HDF5 numbers the attributes of a group in 16 bits. */
#define MAX_NATTRIBUTES 65000

enum placement {
    PLACE_ATTRIBUTE,
    PLACE_DATASET,
    PLACE_TENSOR,
    PLACE_GROUP
};

/* A group that is being made. */
struct new_group {
    const struct path *path;
    unsigned depth;
    struct collection attributes;
    struct collection links; /* datasets and subgroups */
};

static bool make_member(sercat_context *context, const sercat_node *node, enum placement place,
                        const struct path *path, unsigned depth, sercat_node *member);

static bool may_name_attribute(name_id name)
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

static bool is_list_of_strings(const sercat_node *node)
{
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (node_kind(cursor.item) != SERCAT_STRING)
            return false;
    }
    return node_kind(node) == SERCAT_LIST;
}

static enum placement place_of(const sercat_node *node)
{
    const sercat_array *array = array_of(node);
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

static enum placement place_in(const struct new_group *group, const struct cursor *cursor)
{
    return group->depth < MAX_GROUP_DEPTH && may_name_link(cursor->label) ? place_of(cursor->item)
                                                                          : PLACE_ATTRIBUTE;
}

static bool add_member(struct new_group *group, const struct cursor *cursor, enum placement place)
{
    struct path path = path_item(group->path, cursor);
    sercat_node member;

    if (!make_member(group->links.context, cursor->item, place, &path, group->depth + 1, &member))
        return false;
    collection_add(place == PLACE_ATTRIBUTE ? &group->attributes : &group->links, cursor->label,
                   member);
    return true;
}

static sercat_node finish_group(struct new_group *group)
{
    sercat_node links = collection_record(&group->links);

    collection_add_all(&group->attributes, &links);
    sercat_node node = collection_record(&group->attributes);
    node_mark(&node, NODE_GROUP);
    return node;
}

static sercat_node list_names(sercat_context *context, const sercat_node *record)
{
    struct collection names = {.context = context};

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        const char *name = context_printf(context, "%s", NAME_STRING(cursor.label));
        collection_add(&names, NAME_NONE, node_string(text_of(name)));
    }
    return collection_list(&names);
}

static bool record_as_group(struct new_group *group, const sercat_node *record)
{
    name_id last_link = NAME_NONE;
    bool keeps_order = true;

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        enum placement place = place_in(group, &cursor);
        if (!add_member(group, &cursor, place))
            return false;
        /* A container gives its attributes first, and may sort the rest by name. */
        if (last_link != NAME_NONE &&
            (place == PLACE_ATTRIBUTE ||
             strcmp(NAME_STRING(last_link), NAME_STRING(cursor.label)) > 0))
            keeps_order = false;
        if (place != PLACE_ATTRIBUTE)
            last_link = cursor.label;
    }
    if (!keeps_order)
        collection_add(&group->attributes, name_of(CONTAINER_ORDER),
                       list_names(group->links.context, record));
    return true;
}

static void add_arrays(struct new_group *group, const sercat_node *arrays)
{
    sercat_context *context = group->links.context;

    for (struct cursor cursor = cursor_start(arrays); cursor_next(&cursor);) {
        const sercat_array *array = array_of(cursor.item);
        sercat_node dataset =
            array_vector(context, values_without_booleans(context, array->element), array->data,
                         array->shape[0]);
        node_mark(&dataset, NODE_DATASET);
        collection_add(&group->links, cursor.label, dataset);
    }
}

/* What is not a child is a user attribute, wherever an editor has put it. */
static bool is_child(const sercat_node *member)
{
    return node_has(member, NODE_GROUP | NODE_DATASET) || find_has_tensor(member);
}

static bool add_child(struct new_group *group, const struct cursor *cursor,
                      const sercat_node *arrays, bool is_flat)
{
    struct path path = path_item(group->path, cursor);
    bool is_taken = node_member(arrays, NAME_STRING(cursor->label)) != NULL;
    enum placement place = is_taken ? PLACE_ATTRIBUTE : place_in(group, cursor);

    if (is_flat && (place != PLACE_DATASET || name_is(cursor->label, "binsparse")))
        return path_report(group->links.context, SERCAT_LOSS, NULL, &path,
                           "the target holds one tensor, without its children");
    return add_member(group, cursor, place);
}

/* User attributes go into the descriptor's document, which must be strict JSON. */
static bool check_finite(sercat_context *context, const struct cursor *cursor,
                         const struct path *parent)
{
    const sercat_node *value = cursor->item;
    struct path path = path_item(parent, cursor);

    if (node_kind(value) == SERCAT_FLOAT && !node_has(value, NODE_WIDE) &&
        !isfinite(node_as_long_double(value)))
        return path_report(context, SERCAT_LOSS, node_source(value), &path,
                           "a user attribute is strict JSON, which has no %s",
                           node_description(context, value));
    for (struct cursor inner = cursor_start(value); cursor_next(&inner);) {
        if (!check_finite(context, &inner, &path))
            return false;
    }
    return true;
}

static bool tensor_as_group(struct new_group *group, const struct tensor *tensor, bool is_flat)
{
    sercat_context *context = group->links.context;
    const sercat_node node = tensor_to_node(context, tensor);
    const sercat_node *arrays = node_member(&node, "arrays");
    struct collection document = {.context = context};

    collection_add(&group->attributes, name_of("binsparse"), node_null());
    add_arrays(group, arrays);
    for (struct cursor cursor = cursor_start(&node); cursor_next(&cursor);) {
        if (cursor.item == arrays)
            continue;
        bool is_attribute = !is_child(cursor.item) || !may_name_attribute(cursor.label);
        if (is_attribute)
            collection_add(&document, cursor.label, *cursor.item);
        if (is_attribute ? !check_finite(context, &cursor, group->path)
                         : !add_child(group, &cursor, arrays, is_flat))
            return false;
    }
    node_replace(&group->attributes.nodes[0], collection_record(&document));
    return true;
}

static bool make_dataset(sercat_context *context, const sercat_node *node, sercat_node *dataset)
{
    *dataset = *node;
    if (!array_of(node) && !is_list_of_strings(node)) {
        const sercat_array *array = find_array(context, node);
        if (!array || !array_make(context, array->element, array->data, array->rank, array->shape,
                                  SERCAT_ROW_MAJOR, dataset))
            return false;
    }
    node_mark(dataset, NODE_DATASET);
    return true;
}

static bool make_member(sercat_context *context, const sercat_node *node, enum placement place,
                        const struct path *path, unsigned depth, sercat_node *member)
{
    struct new_group group = {path, depth, {.context = context}, {.context = context}};

    if (place == PLACE_ATTRIBUTE) {
        *member = *node;
        node_clear(member, NODE_GROUP | NODE_DATASET);
        return true;
    }
    if (place == PLACE_DATASET)
        return make_dataset(context, node, member);
    if (place == PLACE_TENSOR) {
        const struct tensor *tensor = find_tensor(context, node, path);
        if (!tensor || !tensor_as_group(&group, tensor, false))
            return false;
    } else if (!record_as_group(&group, node)) {
        return false;
    }
    *member = finish_group(&group);
    return true;
}

bool reshape_into_groups(sercat_context *context, const sercat_node *view, const struct path *path,
                         sercat_node *root)
{
    struct new_group group = {path, 0, {.context = context}, {.context = context}};
    sercat_node value = *view;

    node_clear(&value, NODE_GROUP | NODE_DATASET);
    enum placement place = place_of(&value);
    if (place == PLACE_TENSOR || place == PLACE_GROUP)
        return make_member(context, &value, place, path, 0, root);
    collection_add(&group.attributes, name_of(CONTAINER_VALUE), value);
    *root = finish_group(&group);
    return true;
}

bool reshape_into_group(sercat_context *context, const struct tensor *tensor,
                        const struct path *path, sercat_node *root)
{
    struct new_group group = {path, 0, {.context = context}, {.context = context}};

    if (!tensor_as_group(&group, tensor, true))
        return false;
    *root = finish_group(&group);
    return true;
}
