/* Making the groups, datasets and attributes that placement.c has chosen. */
#include "pipeline/reshape_groups.h"

#include "tensor/values.h"
#include "tree/blocks.h"
#include "tree/collection.h"

#include <math.h>

/* A group that is being made. */
struct new_group {
    const struct container_target *target;
    const struct path *path;
    int depth;                 /* the root's is 0 */
    const sercat_node *stored; /* the members that it had in a container, or NULL */
    struct collection attributes;
    struct collection links; /* datasets and subgroups */
};

static bool make_member(const struct new_group *parent, const sercat_node *node,
                        enum placement place, const struct path *path, sercat_node *member);

static bool add_member(struct new_group *group, const struct cursor *cursor, enum placement place)
{
    struct path path = path_item(group->path, cursor);
    sercat_node member = node_null();

    if (!make_member(group, cursor->item, place, &path, &member))
        return false;
    const struct origin *origin = kept_origin(group->target, cursor->item);
    /* An array that has become a tensor has left its storage behind. */
    node_set_origin(group->target->context, &member,
                    place == PLACE_TENSOR && origin && origin->role != SERCAT_GROUP ? NULL
                                                                                    : origin);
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
    bool needs_order = group->stored ? node_member(group->stored, CONTAINER_ORDER) != NULL
                                     : !is_flat(group->target);
    sercat_node nested = *record;

    if (node_kind(record) == SERCAT_LIST) {
        nested = container_number(group->target->context, record);
        needs_order = false;
        if (!is_flat(group->target))
            collection_add(&group->attributes, name_of(CONTAINER_LIST), node_boolean(true));
    } else if (!is_flat(group->target)) {
        nested = container_nest(group->target->context, record, splits_at_slashes);
    }
    for (struct cursor cursor = cursor_start(&nested); cursor_next(&cursor);) {
        enum placement place = place_member(group->target, group->depth, &cursor);
        if (!add_member(group, &cursor, place))
            return false;
        /* A container gives a group's attributes first, and may sort the rest by name. */
        const struct origin *origin = kept_origin(group->target, cursor.item);
        bool follows_its_dataset = origin && origin->owner == last_link;
        if (last_link != NAME_NONE && !follows_its_dataset &&
            (place == PLACE_ATTRIBUTE ||
             strcmp(NAME_STRING(last_link), NAME_STRING(cursor.label)) > 0))
            keeps_order = false;
        if (place != PLACE_ATTRIBUTE)
            last_link = cursor.label;
    }
    if (needs_order && !keeps_order)
        collection_add(&group->attributes, name_of(CONTAINER_ORDER),
                       list_names(group->target->context, &nested));
    return true;
}

/* A tensor's arrays are made anew, so only their compression stays. */
static void keep_compression(sercat_context *context, const sercat_storage *old,
                             sercat_node *dataset)
{
    if (!old)
        return;
    struct origin origin = {.storage = {.codec = old->codec,
                                        .level = old->level,
                                        .is_shuffled = old->is_shuffled,
                                        .has_checksum = old->has_checksum}};
    if (old->rank == 1 && old->shape[0] == node_count(dataset))
        origin.storage.chunks = old->chunks;
    origin_set(context, dataset, &origin);
}

static void add_arrays(struct new_group *group, const sercat_node *arrays)
{
    sercat_context *context = group->target->context;

    for (struct cursor cursor = cursor_start(arrays); cursor_next(&cursor);) {
        const sercat_array *array = array_of(cursor.item);
        const sercat_node *old = node_member(group->stored, NAME_STRING(cursor.label));
        sercat_node dataset = array_vector(
            context,
            values_for_container(context, array->element, old ? container_element_of(old) : NULL),
            array->data, array->shape[0]);
        node_mark(&dataset, NODE_DATASET);
        keep_compression(context, sercat_storage_of(old), &dataset);
        collection_add(&group->links, cursor.label, dataset);
    }
}

/* What is not a child is a user attribute, wherever an editor has put it. */
static bool is_child(const sercat_node *member)
{
    return node_has(member, NODE_GROUP | NODE_DATASET) || find_has_tensor(member);
}

static bool add_child(struct new_group *group, const struct cursor *cursor,
                      const sercat_node *arrays)
{
    struct path path = path_item(group->path, cursor);
    bool is_taken = node_member(arrays, NAME_STRING(cursor->label)) != NULL;
    enum placement place =
        is_taken ? PLACE_ATTRIBUTE : place_member(group->target, group->depth, cursor);

    if (is_flat(group->target) &&
        (place != PLACE_DATASET || name_is(cursor->label, SERCAT_TENSOR_DESCRIPTOR)))
        return path_report(group->target->context, SERCAT_LOSS, NULL, &path,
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

static bool tensor_as_group(struct new_group *group, const struct tensor *tensor)
{
    sercat_context *context = group->target->context;
    const sercat_node node = tensor_to_node(context, tensor);
    const sercat_node *arrays = node_member(&node, "arrays");
    struct collection document = {.context = context};

    collection_add(&group->attributes, name_of(SERCAT_TENSOR_DESCRIPTOR), node_null());
    add_arrays(group, arrays);
    for (struct cursor cursor = cursor_start(&node); cursor_next(&cursor);) {
        if (cursor.item == arrays)
            continue;
        bool has_own_place = !is_flat(group->target) && kept_origin(group->target, cursor.item);
        bool is_attribute =
            !has_own_place && (!is_child(cursor.item) || !may_name_attribute(cursor.label));
        if (is_attribute)
            collection_add(&document, cursor.label, *cursor.item);
        if (is_attribute ? !check_finite(context, &cursor, group->path)
                         : !add_child(group, &cursor, arrays))
            return false;
    }
    node_replace(&group->attributes.nodes[0], collection_record(&document));
    return true;
}

/* A dataset that was none before is a packed array, with an axis for each level of lists. */
static bool make_dataset(const struct new_group *parent, const sercat_node *node,
                         sercat_node *dataset)
{
    sercat_context *context = parent->target->context;
    const struct origin *origin = kept_origin(parent->target, node);
    const sercat_array *array = NULL;

    if (node_has(node, NODE_TENSOR))
        array = tensor_as_array(context, tensor_from_node(context, node));
    else if (node_kind(node) == SERCAT_LIST && !(origin && origin->storage.element))
        array = sercat_as_array(context, node);
    *dataset = *node;
    if (array && !array_to_node(context, array, dataset))
        return false;
    node_set_origin(context, dataset, origin);
    node_clear(dataset, NODE_GROUP);
    node_mark(dataset, NODE_DATASET);
    return !context_first_error(context);
}

struct tensor *reshape_to_tensor(sercat_context *context, const sercat_node *node,
                                 const struct path *path)
{
    return find_is_tensor(node) || container_check_details(context, node, 0, path)
               ? find_tensor(context, node, path)
               : NULL;
}

static bool is_bare_array(const struct tensor *tensor)
{
    return tensor_is_dense(tensor) && node_count(&tensor->attributes) == 0 &&
           node_count(&tensor->children) == 0;
}

static bool make_member(const struct new_group *parent, const sercat_node *node,
                        enum placement place, const struct path *path, sercat_node *member)
{
    sercat_context *context = parent->target->context;
    const struct origin *origin = kept_origin(parent->target, node);
    struct new_group group = {
        parent->target, path, parent->depth + 1, NULL, {.context = context}, {.context = context}};

    if (origin && origin->role == SERCAT_GROUP)
        group.stored = origin->stored ? origin->stored : &node_empty_record;
    if (place == PLACE_ATTRIBUTE) {
        *member = *node;
        node_clear(member, NODE_GROUP | NODE_DATASET);
        return true;
    }
    if (place == PLACE_DATASET)
        return make_dataset(parent, node, member);
    if (place == PLACE_TENSOR) {
        const struct tensor *tensor = reshape_to_tensor(context, node, path);
        if (tensor && is_flat(group.target) && group.depth > 0)
            return is_bare_array(tensor)
                       ? make_dataset(parent, node, member)
                       : path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                                     "the target holds a tensor only alone; choose it with --path");
        if (!tensor || !tensor_as_group(&group, tensor))
            return false;
    } else if (!record_as_group(&group, node)) {
        return false;
    }
    *member = finish_group(&group);
    return true;
}

/*
 * A root that is no group goes into one. A dataset with attributes keeps its name there; anything
 * else is CONTAINER_VALUE, which the view leaves out.
 */
static bool wrap_root(struct new_group *group, sercat_node value)
{
    sercat_context *context = group->target->context;
    const struct origin *kept = kept_origin(group->target, &value);
    struct origin origin = kept ? *kept : (struct origin){0};
    const sercat_node *attributes = origin.storage.attributes;

    if (sercat_count(attributes) == 0 || origin.name == NAME_NONE)
        origin.name = name_of(CONTAINER_VALUE);
    origin.owner = NAME_NONE;
    origin.storage.path = ".";
    origin_set(context, &value, &origin);
    collection_add(&group->links, origin.name, value);
    if (!attributes)
        return true;
    collection_add_all(&group->links, attributes);
    return container_report_unread(context, SERCAT_LOSS, attributes, group->path);
}

bool reshape_into_groups(const struct container_target *target, const sercat_node *view,
                         const struct path *path, sercat_node *root)
{
    sercat_context *context = target->context;
    struct new_group outer = {target, path, -1, NULL, {.context = context}, {.context = context}};
    const struct origin *origin = kept_origin(target, view);
    sercat_node value = *view;

    node_clear(&value, NODE_GROUP | NODE_DATASET);
    enum placement place = place_root(target, &value);
    if (place == PLACE_DATASET && !make_dataset(&outer, view, &value))
        return false;
    if (place == PLACE_TENSOR || place == PLACE_GROUP) {
        if (!make_member(&outer, &value, place, path, root))
            return false;
        node_set_origin(context, root, origin && origin->role == SERCAT_GROUP ? origin : NULL);
    } else {
        if (!wrap_root(&outer, value))
            return false;
        *root = finish_group(&outer);
    }
    return !(target->encoding->flags & SERCAT_KEEPS_STORAGE) ||
           container_lower(context, root, path);
}
