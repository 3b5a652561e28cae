#include "families/spn/spn.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* False if that is not known. */
static bool count_outputs(const struct spn_node *node, uint64_t *noutputs)
{
    const char *const *factors = node->traits->factors;
    uint64_t factor;

    *noutputs = 1;
    for (size_t i = 0; i < 2 && factors[i]; i++) {
        if (!node_get_unsigned(node_member(node->record, factors[i]), &factor) ||
            __builtin_mul_overflow(*noutputs, factor, noutputs))
            return false;
    }
    return factors[0] || node->traits->division == SPN_EACH_TAKES_ALL;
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

static bool check_length(sercat_context *context, const struct spn_node *node,
                         const sercat_node *list, uint64_t length, const char *rule,
                         const struct path *path)
{
    if (node_kind(list) == SERCAT_LIST && node_count(list) == length)
        return true;
    return path_report(context, SERCAT_INVALID, node_source(list), path,
                       "wrong shape in \"%s\": %s is %" PRIu64 ", but here is %s",
                       NAME_STRING(node->name), rule, length, node_description(context, list));
}

static bool check_row(sercat_context *context, const struct spn_node *node, const sercat_node *row,
                      const struct path *path)
{

    if (!check_length(context, node, row, node->ncolumns, "num_weights", path))
        return false;
    for (struct cursor cursor = cursor_start(row); cursor_next(&cursor);) {
        const sercat_node *weight = cursor.item;
        struct path step = path_item(path, &cursor);
        if (!node_is_number(weight))
            return path_report(context, SERCAT_INVALID, node_source(weight), &step,
                               "a weight of \"%s\" is %s, not a number", NAME_STRING(node->name),
                               node_kind_phrase(weight));
        if (isnan(node_as_double(weight)))
            return path_report(
                context, context->settings.validating ? SERCAT_INVALID : SERCAT_WARNING,
                node_source(weight), &step, "a weight of \"%s\" is NaN", NAME_STRING(node->name));
    }
    return true;
}

static bool check_value(sercat_context *context, const struct spn_node *node,
                        const sercat_node *value)
{
    struct path path = path_member(&node->path, node_name(value));
    bool ok = true;

    if (node->is_flat)
        return check_row(context, node, value, &path);
    if (!check_length(context, node, value, node->nrows, "num_sums", &path))
        return false;
    for (struct cursor cursor = cursor_start(value);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path step = path_item(&path, &cursor);
        ok &= check_row(context, node, cursor.item, &step);
    }
    return ok;
}

static bool check_mask(sercat_context *context, const struct spn_node *node,
                       const sercat_node *mask)
{
    struct path path = path_member(&node->path, node_name(mask));
    uint64_t length = sercat_shape_product(1, &node->nrows, node->ncolumns);

    if (!check_length(context, node, mask, length, "num_sums * num_weights", &path))
        return false;
    for (struct cursor cursor = cursor_start(mask); cursor_next(&cursor);) {
        struct path step = path_item(&path, &cursor);
        if (node_kind(cursor.item) != SERCAT_BOOLEAN)
            return path_report(context, SERCAT_INVALID, node_source(cursor.item), &step,
                               "a mask holds booleans, but here is %s",
                               node_kind_phrase(cursor.item));
    }
    return true;
}

bool spn_check_weights(sercat_context *context, struct spn_node *node)
{
    const sercat_node *nsums = node_member(node->record, "num_sums");
    const sercat_node *value = node_member(node->record, "value");
    const sercat_node *mask = node_member(node->record, "mask");

    node->is_flat = !nsums;
    node->nrows = 1;
    if (!value || !node_get_unsigned(node_member(node->record, "num_weights"), &node->ncolumns) ||
        (nsums && !node_get_unsigned(nsums, &node->nrows)))
        return path_report(context, SERCAT_INVALID, node_source(node->record), &node->path,
                           "\"%s\" needs a value, and counts for num_weights and num_sums",
                           NAME_STRING(node->name));
    bool ok = node_kind(value) == SERCAT_NULL || check_value(context, node, value);
    if (mask && node_kind(mask) != SERCAT_NULL)
        ok &= check_mask(context, node, mask);
    return ok;
}

/* A depth-first search whose stack is kept in the nodes' visits, since a chain may be long. */
struct visit {
    enum {
        VISIT_AHEAD,
        VISIT_OPEN,
        VISIT_DONE
    } state;
    const struct spn_node *parent;
    size_t nfollowed;
};

static bool search_from(sercat_context *context, const struct spn_graph *graph,
                        struct visit *visits, const struct spn_node *node)
{
    bool ok = true;

    while (node && context_goes_on(context, ok)) {
        struct visit *visit = &visits[node - graph->nodes];
        bool is_done = visit->nfollowed == node->nlinks;
        visit->state = is_done ? VISIT_DONE : VISIT_OPEN;
        if (is_done) {
            node = visit->parent;
            continue;
        }
        const struct spn_link *link = &node->links[visit->nfollowed++];
        struct visit *next = link->target ? &visits[link->target - graph->nodes] : NULL;
        if (next && next->state == VISIT_OPEN) {
            ok = path_report(context, SERCAT_INVALID, link->source, spn_link_path(link),
                             "a cycle: \"%s\" links to \"%s\", which leads back to it",
                             NAME_STRING(node->name), NAME_STRING(link->target->name));
        } else if (next && next->state == VISIT_AHEAD) {
            next->parent = node;
            node = link->target;
        }
    }
    return ok;
}

bool spn_check_cycles(sercat_context *context, const struct spn_graph *graph)
{
    struct visit *visits = memory_allocate(graph->nnodes, sizeof *visits);
    bool ok = true;

    for (size_t i = 0; i < graph->nnodes && context_goes_on(context, ok); i++) {
        if (visits[i].state == VISIT_AHEAD)
            ok &= search_from(context, graph, visits, &graph->nodes[i]);
    }
    free(visits);
    return ok;
}
