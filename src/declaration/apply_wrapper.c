/* The records in which cereal wraps optionals, variants and pointers. */
#include "declaration/walker.h"

#include "tree/convert.h"

/* A wrapper whose members are moved to its front as they are asked for. */
struct wrapper {
    struct walker *walker;
    const struct type *type;
    sercat_node *node;
    const struct path *path;
    uint32_t ntaken;
};

static bool check_record(const struct wrapper *wrapper)
{
    const sercat_node *node = wrapper->node;

    return (node_kind(node) == SERCAT_RECORD && !node_has(node, NODE_PACKED | NODE_HAS_RUNS)) ||
           walker_report_no_record(wrapper->walker, wrapper->type, node, wrapper->path);
}

static sercat_node *take(struct wrapper *wrapper, name_id name)
{
    sercat_node *members = node_parts(wrapper->node);

    for (uint32_t i = wrapper->ntaken; i < node_length(wrapper->node); i++) {
        if (node_name(&members[i]) == name) {
            sercat_node found = members[i];
            members[i] = members[wrapper->ntaken];
            members[wrapper->ntaken] = found;
            return &members[wrapper->ntaken++];
        }
    }
    path_report(wrapper->walker->context, SERCAT_INVALID, node_source(wrapper->node), wrapper->path,
                "the member %s is missing from %s", NAME_STRING(name), wrapper->type->name);
    return NULL;
}

/* A member that says what follows it. */
static const sercat_node *take_tag(struct wrapper *wrapper, name_id name, enum sercat_type type,
                                   const struct path *path)
{
    sercat_node *tag = take(wrapper, name);

    return tag && convert_scalar(wrapper->walker->context, tag, type, path) ? tag : NULL;
}

/* Opens the member of that name. */
static bool open_inner(struct wrapper *inner, struct wrapper *outer, name_id name)
{
    *inner = (struct wrapper){outer->walker, outer->type, take(outer, name), outer->path, 0};
    return inner->node && check_record(inner);
}

static bool close_wrapper(const struct wrapper *wrapper)
{
    if (wrapper->ntaken == node_length(wrapper->node))
        return true;
    const sercat_node *extra = node_part(wrapper->node, wrapper->ntaken);
    return path_report(wrapper->walker->context, SERCAT_INVALID, node_source(extra), wrapper->path,
                       "the member %s does not belong in this %s",
                       NAME_STRING(node_name(extra) ? node_name(extra) : NAME_VALUE0),
                       wrapper->type->name);
}

/* ---- Optionals and variants ---- */

static bool walk_data(struct wrapper *wrapper, const struct type *type)
{
    struct path step = path_member(wrapper->path, wrapper->walker->names->data);
    sercat_node *data = take(wrapper, step.name);

    return data && walker_value(wrapper->walker, type, data, &step);
}

bool walker_optional(struct walker *walker, const struct type *optional, sercat_node *node,
                     const struct path *path)
{
    struct path step = path_member(path, name_of("nullopt"));
    struct wrapper wrapper = {walker, optional, node, path, 0};

    if (!check_record(&wrapper))
        return false;
    const sercat_node *is_empty = take_tag(&wrapper, step.name, SERCAT_TYPE_BOOL, &step);
    return is_empty && (node_is_true(is_empty) || walk_data(&wrapper, optional->item)) &&
           close_wrapper(&wrapper);
}

bool walker_variant(struct walker *walker, const struct type *variant, sercat_node *node,
                    const struct path *path)
{
    struct path step = path_member(path, variant_index_name(variant));
    sercat_node *which = variant->is_other_form ? NULL : node_member(node, "which");
    struct wrapper wrapper = {walker, variant, node, path, 0};

    if (which) {
        if (!walker->has_warned_of_boost)
            path_report(walker->context, SERCAT_WARNING, node_source(which), path,
                        "\"which\" is read as \"index\"; to keep it, declare a boost::variant");
        walker->has_warned_of_boost = true;
        node_set_name(which, step.name);
    }
    if (!check_record(&wrapper))
        return false;
    const sercat_node *index = take_tag(&wrapper, step.name, SERCAT_TYPE_INT32, &step);
    const struct type *chosen =
        index ? history_find_alternative(&walker->history, variant, index, &step) : NULL;
    return chosen && walk_data(&wrapper, chosen) && close_wrapper(&wrapper);
}

/* ---- Pointers ---- */

static bool walk_target(struct wrapper *pointer, const struct type *target, bool is_derived)
{
    struct walker *walker = pointer->walker;
    const struct cereal_names *names = walker->names;
    const struct path *path = pointer->path;
    struct wrapper wrapper;
    bool has_data;

    if (!open_inner(&wrapper, pointer, names->ptr_wrapper))
        return false;
    const sercat_node *id = pointer->type->kind == TYPE_UNIQUE_POINTER
                                ? take_tag(&wrapper, names->valid, SERCAT_TYPE_UINT8, path)
                                : take_tag(&wrapper, names->id, SERCAT_TYPE_UINT32, path);
    if (!id || !history_check_pointer(&walker->history, pointer->type, id, path, &has_data))
        return false;
    if (has_data) {
        sercat_node *data = take(&wrapper, names->data);
        if (!data || !(is_derived ? walker_record(walker, target, data, path, true)
                                  : walker_value(walker, target, data, path)))
            return false;
    }
    return close_wrapper(&wrapper);
}

static bool walk_polymorphic(struct wrapper *pointer)
{
    struct walker *walker = pointer->walker;
    const struct path *path = pointer->path;
    const sercat_node *id =
        take_tag(pointer, walker->names->polymorphic_id, SERCAT_TYPE_UINT32, path);
    sercat_node *name = NULL;

    if (!id || node_magnitude(id) == 0)
        return id != NULL;
    if (node_magnitude(id) & CEREAL_NEW_ID) {
        name = take(pointer, walker->names->polymorphic_name);
        if (!name || !convert_string(walker->context, name, path))
            return false;
    }
    const struct type *target =
        history_find_class(&walker->history, pointer->type->item, id, name, path);
    return target && walk_target(pointer, target, node_magnitude(id) != CEREAL_DECLARED_CLASS_ID);
}

bool walker_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                    const struct path *path)
{
    struct wrapper outer = {walker, pointer, node, path, 0};
    struct wrapper locked;

    /* The sample's ids are not those of the new archive. */
    if (walker->is_restoring &&
        (pointer->kind != TYPE_UNIQUE_POINTER || pointer->item->is_polymorphic))
        return path_report(walker->context, SERCAT_UNSUPPORTED, NULL, path,
                           "a view that hides a %s cannot be converted back", pointer->name);
    if (!check_record(&outer))
        return false;
    if (!pointer->item->is_polymorphic)
        return walk_target(&outer, pointer->item, false) && close_wrapper(&outer);
    if (pointer->kind != TYPE_WEAK_POINTER)
        return walk_polymorphic(&outer) && close_wrapper(&outer);
    return open_inner(&locked, &outer, walker->names->locked_ptr) && walk_polymorphic(&locked) &&
           close_wrapper(&locked) && close_wrapper(&outer);
}
