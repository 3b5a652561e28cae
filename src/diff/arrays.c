/* Two arrays of numbers are one finding, whether they are packed, nested lists or some of each. */
#include "diff/comparison.h"
#include "tree/blocks.h"

struct array_comparison {
    struct comparison *comparison;
    struct diff_rules rules;
    struct tally tally;
    struct finding types; /* has old_type once stored types have differed */
};

/* Whether a list is packed as tuples depends on its source, so only their numbers have a type. */
static bool leaves_types_to_items(const sercat_node *list, const sercat_node *other)
{
    return (node_type(list) == SERCAT_TYPE_TUPLE || node_type(list) == SERCAT_TYPE_RECORD) &&
           !element_is_complex(node_type(other)) && (node_count(list) > 0 || node_count(other) > 0);
}

static void note_types(struct array_comparison *arrays, const sercat_node *old_value,
                       const sercat_node *new_value)
{
    if (arrays->comparison->rules->strict && !arrays->types.old_type &&
        !leaves_types_to_items(old_value, new_value) &&
        !leaves_types_to_items(new_value, old_value))
        compare_types(old_value, new_value, &arrays->types);
}

static bool may_go_by_blocks(const struct array_comparison *arrays, const struct location *location,
                             const sercat_node *old_value, const sercat_node *new_value)
{
    /* Without stored types, --strict asks of each number whether it is an integer. */
    if (arrays->comparison->rules->strict &&
        (node_type(old_value) == SERCAT_TYPE_NONE || node_type(new_value) == SERCAT_TYPE_NONE))
        return false;
    return location->ignored.nrests == 0 && blocks_can_compare(old_value, new_value);
}

static void tally_numbers(struct array_comparison *arrays, struct difference pair)
{
    bool differs = distance_of_values(&arrays->rules.tolerance, &pair.old_value, &pair.new_value,
                                      &pair.distance);

    if (arrays->rules.measures)
        distance_add_change(&arrays->tally.change, &pair.old_value, &pair.new_value, differs);
    if (differs || compare_spellings(arrays->comparison, &pair.old_value, &pair.new_value))
        tally_add(&arrays->tally, &pair);
}

/* Of a deferred array only a piece is held, unless the tally may point to its long doubles. */
static bool take_item(struct list_side *items, uint64_t index)
{
    if (array_header(items->list) && node_type(items->list) != SERCAT_TYPE_LONGDOUBLE &&
        (items->piece.end > 0 || node_is_deferred(items->list)))
        return piece_item(&items->piece, items->list, index, &items->cursor) != NULL;
    return cursor_next(&items->cursor);
}

/* Tallies two subarrays that begin at an axis. index is their first number's, row-major. */
static void tally_parts(struct array_comparison *arrays, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value, size_t axis,
                        uint64_t index)
{
    struct comparison *comparison = arrays->comparison;
    struct location child;

    note_types(arrays, old_value, new_value);
    if (axis == arrays->tally.shape->rank) {
        tally_numbers(arrays, (struct difference){index, {0, 0}, *old_value, *new_value});
        return;
    }
    if (may_go_by_blocks(arrays, location, old_value, new_value)) {
        blocks_compare(comparison, &arrays->rules, old_value, new_value, index, &arrays->tally);
        return;
    }
    uint64_t step = shape_nitems(arrays->tally.shape, axis + 1);
    uint64_t nitems = node_count(new_value);
    struct list_side old_items = {.list = old_value, .cursor = cursor_start(old_value)};
    struct list_side new_items = {.list = new_value, .cursor = cursor_start(new_value)};
    for (uint64_t i = 0; !has_seen_enough(&arrays->rules, &arrays->tally) &&
                         take_item(&old_items, i) && take_item(&new_items, i);
         i++) {
        if (location_enter(comparison, location, NAME_NONE, i, nitems, &child))
            tally_parts(arrays, &child, old_items.cursor.item, new_items.cursor.item, axis + 1,
                        index + i * step);
    }
    piece_free(&old_items.piece);
    piece_free(&new_items.piece);
}

/* The shape of the items that both have. False unless the items are of one shape. */
static bool find_shared_shape(const struct array_shape *old_shape,
                              const struct array_shape *new_shape, struct array_shape *shared)
{
    bool has_grown = old_shape->extents[0] < new_shape->extents[0];

    *shared = has_grown ? *new_shape : *old_shape;
    shared->extents[0] = has_grown ? old_shape->extents[0] : new_shape->extents[0];
    if (shared->extents[0] == 0 && old_shape->extents[0] != new_shape->extents[0])
        return true;
    return old_shape->rank == new_shape->rank &&
           memcmp(old_shape->extents + 1, new_shape->extents + 1,
                  (shared->rank - 1) * sizeof *shared->extents) == 0;
}

/* Whether reading an array takes longer than measuring it. */
static bool is_slow_to_read(const sercat_node *node)
{
    return node_is_deferred(node) && !(array_header(node) && array_is_adjacent(array_header(node)));
}

/* Equal arrays need no measuring, so a quick pass looks for a first difference. */
static bool may_differ(struct comparison *comparison, const struct location *location,
                       const struct finding *finding, const struct array_shape *shared)
{
    struct array_comparison arrays = {comparison, *comparison->rules, .tally.shape = shared};

    if (!arrays.rules.measures || finding->kind == FINDING_SHAPE ||
        is_slow_to_read(finding->old_value) || is_slow_to_read(finding->new_value))
        return true;
    arrays.rules.measures = false;
    arrays.rules.stops_at_first = true;
    tally_parts(&arrays, location, finding->old_value, finding->new_value, 0, 0);
    return arrays.tally.count > 0 || arrays.types.old_type;
}

/* finding has the values, and their shapes if those differ. */
static void compare_shared_items(struct comparison *comparison, const struct location *location,
                                 struct finding finding, const struct array_shape *shared)
{
    struct array_comparison arrays = {
        .comparison = comparison,
        .rules = *comparison->rules,
        .tally = {.shape = shared, .max_listed = comparison->rules->max_listed},
        .types = {.old_value = finding.old_value, .new_value = finding.new_value},
    };

    if (!may_differ(comparison, location, &finding, shared))
        return;
    tally_parts(&arrays, location, finding.old_value, finding.new_value, 0, 0);
    tally_sort(&arrays.tally);
    finding.tally = &arrays.tally;
    finding.change = arrays.rules.measures ? &arrays.tally.change : NULL;
    if (finding.change && shared->extents[0] < node_count(finding.new_value)) {
        sercat_context *context = comparison->new_archive->context;
        sercat_node appended = list_slice(context, finding.new_value, shared->extents[0],
                                          node_count(finding.new_value));
        arrays.tally.change.nnonfinite += finite_count(context, &appended);
    }
    if (finding.kind == FINDING_SHAPE || arrays.tally.count > 0)
        location_report(comparison, location, finding);
    if (arrays.types.old_type)
        location_report(comparison, location, arrays.types);
    tally_free(&arrays.tally);
}

/* Long lists of rows and arrays of tuples become packed arrays of numbers, which go by blocks. */
static sercat_node as_packed(sercat_context *context, const sercat_node *node,
                             const struct array_shape *shape, const sercat_node *other)
{
    bool is_worth_it = array_header(node)
                           ? node_type(node) == SERCAT_TYPE_TUPLE && node_count(node) > BATCH_NLANES
                           : node_is_deferred(node) || node_is_deferred(other);
    const sercat_array *array =
        is_worth_it && shape->type != SERCAT_TYPE_NONE ? sercat_as_array(context, node) : NULL;
    sercat_node packed;

    return array && array_to_node(context, array, &packed) ? packed : *node;
}

static bool is_empty_array(const sercat_node *node)
{
    return array_header(node) && array_nitems(array_header(node)) == 0;
}

bool compare_arrays(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value)
{
    struct finding finding = {.old_value = old_value, .new_value = new_value};
    struct array_shape old_shape;
    struct array_shape new_shape;
    struct array_shape shared;

    /* An empty array of records has no item that would show its shape or its fields. */
    if (!shape_measure(old_value, &old_shape) || !shape_measure(new_value, &new_shape))
        return is_empty_array(old_value) && is_empty_array(new_value) &&
               compare_shapes(comparison, location, old_value, new_value,
                              comparison->rules->strict);
    if (old_shape.type == SERCAT_TYPE_NONE || new_shape.type == SERCAT_TYPE_NONE) {
        shape_cut_at_zero(&old_shape);
        shape_cut_at_zero(&new_shape);
    } else if (element_is_complex(old_shape.type) != element_is_complex(new_shape.type)) {
        finding.kind = FINDING_TYPE;
        finding.old_type = element_type_name(old_shape.type);
        finding.new_type = element_type_name(new_shape.type);
        location_report(comparison, location, finding);
        return true;
    }
    if (!shape_equals(&old_shape, &new_shape)) {
        finding.kind = FINDING_SHAPE;
        finding.old_shape = &old_shape;
        finding.new_shape = &new_shape;
    }
    if (!find_shared_shape(&old_shape, &new_shape, &shared)) {
        location_report(comparison, location, finding);
        return true;
    }
    sercat_node old_array =
        as_packed(comparison->old_archive->context, old_value, &old_shape, new_value);
    sercat_node new_array =
        as_packed(comparison->new_archive->context, new_value, &new_shape, old_value);
    finding.old_value = &old_array;
    finding.new_value = &new_array;
    compare_shared_items(comparison, location, finding, &shared);
    return true;
}
