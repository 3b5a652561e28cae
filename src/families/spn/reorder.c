/*
 * load-params between two builds of a network that list their inputs in different orders. Their
 * units are paired, and each weight goes to the input that is the partner of its own.
 */
#include "families/spn/spn.h"

#include <math.h>

/* Gives a sum's Weights node its weights and is_given. False if it has no room for the sum's. */
static bool unpack_weights(sercat_context *context, const struct spn_unit *sum)
{
    struct spn_node *node = sum->weights;
    size_t nitems = 0;

    /* A node of any other type has no rows. */
    if (sum->row >= node->nrows || sum->ninputs > node->ncolumns || node->ncolumns > UINT32_MAX ||
        node->nrows > UINT32_MAX)
        return false;
    if (node->weights)
        return true;
    node->is_given = sercat_allocate_array(context, node->nrows, node->ncolumns);
    node->weights =
        sercat_allocate_array(context, node->nrows, node->ncolumns * sizeof *node->weights);
    if (!node->is_given || !node->weights)
        return false;
    for (struct cursor row = cursor_start(node_member(node->record, "value")); cursor_next(&row);) {
        if (node->is_flat)
            node->weights[nitems++] = *row.item;
        for (struct cursor weight = cursor_start(row.item); cursor_next(&weight);)
            node->weights[nitems++] = *weight.item;
    }
    return true;
}

static bool is_masked_out(const struct spn_node *weights, size_t place)
{
    const sercat_node *mask = node_member(weights->record, "mask");
    struct cursor cursor = cursor_start_at(mask ? mask : &node_empty_list, place);

    return cursor_next(&cursor) && !node_is_true(cursor.item);
}

static bool move_weights(sercat_context *context, const struct spn_unit *target,
                         const struct spn_unit *source)
{
    const struct spn_node *to = target->weights;
    const struct spn_node *from = source->weights;

    if (!unpack_weights(context, target) || !unpack_weights(context, source) ||
        spn_is_logarithmic(to->record) != spn_is_logarithmic(from->record))
        return false;
    for (size_t i = 0; i < target->ninputs; i++) {
        size_t place = target->row * to->ncolumns + target->inputs[i].position;
        size_t origin = source->row * from->ncolumns + source->inputs[i].position;
        const sercat_node *weight = &from->weights[origin];
        if (is_masked_out(to, place) != is_masked_out(from, origin))
            return false;
        /* Sums that share their weights must agree on each. */
        if (node_kind(weight) == SERCAT_NULL ||
            (to->is_given[place] && node_as_double(&to->weights[place]) != node_as_double(weight)))
            return false;
        to->weights[place] = *weight;
        to->is_given[place] = true;
    }
    return true;
}

static bool pair_units(sercat_context *context, struct spn_unit *target, struct spn_unit *source,
                       size_t depth)
{
    if (target->partner || source->partner)
        return target->partner == source;
    if (target->structure != source->structure || target->ninputs != source->ninputs ||
        !target->weights != !source->weights || depth > MAX_DEPTH)
        return false;
    target->partner = source;
    source->partner = target;
    for (size_t i = 0; i < target->ninputs; i++) {
        if (!pair_units(context, target->inputs[i].unit, source->inputs[i].unit, depth + 1))
            return false;
    }
    return !target->weights || move_weights(context, target, source);
}

static bool has_unpaired_sum(const struct spn_graph *graph)
{
    for (const struct spn_node *node = graph->nodes; node < graph->nodes + graph->nnodes; node++) {
        for (size_t i = 0; i < node->nunits; i++) {
            if (node->units[i].weights && !node->units[i].partner)
                return true;
        }
    }
    return false;
}

static void store_weights(sercat_context *context, const struct spn_node *node)
{
    sercat_node *rows = sercat_allocate(context, node->nrows * sizeof *rows);

    /* What pads a short row stays as it was, or is a weight of zero if the target had no values. */
    for (size_t i = 0; i < node->nrows * node->ncolumns; i++) {
        if (node_kind(&node->weights[i]) == SERCAT_NULL)
            node->weights[i] = node_float(spn_is_logarithmic(node->record) ? -INFINITY : 0.0);
    }
    for (size_t row = 0; row < node->nrows; row++)
        rows[row] =
            node_container(SERCAT_LIST, &node->weights[row * node->ncolumns], node->ncolumns);
    node_replace(node_member(node->record, "value"),
                 node->is_flat ? rows[0] : node_container(SERCAT_LIST, rows, node->nrows));
}

bool spn_load_reordered(sercat_context *context, const struct spn_graph *target,
                        const struct spn_graph *source)
{
    if (!spn_expand(context, target->root) || !spn_expand(context, source->root) ||
        target->root->nunits != source->root->nunits)
        return false;
    for (size_t i = 0; i < target->root->nunits; i++) {
        if (!pair_units(context, &target->root->units[i], &source->root->units[i], 0))
            return false;
    }
    if (has_unpaired_sum(target))
        return false;
    for (size_t i = 0; i < target->nnodes; i++) {
        if (target->nodes[i].weights)
            store_weights(context, &target->nodes[i]);
    }
    return true;
}
