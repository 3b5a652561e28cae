/*
 * load-params between two builds of a network that list their inputs in different orders. Their
 * units are paired, and each weight goes to the input that is the partner of its own.
 */
#include "families/spn/spn.h"

#include <math.h>

/* The weights of a Weights node, row after row. */
struct weight_grid {
    sercat_node *items; /* NULL until they are needed */
    bool *is_given;
};

struct reordering {
    sercat_context *context;
    const struct spn_graph *graphs[2]; /* the target's and the source's */
    struct weight_grid *grids[2];      /* for each node */
};

/* The grid of a sum's weights, or NULL if that has no room for them. */
static struct weight_grid *grid_of(const struct reordering *reordering, size_t side,
                                   const struct spn_unit *sum)
{
    const struct spn_node *node = sum->weights;
    struct weight_grid *grid = &reordering->grids[side][node - reordering->graphs[side]->nodes];
    const sercat_node *value = node_member(node->record, "value");
    size_t nitems = 0;

    /* A node of any other type has no rows. */
    if (sum->row >= node->nrows || sum->ninputs > node->ncolumns || node->ncolumns > UINT32_MAX ||
        node->nrows > UINT32_MAX)
        return NULL;
    if (grid->items)
        return grid;
    grid->is_given = sercat_allocate_array(reordering->context, node->nrows, node->ncolumns);
    grid->items = sercat_allocate_array(reordering->context, node->nrows,
                                        node->ncolumns * sizeof *grid->items);
    if (!grid->is_given || !grid->items)
        return NULL;
    for (struct cursor row = cursor_start(value); cursor_next(&row);) {
        if (node->is_flat)
            grid->items[nitems++] = *row.item;
        for (struct cursor weight = cursor_start(row.item); cursor_next(&weight);)
            grid->items[nitems++] = *weight.item;
    }
    return grid;
}

static bool is_masked_out(const struct spn_node *weights, size_t place)
{
    const sercat_node *mask = node_member(weights->record, "mask");
    struct cursor cursor = cursor_start_at(mask ? mask : &node_empty_list, place);

    return cursor_next(&cursor) && !node_is_true(cursor.item);
}

static bool move_weights(const struct reordering *reordering, const struct spn_unit *target,
                         const struct spn_unit *source)
{
    struct weight_grid *to = grid_of(reordering, 0, target);
    const struct weight_grid *from = grid_of(reordering, 1, source);

    if (!to || !from ||
        spn_is_logarithmic(target->weights->record) != spn_is_logarithmic(source->weights->record))
        return false;
    for (size_t i = 0; i < target->ninputs; i++) {
        size_t place = target->row * target->weights->ncolumns + target->inputs[i].position;
        size_t origin = source->row * source->weights->ncolumns + source->inputs[i].position;
        const sercat_node *weight = &from->items[origin];
        if (is_masked_out(target->weights, place) != is_masked_out(source->weights, origin))
            return false;
        /* Sums that share their weights must agree on each. */
        if (node_kind(weight) == SERCAT_NULL ||
            (to->is_given[place] && node_as_double(&to->items[place]) != node_as_double(weight)))
            return false;
        to->items[place] = *weight;
        to->is_given[place] = true;
    }
    return true;
}

static bool pair_units(const struct reordering *reordering, struct spn_unit *target,
                       struct spn_unit *source, size_t depth)
{
    if (target->partner || source->partner)
        return target->partner == source;
    if (target->structure != source->structure || target->ninputs != source->ninputs ||
        !target->weights != !source->weights || depth > MAX_DEPTH)
        return false;
    target->partner = source;
    source->partner = target;
    for (size_t i = 0; i < target->ninputs; i++) {
        if (!pair_units(reordering, target->inputs[i].unit, source->inputs[i].unit, depth + 1))
            return false;
    }
    return !target->weights || move_weights(reordering, target, source);
}

static bool has_unpaired_sum(const struct spn_graph *graph, const struct spn_outputs *outputs)
{
    for (size_t node = 0; node < graph->nnodes; node++) {
        for (size_t i = 0; i < outputs[node].nunits; i++) {
            if (outputs[node].units[i].weights && !outputs[node].units[i].partner)
                return true;
        }
    }
    return false;
}

static void store_grid(sercat_context *context, const struct weight_grid *grid,
                       const struct spn_node *node)
{
    sercat_node *rows = sercat_allocate(context, node->nrows * sizeof *rows);

    /* What pads a short row stays as it was, or is a weight of zero if the target had no values. */
    for (size_t i = 0; i < node->nrows * node->ncolumns; i++) {
        if (node_kind(&grid->items[i]) == SERCAT_NULL)
            grid->items[i] = node_float(spn_is_logarithmic(node->record) ? -INFINITY : 0.0);
    }
    for (size_t row = 0; row < node->nrows; row++)
        rows[row] = node_container(SERCAT_LIST, &grid->items[row * node->ncolumns], node->ncolumns);
    node_replace(node_member(node->record, "value"),
                 node->is_flat ? rows[0] : node_container(SERCAT_LIST, rows, node->nrows));
}

bool spn_load_reordered(sercat_context *context, const struct spn_graph *target,
                        const struct spn_graph *source, bool *is_loaded)
{
    const struct reordering reordering = {
        context,
        {target, source},
        {sercat_allocate(context, target->nnodes * sizeof(struct weight_grid)),
         sercat_allocate(context, source->nnodes * sizeof(struct weight_grid))},
    };
    const struct spn_outputs *here = spn_expand(context, target);
    const struct spn_outputs *there = spn_expand(context, source);

    if (!here || !there || here[target->root].nunits != there[source->root].nunits)
        return false;
    for (size_t i = 0; i < here[target->root].nunits; i++) {
        if (!pair_units(&reordering, &here[target->root].units[i], &there[source->root].units[i],
                        0))
            return false;
    }
    if (has_unpaired_sum(target, here))
        return false;
    for (size_t i = 0; i < target->nnodes; i++) {
        is_loaded[i] = reordering.grids[0][i].items != NULL;
        if (is_loaded[i])
            store_grid(context, &reordering.grids[0][i], &target->nodes[i]);
    }
    return true;
}
