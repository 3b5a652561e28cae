/* The way from the roots to the values that --path matches on either side. */
#include "diff/comparison.h"

/* One side of a step: a value, or NULL if the side has none, and what the selector takes of it. */
struct selected_side {
    const struct archive *archive;
    const sercat_node *view;
    const sercat_node *node;
    struct selection selection;
    const sercat_node *child; /* for SELECTION_ONE and SELECTION_SLICE, if it exists */
};

static void select_children(struct selected_side *old_side, struct selected_side *new_side,
                            struct selector selector)
{
    struct selected_side *sides[] = {old_side, new_side};

    for (size_t i = 0; i < 2; i++) {
        const sercat_node *node = sides[i]->node;
        struct selection *selection = &sides[i]->selection;
        if (!node)
            continue;
        *selection = selection_make(selector, node_kind(node), node_count(node));
        selection_prefer_exact(selection, node);
        if (sides[1 - i]->node)
            selection_prefer_exact(selection, sides[1 - i]->node);
        if (selection->kind != SELECTION_EACH)
            sides[i]->child = selection_take(sides[i]->archive->context, selection, node);
    }
}

/* Where a path names one value, both sides must have it. Reports it if this one does not. */
static bool check_present(struct comparison *comparison, const struct selected_side *side)
{
    const struct path *path;

    if (side->child || side->selection.kind == SELECTION_EACH ||
        selector_apply(side->archive->context, comparison->rules->selector, side->view, &path))
        return true;
    comparison_fail(comparison);
    return false;
}

static void compare_match(struct comparison *comparison, struct location *location,
                          const sercat_node *old_value, const sercat_node *new_value)
{
    comparison->has_matched = true;
    location->is_match = true;
    if (comparison->rules->strict) {
        path_format(location->path, &comparison->selected);
        buffer_append(&comparison->selected, "", 1);
    }
    compare_values(comparison, location, old_value, new_value);
}

static void compare_items(struct comparison *comparison, const struct location *location,
                          const struct selected_side *old_side,
                          const struct selected_side *new_side)
{
    const struct selected_side *side = new_side->child ? new_side : old_side;
    struct pairing pairing = {
        .old_item = old_side->child,
        .new_item = new_side->child,
        .index = side->selection.first,
        .old_step = selection_step(NULL, &old_side->selection),
        .new_step = selection_step(NULL, &new_side->selection),
    };

    compare_pair(comparison, location, &pairing, node_count(side->node));
}

/* Slices of numbers are one finding, as whole arrays are. */
static bool compare_slices(struct comparison *comparison, const struct location *location,
                           const struct selected_side *old_side,
                           const struct selected_side *new_side)
{
    const struct selected_side *side = new_side->child ? new_side : old_side;
    struct location slice = *location;
    struct array_shape shape;

    if (old_side->child && new_side->child &&
        !(shape_measure(old_side->child, &shape) && shape_measure(new_side->child, &shape)))
        return false;
    slice.step = selection_step(location->path, &side->selection);
    slice.path = &slice.step;
    slice.nitems_around_slice = node_count(side->node);
    compare_match(comparison, &slice, old_side->child, new_side->child);
    return true;
}

static bool takes_part(const struct selected_side *side)
{
    return side->node && side->selection.end - side->selection.first < node_count(side->node);
}

static void compare_each(struct comparison *comparison, struct location *location,
                         const struct selected_side *old_side, const struct selected_side *new_side)
{
    bool has_old = old_side->selection.kind != SELECTION_NOTHING;
    bool has_new = new_side->selection.kind != SELECTION_NOTHING;
    if (!has_old && !has_new)
        return;
    const struct selected_side *side = has_new ? new_side : old_side;
    bool is_list = node_kind(side->node) == SERCAT_LIST;
    const sercat_node *empty = is_list ? &node_empty_list : &node_empty_record;
    const sercat_node *old_value = has_old ? old_side->node : empty;
    const sercat_node *new_value = has_new ? new_side->node : empty;
    enum pairing_rule rule = pairing_choose(old_value, new_value);
    struct pairing pairing;

    if (side->selection.kind == SELECTION_ONE)
        rule = PAIR_BY_NAME;
    else if (is_list && (takes_part(old_side) || takes_part(new_side)))
        rule = PAIR_BY_POSITION;
    location->is_one_of_many |= side->selection.kind != SELECTION_ONE;
    location_open(comparison, location, old_value, new_value);
    pairing_start(&pairing, comparison->new_archive->context, rule, old_value, new_value);
    if (is_list && rule == PAIR_BY_POSITION)
        pairing_narrow(&pairing, old_value, &old_side->selection, new_value, &new_side->selection);
    while (!comparison->is_over && pairing_next(&pairing)) {
        if (side->selection.name == NAME_NONE ||
            location_selects(location, &side->selection, pairing.label, pairing.index))
            compare_pair(comparison, location, &pairing,
                         node_count(pairing.new_item ? new_value : old_value));
    }
    pairing_end(&pairing);
}

void compare_selected(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value)
{
    struct selected_side old_side = {comparison->old_archive, comparison->old_view,
                                     .node = old_value};
    struct selected_side new_side = {comparison->new_archive, comparison->new_archive->view,
                                     .node = new_value};
    struct location inner = *location;

    if (location->selector.nsteps == 0) {
        compare_match(comparison, &inner, old_value, new_value);
        return;
    }
    if (!compare_storages(comparison, location, old_value, new_value))
        return;
    select_children(&old_side, &new_side, location->selector);
    if (!location->is_one_of_many &&
        !(check_present(comparison, &old_side) && check_present(comparison, &new_side)))
        return;
    const struct selected_side *side =
        new_side.selection.kind != SELECTION_NOTHING ? &new_side : &old_side;
    enum selection_kind kind = side->selection.kind;
    inner.selector = side->selection.rest;
    if (kind == SELECTION_NOTHING ||
        (kind == SELECTION_SLICE && compare_slices(comparison, &inner, &old_side, &new_side)))
        return;
    if (kind == SELECTION_ONE && node_kind(side->node) == SERCAT_LIST) {
        compare_items(comparison, &inner, &old_side, &new_side);
    } else if (old_value && new_value && !compare_can_pair(location, old_value, new_value)) {
        compare_each(comparison, &inner, &old_side, &(struct selected_side){0});
        compare_each(comparison, &inner, &(struct selected_side){0}, &new_side);
    } else {
        compare_each(comparison, &inner, &old_side, &new_side);
    }
}
