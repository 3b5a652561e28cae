/* Finding tensors and arrays in a view. */
#include "tensor/tensor.h"

#include "tree/array.h"

#include <inttypes.h>

struct search {
    sercat_context *context;
    bool wants_arrays;
    uint64_t nfound;
    struct found *first;
};

bool find_has_tensor(const sercat_node *node)
{
    if (node_has(node, NODE_TENSOR))
        return true;
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (find_has_tensor(part))
            return true;
    }
    return false;
}

static bool is_numeric(const sercat_node *node)
{
    struct pack_plan plan;

    return pack_plan(node, &plan);
}

static const struct path *keep_path(sercat_context *context, const struct path *path)
{
    if (!path)
        return NULL;
    struct path *copy = sercat_allocate(context, sizeof *copy);
    *copy = *path;
    copy->parent = keep_path(context, path->parent);
    return copy;
}

static void search_node(struct search *search, const sercat_node *node, const struct path *path,
                        bool is_alone)
{
    bool is_list = node_kind(node) == SERCAT_LIST;

    if (node_has(node, NODE_TENSOR) || (search->wants_arrays && is_list && is_numeric(node))) {
        if (search->nfound++ == 0)
            *search->first = (struct found){node_keep(search->context, node),
                                            keep_path(search->context, path), is_alone};
        return;
    }
    if (!node_has_nodes(node) || (search->wants_arrays && is_list))
        return;
    is_alone = is_alone && node_count(node) == 1;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path item_path = path_item(path, &cursor);
        search_node(search, cursor.item, &item_path, is_alone);
    }
}

bool find_only(sercat_context *context, const sercat_node *view, const struct path *path,
               struct found *found)
{
    struct search search = {context, !find_has_tensor(view), 0, found};

    if (is_numeric(view)) {
        *found = (struct found){view, path, true};
        return true;
    }
    search_node(&search, view, path, true);
    if (search.nfound == 0)
        return path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                           "found neither a tensor nor a rectangular array of numbers");
    if (search.nfound > 1)
        return path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                           "there are %" PRIu64 " %s; choose one with --path, such as %s",
                           search.nfound, search.wants_arrays ? "arrays" : "tensors",
                           path_string(context, found->path));
    return true;
}

const sercat_array *find_array(sercat_context *context, const sercat_node *node)
{
    struct pack_plan plan;

    return pack_plan(node, &plan) ? pack_array(context, node, &plan) : NULL;
}

struct tensor *find_tensor(sercat_context *context, const sercat_node *node,
                           const struct path *path)
{
    if (node_has(node, NODE_TENSOR))
        return tensor_from_node(context, node);
    const sercat_array *array = find_array(context, node);
    return array ? tensor_from_array(context, array, path) : NULL;
}
