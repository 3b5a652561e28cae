/*
 * The target and the source are walked side by side, and a new tree is built with the target's
 * structure and the source's values.
 */
#include "params/params.h"

#include "container/container.h"
#include "pipeline/reshape.h"
#include "tree/builder.h"
#include "tree/cast.h"
#include "tree/convert.h"
#include "tree/equal.h"
#include "tree/form.h"

struct position_walk {
    const struct transfer *transfer;
    sercat_context *context;
    sercat_builder *builder;
    const sercat_trail *target; /* where the walk is in each tree */
    const sercat_trail *source;
};

static bool add_value(const struct position_walk *walk, const sercat_node *target,
                      const sercat_node *source, const struct path *path);

bool params_report_mismatch(const struct transfer *transfer, const sercat_node *target,
                            const struct path *path, const char *here, const char *there)
{
    return path_report(transfer->context, SERCAT_INVALID, node_source(target), path,
                       "the structures differ: here is %s, but %s has %s", here,
                       transfer->source_file, there);
}

static bool report_values(const struct position_walk *walk, const sercat_node *target,
                          const sercat_node *source, const struct path *path)
{
    return params_report_mismatch(walk->transfer, target, path,
                                  node_description(walk->context, target),
                                  node_description(walk->context, source));
}

static bool add_in_place_of(const struct position_walk *walk, const sercat_node *target,
                            sercat_node value)
{
    node_set_type_name(&value, node_type_name(target));
    return builder_add(walk->builder, &value);
}

/* Without a stored type, all that is known of the target is its kind. False if that differs. */
static bool take_kind(const sercat_node *target, sercat_node *value)
{
    struct text text;
    bool is_quoted = node_type(value) == SERCAT_TYPE_LONGLONG ||
                     node_type(value) == SERCAT_TYPE_ULONGLONG ||
                     node_type(value) == SERCAT_TYPE_LONGDOUBLE;

    if (node_kind(target) == SERCAT_STRING && node_get_string(value, &text))
        *value = node_string(text);
    else if (node_kind(target) == SERCAT_STRING)
        return is_quoted || node_kind(value) == SERCAT_BYTES;
    else if (node_kind(value) == SERCAT_STRING && !equal_as_number(value, NULL, value) &&
             node_has(target, NODE_GUESSED))
        *value = node_guess(node_text(value));
    if (node_type(value) != SERCAT_TYPE_LONGDOUBLE)
        node_set_type(value, SERCAT_TYPE_NONE);
    if (node_kind(target) == SERCAT_FLOAT && node_kind(value) == SERCAT_INTEGER &&
        node_magnitude(value) <= NUMBER_MAX_SAFE_INTEGER)
        *value = node_float(node_as_double(value));
    if (!node_has(target, NODE_GUESSED))
        node_clear(value, NODE_GUESSED);
    return node_kind(target) == node_kind(value) ||
           (node_is_number(target) && node_is_number(value));
}

static bool add_scalar(const struct position_walk *walk, const sercat_node *target,
                       const sercat_node *source, const struct path *path)
{
    sercat_node value = equal_is_blank(source) ? node_guess(text_of("")) : *source;
    bool fits = true;

    if (node_is_container(&value) ||
        (node_kind(&value) == SERCAT_NULL) != (node_kind(target) == SERCAT_NULL)) {
        fits = false;
    } else if (node_kind(target) == SERCAT_BYTES) {
        if (!convert_bytes(walk->context, &value, path))
            return false;
        fits = node_length(&value) == node_length(target);
    } else if (element_is_scalar(node_type(target))) {
        if (!convert_scalar(walk->context, &value, node_type(target), path))
            return false;
    } else {
        fits = take_kind(target, &value);
    }
    return fits ? add_in_place_of(walk, target, value) : report_values(walk, target, source, path);
}

/* The flags of a child's sercat_meaning. */
static unsigned flags_of(explain_hook *explain, const sercat_trail *parent,
                         const struct cursor *child)
{
    sercat_trail trail = path_trail(parent, child->item, child->index);
    bool is_marker = child->label != NAME_NONE &&
                     (name_is(child->label, "$type") || name_is(child->label, REFERENCE_NAME) ||
                      name_is(child->label, CONTAINER_LINK));

    return path_explain(explain, &trail).flags | (is_marker ? SERCAT_STRUCTURAL : 0);
}

static const char *describe_member(sercat_context *context, const struct cursor *member)
{
    const char *value = node_description(context, member->item);

    if (member->label == NAME_NONE)
        return value;
    return context_printf(context, "\"%s\": %s", NAME_STRING(member->label), value);
}

static bool check_structural(const struct position_walk *walk, const struct cursor *here,
                             const struct cursor *there, const struct path *path)
{
    if (here->label == there->label &&
        (node_is_container(here->item) || equal_values(here->item, there->item)))
        return true;
    return params_report_mismatch(walk->transfer, here->item, path,
                                  describe_member(walk->context, here),
                                  describe_member(walk->context, there));
}

static bool add_children(const struct position_walk *walk, const sercat_node *target,
                         const sercat_node *source, const struct path *path)
{
    struct cursor there = cursor_start(source);

    for (struct cursor here = cursor_start(target); cursor_next(&here);) {
        struct path step = walk->transfer->is_stored ? path_stored(path, target, here.index)
                                                     : path_item(path, &here);
        builder_set_name(walk->builder, node_name(here.item));
        unsigned flags = flags_of(walk->transfer->explain_target, walk->target, &here);
        if (flags & SERCAT_KEPT) {
            builder_add(walk->builder, here.item);
            continue;
        }
        if (!params_next_value(walk->transfer->explain_source, walk->source, &there))
            return report_values(walk, target, source, path);
        flags |= flags_of(walk->transfer->explain_source, walk->source, &there);
        if (flags & SERCAT_STRUCTURAL && !check_structural(walk, &here, &there, path))
            return false;
        sercat_trail target_trail = path_trail(walk->target, here.item, here.index);
        sercat_trail source_trail = path_trail(walk->source, there.item, there.index);
        struct position_walk inner = {walk->transfer, walk->context, walk->builder, &target_trail,
                                      &source_trail};
        if (!add_value(&inner, here.item, there.item, &step))
            return false;
    }
    return !params_next_value(walk->transfer->explain_source, walk->source, &there) ||
           report_values(walk, target, source, path);
}

/* The source as an array of a packed target's shape, with its items or other numbers; or NULL. */
static const sercat_array *as_array_like(sercat_context *context, const sercat_node *target,
                                         const sercat_node *source)
{
    const sercat_array *here = node_type(target) != SERCAT_TYPE_NONE ? array_header(target) : NULL;
    const sercat_array *there = node_type(source) != SERCAT_TYPE_NONE ? array_header(source) : NULL;
    struct pack_plan plan;

    if (!here)
        return NULL;
    if (there && element_equals(here->element, there->element))
        there = array_header(node_keep(context, source));
    else if (node_kind(target) == SERCAT_LIST && here->rank > 0 && pack_plan(source, &plan) &&
             plan.is_typed && cast_is_possible(plan.type, node_type(target)))
        there = sercat_as_array(context, source);
    else
        return NULL;
    return there && array_has_shape(there, here->rank, here->shape) ? there : NULL;
}

/* Nothing is read: the values go from one to the other when the target is written. */
static bool add_packed(const struct position_walk *walk, const sercat_node *target,
                       const sercat_array *source, const struct path *path)
{
    sercat_node value = *target;

    if (source->element->type != node_type(target))
        source = cast_array(walk->context, source, node_type(target), CAST_EXACT,
                            path_string(walk->context, path));
    if (!source)
        return false;
    struct packed packed = {*source, .item_type_name = node_packed(target)->item_type_name};
    packed.array.element = array_header(target)->element;
    node_set_packed(&value, &packed);
    node_mark(&value, NODE_TRANSIENT);
    return builder_add(walk->builder, &value);
}

/* A bitset has bytes for a binary beside its members, and the two must stay in agreement. */
static bool add_with_binary_form(const struct position_walk *walk, const sercat_node *target,
                                 const sercat_node *source, const struct path *path)
{
    if (equal_values(target, source))
        return builder_add(walk->builder, target);
    if (node_has(source, NODE_BINARY_FORM) && node_length(source) == node_length(target) &&
        node_binary_form(source).nbytes == node_binary_form(target).nbytes)
        return add_in_place_of(walk, target, *source);
    return params_report_mismatch(walk->transfer, target, path, "a bitset",
                                  "none that is known to be as wide; --types can say so");
}

static bool add_container(const struct position_walk *walk, const sercat_node *target,
                          const sercat_node *source, const struct path *path)
{
    sercat_node frame = node_container(node_kind(target), NULL, 0);

    if (node_count(target) == 0 && equal_is_blank(source))
        return builder_add(walk->builder, target);
    if (!node_is_container(source) ||
        (node_kind(target) == SERCAT_LIST && node_kind(source) == SERCAT_LIST &&
         node_count(target) != node_count(source)))
        return report_values(walk, target, source, path);
    if (node_count(target) == 0 && node_count(source) == 0)
        return builder_add(walk->builder, target);
    const sercat_array *array = as_array_like(walk->context, target, source);
    if (array)
        return add_packed(walk, target, array, path);
    if (node_has(target, NODE_BINARY_FORM))
        return add_with_binary_form(walk, target, source, path);
    if (!params_check_order(walk->transfer, walk->target, walk->source, path))
        return false;
    if (form_of(target) != FORM_OTHER)
        node_set_source(&frame, form_source(form_of(target)));
    node_set_type_name(&frame, node_type_name(target));
    node_mark(&frame, node_flags(target) & NODE_INDENTED);
    return builder_begin(walk->builder, &frame) && add_children(walk, target, source, path) &&
           sercat_end(walk->builder);
}

static bool is_stored_pointer(explain_hook *explain, const sercat_trail *value)
{
    struct cursor first = cursor_start(value->node);

    return node_kind(value->node) == SERCAT_RECORD && params_next_value(explain, value, &first) &&
           flags_of(explain, value, &first) & SERCAT_NO_STEP;
}

static bool add_value(const struct position_walk *walk, const sercat_node *target,
                      const sercat_node *source, const struct path *path)
{
    sercat_node tensor;

    if (is_stored_pointer(walk->transfer->explain_target, walk->target) &&
        !is_stored_pointer(walk->transfer->explain_source, walk->source))
        return params_report_mismatch(walk->transfer, target, path, "a pointer",
                                      "none; to load a plain view, give --types");
    source = params_translate(walk->transfer, target, source, path);
    if (!source)
        return false;
    /* A member of a container stays what it was: a dataset, an attribute or a link. */
    sercat_set_role(walk->builder, sercat_role_of(target));
    builder_set_origin(walk->builder, origin_of(target));
    if (node_has(target, NODE_TENSOR))
        return params_transfer_tensor(walk->transfer, target, source, path, &tensor) &&
               builder_add(walk->builder, &tensor);
    if (node_has(source, NODE_TENSOR))
        source = reshape_dense_as_lists(walk->context, source);
    if (!source)
        return false;
    if (node_has(source, NODE_TENSOR))
        return params_report_mismatch(walk->transfer, target, path,
                                      node_description(walk->context, target), "a sparse tensor");
    if (node_is_container(target))
        return add_container(walk, target, source, path);
    return add_scalar(walk, target, source, path);
}

sercat_node *params_transfer(const struct transfer *transfer, const sercat_node *target,
                             const sercat_node *source, const struct path *path)
{
    sercat_trail target_root = path_trail(NULL, target, 0);
    sercat_trail source_root = path_trail(NULL, source, 0);
    struct position_walk walk = {transfer, transfer->context, sercat_builder_new(transfer->context),
                                 &target_root, &source_root};

    return add_value(&walk, target, source, path) ? sercat_builder_finish(walk.builder) : NULL;
}
