/* Finding tensors and arrays in a view. */
#include "tensor/tensor.h"

#include "registry/registry.h"
#include "tree/array.h"
#include "tree/pieces.h"

#include <inttypes.h>

struct search {
    sercat_context *context;
    bool wants_arrays;
    uint64_t nfound;
    struct found *first;
};

const char *find_foreign_layout(const sercat_node *node)
{
    const sercat_schema *schema =
        node_has(node, NODE_GROUP) ? registry_schema_for_matrix(node) : NULL;

    return schema ? schema->layout(node) : NULL;
}

bool find_has_tensor(const sercat_node *node)
{
    if (node_has(node, NODE_TENSOR))
        return true;
    for (sercat_node *part = NULL; !list_is_typed(node) && node_next_part(node, &part);) {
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

static void search_node(struct search *search, const sercat_node *node, const struct path *path,
                        bool is_alone)
{
    bool is_list = node_kind(node) == SERCAT_LIST;

    if (find_is_tensor(node) || (search->wants_arrays && is_list && is_numeric(node))) {
        if (search->nfound++ == 0)
            *search->first = (struct found){node_keep(search->context, node),
                                            path_keep(search->context, path), is_alone};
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
    struct search search = {context, false, 0, found};

    if (is_numeric(view)) {
        *found = (struct found){view, path, true};
        return true;
    }
    search_node(&search, view, path, true);
    search.wants_arrays = search.nfound == 0;
    if (search.wants_arrays)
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
    return is_numeric(node) ? sercat_get_stored_array(context, node) : NULL;
}

/* What to_tensor returns is unchecked, so the schema that bids on it checks it. */
static struct tensor *foreign_tensor(sercat_context *context, const sercat_node *group,
                                     const struct path *path)
{
    size_t nproblems = context->nproblems;
    sercat_node *node = registry_schema_for_matrix(group)->to_tensor(context, group);
    const struct schema *schema =
        node ? registry_schema_for_tree(context, node, SERCAT_MODEL_TENSOR) : NULL;

    if (schema && schema->operations->check)
        node = schema->operations->check(context, node);
    if (node && node_has(node, NODE_TENSOR))
        return tensor_from_node(context, node);
    if (!context_first_error(context))
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "a schema failed to make a tensor");
    path_prefix_problems(context, nproblems, path);
    return NULL;
}

struct tensor *find_tensor(sercat_context *context, const sercat_node *node,
                           const struct path *path)
{
    if (node_has(node, NODE_TENSOR))
        return tensor_from_node(context, node);
    if (find_foreign_layout(node))
        return foreign_tensor(context, node, path);
    const sercat_array *array = find_array(context, node);
    return array ? tensor_from_array(context, array, path) : NULL;
}
