/*
 * A graph taken apart into units, one for each output of a node, with their inputs in an order that
 * is the same in every build of a network. LibSPN's generator takes the factors of its products
 * from a set, so their order varies, and with it the order of the products under a sum.
 */
#include "base/hash_table.h"
#include "families/spn/spn.h"

#include <assert.h>
#include <stdlib.h>

struct unit_expansion {
    sercat_context *context;
    size_t nunits; /* made so far */
};

struct inputs {
    struct spn_input *items;
    size_t nitems;
};

static uint64_t member_or_one(const struct spn_node *node, const char *name)
{
    uint64_t count;

    return name && node_get_unsigned(node_member(node->record, name), &count) ? count : 1;
}

static bool is_input(const struct spn_link *link)
{
    return link->role == SPN_VALUES || link->role == SPN_INPUTS;
}

static size_t link_width(const struct spn_link *link)
{
    if (!is_input(link))
        return 0;
    return node_kind(link->indices) == SERCAT_NULL ? link->target->nunits
                                                   : (size_t)node_count(link->indices);
}

static bool add_link(const struct spn_link *link, struct inputs *inputs)
{
    struct cursor indices = cursor_start(link->indices);

    for (size_t i = 0; i < link_width(link); i++) {
        uint64_t index = cursor_next(&indices) ? node_magnitude(indices.item) : i;
        if (index >= link->target->nunits)
            return false;
        inputs->items[inputs->nitems++].unit = &link->target->units[index];
    }
    return true;
}

static bool gather_inputs(sercat_context *context, const struct spn_node *node,
                          struct inputs *inputs)
{
    size_t ninputs = 0;

    for (size_t i = 0; i < node->nlinks; i++)
        ninputs += link_width(&node->links[i]);
    inputs->items = sercat_allocate_array(context, ninputs, sizeof *inputs->items);
    for (size_t i = 0; inputs->items && i < node->nlinks; i++) {
        if (!add_link(&node->links[i], inputs))
            return false;
    }
    return inputs->items != NULL;
}

/* ---- The order of a unit's inputs ---- */

static int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

/*
 * Products of one structure go by their factors. Those are numbered as they are first met, and the
 * generator meets the alternatives for a factor in one order, wherever that factor stands.
 */
static int compare_inputs(const void *left_item, const void *right_item)
{
    const struct spn_input *left = left_item;
    const struct spn_input *right = right_item;
    int order = compare_numbers(left->unit->structure, right->unit->structure);

    if (order == 0)
        order = compare_numbers(left->unit->ninputs, right->unit->ninputs);
    for (size_t i = 0; order == 0 && i < left->unit->ninputs; i++)
        order = compare_numbers(left->unit->inputs[i].unit->number,
                                right->unit->inputs[i].unit->number);
    return order != 0 ? order : compare_numbers(left->position, right->position);
}

static uint64_t mix_list(uint64_t hash, const sercat_node *numbers)
{
    for (struct cursor cursor = cursor_start(numbers); cursor_next(&cursor);)
        hash = hash_mix(hash, node_magnitude(cursor.item));
    return hash;
}

static void finish_unit(const struct spn_node *node, struct spn_unit *unit)
{
    bool keeps_order = false;

    for (size_t i = 0; i < node->nlinks; i++) {
        const struct spn_link *link = &node->links[i];
        if (link->role == SPN_WEIGHTS) {
            unit->weights = link->target;
        } else if (link->role == SPN_LATENT_INDICATORS) {
            /* Each value of the latent variable stands for the input at its position. */
            keeps_order = true;
            unit->structure = mix_list(hash_mix(unit->structure, unit->row), link->indices);
        }
    }
    for (size_t i = 0; i < unit->ninputs; i++)
        unit->inputs[i].position = i;
    if (!keeps_order)
        qsort(unit->inputs, unit->ninputs, sizeof *unit->inputs, compare_inputs);
    for (size_t i = 0; i < unit->ninputs; i++)
        unit->structure = hash_mix(unit->structure, unit->inputs[i].unit->structure);
}

/* ---- A node's outputs ---- */

static bool make_units(struct unit_expansion *expansion, struct spn_node *node, uint64_t nunits)
{

    node->units = sercat_allocate_array(expansion->context, nunits, sizeof *node->units);
    for (; node->units && node->nunits < nunits; node->nunits++)
        node->units[node->nunits] =
            (struct spn_unit){.node = node, .row = node->nunits, .number = expansion->nunits++};
    return node->units != NULL;
}

static bool expand_leaf(struct unit_expansion *expansion, struct spn_node *node)
{
    uint64_t nvariables = member_or_one(node, "num_vars");
    uint64_t nvalues = member_or_one(node, "num_vals") * member_or_one(node, "num_components");
    uint64_t structure = hash_mix(hash_mix(node->type, nvariables), nvalues);

    if (!make_units(expansion, node, nvariables * nvalues))
        return false;
    for (size_t i = 0; i < node->nunits; i++)
        node->units[i].structure = hash_mix(structure, i);
    return true;
}

/* UINT64_MAX if there are too many to count. */
static uint64_t count_outputs(const struct spn_node *node, enum spn_division division,
                              size_t ninputs)
{
    uint64_t count = 1;

    if (division == SPN_EACH_TAKES_ALL)
        return member_or_one(node, node->traits->factors[0]);
    if (division == SPN_EACH_TAKES_ONE)
        return ninputs;
    if (division == SPN_EACH_TAKES_ITS_SIZE)
        return sercat_count(node_member(node->record, node->traits->sizes));
    for (size_t i = 0; i < node->nlinks; i++) {
        if (__builtin_mul_overflow(count, link_width(&node->links[i]), &count))
            return UINT64_MAX;
    }
    return count;
}

/* The combinations count up with the last link as the lowest digit. */
static void take_combination(const struct inputs *inputs, struct spn_unit *unit)
{
    size_t end = inputs->nitems;
    size_t digits = unit->row;

    for (size_t i = unit->ninputs; i-- > 0;) {
        size_t width = link_width(&unit->node->links[i]);
        assert(width > 0); /* or there would be no combination */
        end -= width;
        unit->inputs[i] = inputs->items[end + digits % width];
        digits /= width;
    }
}

static bool divide_inputs(struct unit_expansion *expansion, struct spn_node *node,
                          enum spn_division division, struct inputs inputs)
{
    bool has_sizes = division == SPN_EACH_TAKES_ITS_SIZE;
    bool combines = division == SPN_EACH_TAKES_ONE_OF_EACH_LINK;
    const sercat_node *sizes = has_sizes ? node_member(node->record, node->traits->sizes) : NULL;
    struct cursor size = cursor_start(sizes ? sizes : &node_empty_list);

    for (struct spn_unit *unit = node->units; unit < node->units + node->nunits; unit++) {
        uint64_t ninputs = combines ? node->nlinks : inputs.nitems;
        if (division == SPN_EACH_TAKES_ONE)
            ninputs = 1;
        if ((cursor_next(&size) && !node_get_unsigned(size.item, &ninputs)) ||
            ninputs > inputs.nitems)
            return false;
        unit->ninputs = (size_t)ninputs;
        unit->structure = node->traits->is_sum;
        unit->inputs = sercat_allocate_array(expansion->context, ninputs, sizeof *unit->inputs);
        if (!unit->inputs)
            return false;
        if (combines)
            take_combination(&inputs, unit);
        else
            memcpy(unit->inputs, inputs.items, unit->ninputs * sizeof *unit->inputs);
        if (has_sizes || division == SPN_EACH_TAKES_ONE)
            inputs = (struct inputs){inputs.items + ninputs, inputs.nitems - unit->ninputs};
        finish_unit(node, unit);
    }
    return true;
}

static bool expand(struct unit_expansion *expansion, struct spn_node *node, size_t depth)
{
    struct inputs inputs = {0};

    if (node->units)
        return true;
    if (node->nlinks == 0)
        return expand_leaf(expansion, node);
    enum spn_division division = node->traits->division;
    /* With one link there is nothing to combine, and LibSPN multiplies all its inputs. */
    if (division == SPN_EACH_TAKES_ONE_OF_EACH_LINK && node->nlinks == 1)
        division = SPN_EACH_TAKES_ALL;
    if (division == SPN_DIVISION_UNKNOWN || depth > MAX_DEPTH)
        return false;
    for (size_t i = 0; i < node->nlinks; i++) {
        if (is_input(&node->links[i]) && !expand(expansion, node->links[i].target, depth + 1))
            return false;
    }
    return gather_inputs(expansion->context, node, &inputs) &&
           make_units(expansion, node, count_outputs(node, division, inputs.nitems)) &&
           divide_inputs(expansion, node, division, inputs);
}

bool spn_expand(sercat_context *context, struct spn_node *root)
{
    return expand(&(struct unit_expansion){context, 0}, root, 0);
}
