#include "pipeline/reshape.h"

#include "encodings/json/json.h"
#include "pipeline/reshape_groups.h"
#include "tree/blocks.h"
#include "tree/collection.h"

#include <ctype.h>
#include <strings.h>

/* After a layout: store both triangles of a matrix that has a symmetry. */
#define GENERAL ",general"

struct relayout {
    sercat_context *context;
    struct tensor_format format;
    bool keeps_symmetry;
    bool has_changed;
};

static bool relayout_node(struct relayout *relayout, sercat_node *node, const struct path *path,
                          bool takes_arrays);

static bool relayout_children(struct relayout *relayout, sercat_node *node, const struct path *path,
                              bool takes_arrays)
{
    struct collection members = {.context = relayout->context};

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path child_path = path_item(path, &cursor);
        sercat_node child = *cursor.item;
        if (!relayout_node(relayout, &child, &child_path, takes_arrays))
            return false;
        collection_add(&members, cursor.label, child);
    }
    *node = collection_like(&members, node, node_kind(node));
    return true;
}

static bool relayout_tensor(struct relayout *relayout, sercat_node *node, const struct path *path)
{
    struct tensor *tensor = reshape_to_tensor(relayout->context, node, path);

    if (!tensor || !relayout_children(relayout, &tensor->attributes, path, false) ||
        !relayout_children(relayout, &tensor->children, path, false))
        return false;
    if (tensor->descriptor.rank == relayout->format.rank) {
        tensor = tensor_in_format(relayout->context, tensor, &relayout->format,
                                  relayout->keeps_symmetry, path);
        relayout->has_changed = true;
    }
    if (tensor)
        *node = tensor_to_node(relayout->context, tensor);
    return tensor != NULL;
}

static bool has_rank(const struct relayout *relayout, const sercat_node *node)
{
    struct pack_plan plan;

    return pack_plan(node, &plan) && plan.rank == relayout->format.rank;
}

/* An array counts as a dense tensor where a container would hold it as a dataset. */
static bool relayout_node(struct relayout *relayout, sercat_node *node, const struct path *path,
                          bool takes_arrays)
{
    if (find_is_tensor(node) || (takes_arrays && has_rank(relayout, node)))
        return relayout_tensor(relayout, node, path);
    takes_arrays = takes_arrays && node_kind(node) == SERCAT_RECORD && node_has_nodes(node);
    return !(takes_arrays || find_has_tensor(node)) ||
           relayout_children(relayout, node, path, takes_arrays);
}

static bool parse_custom_layout(struct relayout *relayout, struct text layout)
{
    sercat_context *context = relayout->context;
    size_t nproblems = context->nproblems;
    const sercat_node *custom = json_parse(context, layout);

    if (custom && format_parse_custom(context, custom, NULL, &relayout->format))
        return true;
    const char *cause = context->problems[context->nproblems - 1].message;
    context_forget(context, nproblems);
    return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "--layout: %s", cause);
}

/* A named format in any letter case, or a custom one as JSON; then perhaps GENERAL. */
static bool parse_layout(struct relayout *relayout, const char *layout)
{
    char *name = context_printf(relayout->context, "%s", layout);
    char *comma = strrchr(name, ',');

    relayout->keeps_symmetry = !comma || strcasecmp(comma, GENERAL) != 0;
    if (!relayout->keeps_symmetry)
        *comma = '\0';
    if (strchr(name, '{'))
        return parse_custom_layout(relayout, text_of(name));
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return format_named(text_of(name), &relayout->format) ||
           sercat_report(relayout->context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "unknown --layout \"%s\"; there are " FORMAT_NAMES, layout);
}

const sercat_node *reshape_layout(sercat_context *context, const sercat_node *view,
                                  const struct path *path, const char *layout)
{
    struct relayout relayout = {.context = context};
    sercat_node *result = node_keep(context, view);

    if (!parse_layout(&relayout, layout))
        return NULL;
    if (!relayout_node(&relayout, result, path, true))
        return NULL;
    if (!relayout.has_changed)
        path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                    "--layout %s needs a tensor or an array of rank %zu, and there is none",
                    relayout.format.name, relayout.format.rank);
    return relayout.has_changed ? result : NULL;
}

static bool as_array(sercat_context *context, const struct found *found, sercat_node *node)
{
    const sercat_array *array;

    if (find_is_tensor(found->node)) {
        const struct tensor *tensor = find_tensor(context, found->node, found->path);
        if (!tensor || !tensor_drop_members(context, tensor, found->path))
            return false;
        array = tensor_expand(context, tensor, found->path);
    } else {
        array = sercat_as_array(context, found->node);
    }
    return array && array_to_node(context, array, node);
}

static bool as_one(sercat_context *context, const struct found *found,
                   const sercat_encoding *target, sercat_node *node)
{
    if (!found->is_alone &&
        !path_report(context, SERCAT_LOSS, NULL, found->path,
                     "the target holds one tensor and nothing beside it; choose it with --path"))
        return false;
    if (target->model == SERCAT_MODEL_ARRAY)
        return as_array(context, found, node);
    const struct tensor *tensor = reshape_to_tensor(context, found->node, found->path);
    if (!tensor)
        return false;
    *node = tensor_to_node(context, tensor);
    sercat_node whole = node_has(found->node, NODE_TENSOR) ? *found->node : *node;
    return target->model != SERCAT_MODEL_GROUP ||
           reshape_into_groups(&(struct container_target){context, target, false}, &whole,
                               found->path, node);
}

static uint64_t count_tensors(const sercat_node *node)
{
    uint64_t count = node_has(node, NODE_TENSOR);

    if (count > 0 || node_kind(node) != SERCAT_RECORD || !node_has_nodes(node))
        return count;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
        count += count_tensors(cursor.item);
    return count;
}

/* Whether a target of SERCAT_MODEL_ARRAY takes a view with its own element, such as dates. */
static bool is_typed_array(const sercat_node *view, const sercat_encoding *target)
{
    const sercat_storage *storage = sercat_storage_of(view);

    return target->model == SERCAT_MODEL_ARRAY && target->flags & SERCAT_KEEPS_STORAGE && storage &&
           storage->element && !node_has(view, NODE_TENSOR);
}

/* Whether a view is an array, or a record that holds nothing else. */
static bool is_one_array(const sercat_node *view)
{
    struct pack_plan plan;

    while (node_kind(view) == SERCAT_RECORD && node_has_nodes(view) && node_count(view) == 1)
        view = node_part(view, 0);
    return node_kind(view) == SERCAT_LIST && pack_plan(view, &plan);
}

/* Whether a target of SERCAT_MODEL_GROUP takes a view as named arrays, and not as one tensor. */
static bool is_named_arrays(const sercat_node *view, const sercat_encoding *target,
                            bool wants_tensors)
{
    const struct origin *origin = origin_of(view);
    bool is_dataset = origin && (origin->role == SERCAT_DATASET || origin->storage.element);

    if (target->flags & SERCAT_ARRAYS_ONLY)
        return is_dataset || node_kind(view) == SERCAT_RECORD;
    return target->flags & SERCAT_KEEPS_STORAGE &&
           (is_dataset || node_kind(view) == SERCAT_RECORD) && count_tensors(view) != 1 &&
           !(wants_tensors && is_one_array(view));
}

static bool reshape(sercat_context *context, const sercat_node *view, const struct path *path,
                    const sercat_encoding *target, bool wants_tensors, sercat_node *result)
{
    bool is_arrays_only = target->flags & SERCAT_ARRAYS_ONLY;
    bool nests = target->model == SERCAT_MODEL_GROUPS;
    const struct container_target container = {context, target, wants_tensors && nests};
    struct found found = {view, path, true};

    if (nests)
        return reshape_into_groups(&container, view, path, result);
    if (is_arrays_only && node_has(view, NODE_TENSOR) &&
        tensor_is_dense(tensor_from_node(context, view)))
        return as_array(context, &found, result);
    if (target->model == SERCAT_MODEL_GROUP && is_named_arrays(view, target, wants_tensors))
        return reshape_into_groups(&container, view, path, result);
    if (is_arrays_only || is_typed_array(view, target))
        return true;
    return container_report_details(context, container_details_of(view) & SERCAT_USER_BLOCK,
                                    NULL) &&
           find_only(context, view, path, &found) && as_one(context, &found, target, result);
}

const sercat_node *reshape_for_model(sercat_context *context, const sercat_node *view,
                                     const struct path *path, const sercat_encoding *target,
                                     bool wants_tensors)
{
    sercat_node *result = node_keep(context, view);

    return reshape(context, view, path, target, wants_tensors, result) ? result : NULL;
}

static bool dense_as_lists(sercat_context *context, sercat_node *node)
{
    if (node_has(node, NODE_TENSOR)) {
        const struct tensor *tensor = tensor_from_node(context, node);
        sercat_node lists;
        if (!tensor_is_dense(tensor))
            return true;
        const sercat_array *array = tensor_expand(context, tensor, NULL);
        if (!array || !array_to_node(context, array, &lists))
            return false;
        node_replace(node, lists);
        return true;
    }
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (!dense_as_lists(context, part))
            return false;
    }
    return true;
}

const sercat_node *reshape_dense_as_lists(sercat_context *context, const sercat_node *view)
{
    if (!find_has_tensor(view))
        return view;
    sercat_node *copy = node_copy_tree(context, view);
    return dense_as_lists(context, copy) ? copy : NULL;
}
