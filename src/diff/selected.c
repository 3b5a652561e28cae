/* The way from the roots to the values that --path matches on either side. */
#include "diff/comparison.h"
#include "tree/excerpt.h"

/* One side of a step: a value, and the children that the path leads to. */
struct selected_side {
    const sercat_node *node; /* NULL if the side has none */
    struct selection range;
    const sercat_node *child; /* for SELECTION_ONE and SELECTION_SLICE */
};

static struct selected_side select_children(const struct comparison *comparison,
                                            const struct location *location,
                                            const struct archive *archive, const sercat_node *node)
{
    struct selected_side side = {.node = node};

    if (node)
        side.range = matcher_range(&comparison->selected, &location->selected, node);
    if (side.range.kind == SELECTION_ONE || side.range.kind == SELECTION_SLICE)
        side.child = selection_take(archive->context, &side.range, node);
    return side;
}

static void compare_match(struct comparison *comparison, struct location *location,
                          const sercat_node *old_value, const sercat_node *new_value)
{
    sercat_node whole;

    comparison->has_matched = true;
    location->selected = (struct match){.is_complete = true};
    if (comparison->rules->strict) {
        path_format(location->path, &comparison->matches);
        buffer_append(&comparison->matches, "", 1);
    }
    /* A value without a partner is reported with the shared objects that it leads to. */
    if (!old_value && comparison->has_references) {
        references_follow(&comparison->new_references, &new_value, &location->new_address);
        whole = *new_value;
        new_value = &whole;
        if (!excerpt_of((struct excerpt){.references = &comparison->new_references}, &whole,
                        location->new_address, location->path))
            comparison_fail(comparison);
    }
    compare_values(comparison, location, old_value, new_value);
}

/* An index from the end may be another on each side. */
static void compare_items(struct comparison *comparison, const struct location *location,
                          const struct selected_side *old_side,
                          const struct selected_side *new_side)
{
    const struct selected_side *side = new_side->child ? new_side : old_side;
    struct pairing pairing = {
        .old_item = old_side->child,
        .new_item = new_side->child,
        .index = side->range.first,
        .nitems = node_count(side->node),
        .old_step = selection_step(NULL, &old_side->range),
        .new_step = selection_step(NULL, &new_side->range),
    };

    compare_pair(comparison, location, &pairing);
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
    slice.step = selection_step(location->path, &side->range);
    slice.path = &slice.step;
    slice.old_address = slice.new_address = 0;
    slice.nitems_around_slice = node_count(side->node);
    compare_match(comparison, &slice, old_side->child, new_side->child);
    return true;
}

static bool takes_part(const struct selected_side *side)
{
    return side->node && side->range.end - side->range.first < node_count(side->node);
}

static void compare_each(struct comparison *comparison, struct location *location,
                         const struct selected_side *old_side, const struct selected_side *new_side)
{
    bool has_old = old_side->range.kind != SELECTION_NOTHING;
    bool has_new = new_side->range.kind != SELECTION_NOTHING;
    bool is_list = node_kind(has_new ? new_side->node : old_side->node) == SERCAT_LIST;
    const sercat_node *empty = is_list ? &node_empty_list : &node_empty_record;
    const sercat_node *old_value = has_old ? old_side->node : empty;
    const sercat_node *new_value = has_new ? new_side->node : empty;
    struct pairing_rule rule = pairing_choose(&comparison->keys, old_value, new_value);
    struct pairing pairing;

    if (is_list && (takes_part(old_side) || takes_part(new_side)))
        rule = pairing_by_position;
    location_open(comparison, location, old_value, new_value);
    pairing_start(&pairing, comparison->new_archive->context, rule, old_value, new_value);
    if (is_list && rule.kind == PAIR_BY_POSITION)
        pairing_narrow(&pairing, old_value, &old_side->range, new_value, &new_side->range);
    compare_pairs(comparison, location, &pairing);
}

static void compare_sides(struct comparison *comparison, struct location *location,
                          const struct selected_side *old_side,
                          const struct selected_side *new_side)
{
    static const struct selected_side none;
    enum selection_kind kind =
        new_side->range.kind != SELECTION_NOTHING ? new_side->range.kind : old_side->range.kind;

    if (old_side->range.kind != SELECTION_NOTHING && new_side->range.kind != SELECTION_NOTHING &&
        !compare_can_pair(location, old_side->node, new_side->node)) {
        compare_sides(comparison, location, old_side, &none);
        compare_sides(comparison, location, &none, new_side);
    } else if (kind == SELECTION_ONE) {
        compare_items(comparison, location, old_side, new_side);
    } else if (kind == SELECTION_EACH ||
               (kind == SELECTION_SLICE &&
                !compare_slices(comparison, location, old_side, new_side))) {
        compare_each(comparison, location, old_side, new_side);
    }
}

void compare_selected(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value)
{
    struct location inner = *location;

    if (location->selected.is_complete) {
        compare_match(comparison, &inner, old_value, new_value);
        return;
    }
    if (!shared_enter(comparison, &inner, &old_value, &new_value) ||
        !compare_storages(comparison, &inner, old_value, new_value))
        return;
    location_narrow(comparison, &inner, old_value, new_value);

    struct selected_side old_side =
        select_children(comparison, &inner, comparison->old_archive, old_value);
    struct selected_side new_side =
        select_children(comparison, &inner, comparison->new_archive, new_value);
    compare_sides(comparison, &inner, &old_side, &new_side);
}
