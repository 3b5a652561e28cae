#include "families/spn/spn.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The types whose number of outputs is the product of some of their members. */
static const struct {
    const char *type;
    const char *factors[2];
} output_counts[] = {
    {"IndicatorLeaf", {"num_vars", "num_vals"}},
    {"RawLeaf", {"num_vars"}},
    {"Sum", {"num_sums"}},
    {"ParallelSums", {"num_sums"}},
    {"SumsLayer", {"num_sums"}},
    {"Product", {NULL}},
    {"ProductsLayer", {"num_prods"}},
};

static bool multiply_members(const sercat_node *record, const char *const names[2],
                             uint64_t *product)
{
    uint64_t factor;

    *product = 1;
    for (size_t i = 0; i < 2 && names[i]; i++) {
        if (!node_get_unsigned(node_member(record, names[i]), &factor) ||
            __builtin_mul_overflow(*product, factor, product))
            return false;
    }
    return true;
}

/* False if that is not known. */
static bool count_outputs(const struct spn_node *node, uint64_t *noutputs)
{
    for (size_t i = 0; i < COUNT_OF(output_counts); i++) {
        if (name_is(node->type, output_counts[i].type))
            return multiply_members(node->record, output_counts[i].factors, noutputs);
    }
    return false;
}

bool spn_check_indices(sercat_context *context, const struct spn_node *target,
                       const sercat_node *indices, const struct path *path)
{
    uint64_t noutputs;
    uint64_t index;

    if (node_kind(indices) == SERCAT_NULL)
        return true;
    if (node_kind(indices) != SERCAT_LIST || node_count(indices) == 0)
        return path_report(context, SERCAT_INVALID, node_source(indices), path,
                           "the indices of a link must be null or a list that is not empty");
    bool is_bounded = count_outputs(target, &noutputs);
    for (struct cursor cursor = cursor_start(indices); cursor_next(&cursor);) {
        if (!node_get_unsigned(cursor.item, &index) || (is_bounded && index >= noutputs))
            return path_report(context, SERCAT_INVALID, node_source(cursor.item), path,
                               "index %s is no output of \"%s\"",
                               node_description(context, cursor.item), NAME_STRING(target->name));
    }
    return true;
}

/* A Weights node that is being checked. */
struct weights {
    sercat_context *context;
    const struct spn_node *node;
    uint64_t nrows;
    uint64_t ncolumns;
};

static bool check_length(const struct weights *weights, const sercat_node *list, uint64_t length,
                         const char *rule, const struct path *path)
{
    if (node_kind(list) == SERCAT_LIST && node_count(list) == length)
        return true;
    return path_report(weights->context, SERCAT_INVALID, node_source(list), path,
                       "wrong shape in \"%s\": %s is %" PRIu64 ", but here is %s",
                       NAME_STRING(weights->node->name), rule, length,
                       node_description(weights->context, list));
}

static bool check_row(const struct weights *weights, const sercat_node *row,
                      const struct path *path)
{
    sercat_context *context = weights->context;

    if (!check_length(weights, row, weights->ncolumns, "num_weights", path))
        return false;
    for (struct cursor cursor = cursor_start(row); cursor_next(&cursor);) {
        const sercat_node *weight = cursor.item;
        struct path step = path_item(path, &cursor);
        if (!node_is_number(weight))
            return path_report(context, SERCAT_INVALID, node_source(weight), &step,
                               "a weight of \"%s\" is %s, not a number",
                               NAME_STRING(weights->node->name), node_kind_phrase(weight));
        if (isnan(node_as_double(weight)))
            return path_report(context,
                               context->settings.validating ? SERCAT_INVALID : SERCAT_WARNING,
                               node_source(weight), &step, "a weight of \"%s\" is NaN",
                               NAME_STRING(weights->node->name));
    }
    return true;
}

static bool check_value(const struct weights *weights, const sercat_node *value, bool is_flat)
{
    struct path path = path_member(&weights->node->path, node_name(value));
    bool ok = true;

    if (is_flat)
        return check_row(weights, value, &path);
    if (!check_length(weights, value, weights->nrows, "num_sums", &path))
        return false;
    for (struct cursor cursor = cursor_start(value);
         context_goes_on(weights->context, ok) && cursor_next(&cursor);) {
        struct path step = path_item(&path, &cursor);
        ok &= check_row(weights, cursor.item, &step);
    }
    return ok;
}

static bool check_mask(const struct weights *weights, const sercat_node *mask)
{
    struct path path = path_member(&weights->node->path, node_name(mask));
    uint64_t length;

    if (__builtin_mul_overflow(weights->nrows, weights->ncolumns, &length))
        length = UINT64_MAX;
    if (!check_length(weights, mask, length, "num_sums * num_weights", &path))
        return false;
    for (struct cursor cursor = cursor_start(mask); cursor_next(&cursor);) {
        struct path step = path_item(&path, &cursor);
        if (node_kind(cursor.item) != SERCAT_BOOLEAN)
            return path_report(weights->context, SERCAT_INVALID, node_source(cursor.item), &step,
                               "a mask holds booleans, but here is %s",
                               node_kind_phrase(cursor.item));
    }
    return true;
}

bool spn_check_weights(sercat_context *context, const struct spn_node *node)
{
    struct weights weights = {context, node, .nrows = 1};
    const sercat_node *nsums = node_member(node->record, "num_sums");
    const sercat_node *value = node_member(node->record, "value");
    const sercat_node *mask = node_member(node->record, "mask");

    if (!value || !node_get_unsigned(node_member(node->record, "num_weights"), &weights.ncolumns) ||
        (nsums && !node_get_unsigned(nsums, &weights.nrows)))
        return path_report(context, SERCAT_INVALID, node_source(node->record), &node->path,
                           "\"%s\" needs a value, and counts for num_weights and num_sums",
                           NAME_STRING(node->name));
    /* The earliest files have no num_sums, and their one row stands alone. */
    bool ok = node_kind(value) == SERCAT_NULL || check_value(&weights, value, !nsums);
    if (mask && node_kind(mask) != SERCAT_NULL)
        ok &= check_mask(&weights, mask);
    return ok;
}

/* A depth-first search whose stack is kept in the nodes' visits, since a chain may be long. */
struct visit {
    enum {
        VISIT_AHEAD,
        VISIT_OPEN,
        VISIT_DONE
    } state;
    size_t parent;
    size_t nfollowed;
};

static bool search_from(sercat_context *context, const struct spn_graph *graph,
                        struct visit *visits, size_t start)
{
    bool ok = true;

    visits[start] = (struct visit){.state = VISIT_OPEN, .parent = SPN_NOWHERE};
    for (size_t current = start; current != SPN_NOWHERE && context_goes_on(context, ok);) {
        const struct spn_node *node = &graph->nodes[current];
        if (visits[current].nfollowed == node->nlinks) {
            visits[current].state = VISIT_DONE;
            current = visits[current].parent;
            continue;
        }
        const struct spn_link *link = &node->links[visits[current].nfollowed++];
        if (link->target == SPN_NOWHERE || visits[link->target].state == VISIT_DONE)
            continue;
        if (visits[link->target].state == VISIT_OPEN) {
            ok = path_report(context, SERCAT_INVALID, link->source, spn_link_path(link),
                             "a cycle: \"%s\" links to \"%s\", which leads back to it",
                             NAME_STRING(node->name), NAME_STRING(graph->nodes[link->target].name));
            continue;
        }
        visits[link->target] = (struct visit){.state = VISIT_OPEN, .parent = current};
        current = link->target;
    }
    return ok;
}

bool spn_check_cycles(sercat_context *context, const struct spn_graph *graph)
{
    struct visit *visits = memory_allocate(graph->nnodes, sizeof *visits);
    bool ok = true;

    for (size_t i = 0; i < graph->nnodes && context_goes_on(context, ok); i++) {
        if (visits[i].state == VISIT_AHEAD)
            ok &= search_from(context, graph, visits, i);
    }
    free(visits);
    return ok;
}
