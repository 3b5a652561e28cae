/* Two arrays of numbers are one finding, whether they are packed, nested lists or some of each. */
#include "diff/comparison.h"
#include "tree/pieces.h"

struct array_comparison {
    struct comparison *comparison;
    struct diff_rules rules;
    struct tally tally;
    struct finding types; /* has old_type once stored types have differed */
};

static bool has_seen_enough(const struct array_comparison *arrays)
{
    return arrays->rules.stops_at_first && arrays->tally.count > 0;
}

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

/* Text has no deferred arrays, and a long double that the tally keeps points into its array. */
static bool may_go_by_pieces(const sercat_node *node)
{
    return node_type(node) != SERCAT_TYPE_NONE && node_type(node) != SERCAT_TYPE_LONGDOUBLE;
}

static void tally_pieces(struct array_comparison *arrays, const sercat_node *old_value,
                         const sercat_node *new_value)
{
    const struct array_shape *shape = arrays->tally.shape;
    struct piece old_piece = {0};
    struct piece new_piece = {0};

    for (uint64_t row = 0; row < shape->extents[0] && !has_seen_enough(arrays);) {
        piece_load_from(&old_piece, old_value, row);
        piece_load_from(&new_piece, new_value, row);
        blocks_compare(arrays->comparison, &arrays->rules, &old_piece.items, &new_piece.items,
                       row * shape_nitems(shape, 1), &arrays->tally);
        row = old_piece.end < new_piece.end ? old_piece.end : new_piece.end;
    }
    piece_free(&old_piece);
    piece_free(&new_piece);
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
        if (axis == 0 && may_go_by_pieces(old_value) && may_go_by_pieces(new_value))
            tally_pieces(arrays, old_value, new_value);
        else
            blocks_compare(comparison, &arrays->rules, old_value, new_value, index, &arrays->tally);
        return;
    }
    uint64_t step = shape_nitems(arrays->tally.shape, axis + 1);
    uint64_t nitems = node_count(new_value);
    struct cursor old_cursor = cursor_start(old_value);
    struct cursor new_cursor = cursor_start(new_value);
    while (!has_seen_enough(arrays) && cursor_next(&old_cursor) && cursor_next(&new_cursor)) {
        if (location_enter(comparison, location, NAME_NONE, new_cursor.index, nitems, &child))
            tally_parts(arrays, &child, old_cursor.item, new_cursor.item, axis + 1,
                        index + new_cursor.index * step);
    }
}

/* The shape of the items that both have. False unless the items are of one shape. */
static bool find_shared_shape(const struct array_shape *old_shape,
                              const struct array_shape *new_shape, struct array_shape *shared)
{
    bool has_grown = old_shape->extents[0] < new_shape->extents[0];

    *shared = has_grown ? *new_shape : *old_shape;
    shared->extents[0] = has_grown ? old_shape->extents[0] : new_shape->extents[0];
    if (shared->extents[0] == 0)
        return true;
    return old_shape->rank == new_shape->rank &&
           memcmp(old_shape->extents + 1, new_shape->extents + 1,
                  (shared->rank - 1) * sizeof *shared->extents) == 0;
}

/* A view does not show the extents that follow a zero, but they are stored. */
static void compare_stored_shapes(struct comparison *comparison, const struct location *location,
                                  struct finding finding)
{
    const sercat_array *old_array = shape_packed_numbers(finding.old_value);
    const sercat_array *new_array = shape_packed_numbers(finding.new_value);

    if (!old_array || !new_array)
        return;
    struct array_shape old_shape = shape_make(old_array->rank, old_array->shape);
    struct array_shape new_shape = shape_make(new_array->rank, new_array->shape);
    finding.kind = FINDING_SHAPE;
    finding.old_shape = &old_shape;
    finding.new_shape = &new_shape;
    if (!shape_equals(&old_shape, &new_shape))
        location_report(comparison, location, finding);
}

/* Equal arrays need no measuring, so a quick pass looks for a first difference. */
static bool may_differ(struct comparison *comparison, const struct location *location,
                       const struct finding *finding, const struct array_shape *shared)
{
    struct array_comparison arrays = {comparison, *comparison->rules, .tally.shape = shared};

    if (!arrays.rules.measures || finding->kind == FINDING_SHAPE)
        return true;
    arrays.rules.measures = false;
    arrays.rules.stops_at_first = true;
    tally_parts(&arrays, location, finding->old_value, finding->new_value, 0, 0);
    return arrays.tally.count > 0 || arrays.types.old_type;
}

/* Among the items of a list from first on. */
static uint64_t count_nonfinite(const sercat_node *list, uint64_t first)
{
    uint64_t count = 0;

    if (first >= node_count(list))
        return node_kind(list) == SERCAT_FLOAT && !isfinite(node_as_long_double(list));
    for (struct cursor cursor = cursor_start_at(list, first); cursor_next(&cursor);)
        count += count_nonfinite(cursor.item, 0);
    return count;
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

    if (arrays.rules.strict && finding.kind != FINDING_SHAPE)
        compare_stored_shapes(comparison, location, finding);
    if (!may_differ(comparison, location, &finding, shared))
        return;
    tally_parts(&arrays, location, finding.old_value, finding.new_value, 0, 0);
    tally_sort(&arrays.tally);
    finding.tally = &arrays.tally;
    if (arrays.rules.measures) {
        arrays.tally.change.nnonfinite += count_nonfinite(finding.new_value, shared->extents[0]);
        finding.change = &arrays.tally.change;
    }
    if (finding.kind == FINDING_SHAPE || arrays.tally.count > 0)
        location_report(comparison, location, finding);
    if (arrays.types.old_type)
        location_report(comparison, location, arrays.types);
    tally_free(&arrays.tally);
}

bool compare_arrays(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value)
{
    struct array_shape old_shape;
    struct array_shape new_shape;
    struct array_shape shared;

    if (!shape_measure(old_value, &old_shape) || !shape_measure(new_value, &new_shape))
        return false;
    struct finding finding = {.old_value = old_value, .new_value = new_value};
    if (!shape_equals(&old_shape, &new_shape)) {
        finding.kind = FINDING_SHAPE;
        finding.old_shape = &old_shape;
        finding.new_shape = &new_shape;
    }
    if (find_shared_shape(&old_shape, &new_shape, &shared))
        compare_shared_items(comparison, location, finding, &shared);
    else
        location_report(comparison, location, finding);
    return true;
}
