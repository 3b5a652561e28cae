/*
 * Both tensors give their entries in row-major order, and the two sequences are merged. Positions
 * that neither stores are never visited: they all compare as the two fills do.
 */
#include "tensor/entries.h"
#include "diff/comparison.h"

#include <stdlib.h>

/* Of the positions that differ only because the fill values do, even --all lists no more. */
#define MAX_LISTED_GAPS 1000

struct entry_source {
    sercat_context *context;
    struct entry entry;
    bool has_entry;
    sercat_node background;
    struct packed scratch;
};

struct merge {
    const struct diff_rules *rules;
    struct entry_source old_source;
    struct entry_source new_source;
    struct tally tally;
    uint64_t *positions; /* of the differences that the tally has kept */
    size_t npositions;
    size_t capacity;

    /* If the fills differ, the first positions that neither stores are sought. */
    struct distance fill_distance;
    struct change fill_change;
    uint64_t ngaps_wanted;
    uint64_t ngaps_found;
    uint64_t gap[TENSOR_MAX_RANK]; /* the position after the last that was seen */
    bool is_past_end;
};

/* A pattern's true is the 1 of any other matrix, and a real number has a zero imaginary part. */
static const sercat_node *promote(const sercat_node *value, const sercat_node *other,
                                  sercat_node scratch[3])
{
    if (node_kind(value) == SERCAT_BOOLEAN && node_kind(other) != SERCAT_BOOLEAN) {
        scratch[0] = node_unsigned(node_is_true(value));
        value = &scratch[0];
    }
    if (!node_is_number(value) || !element_is_complex(node_type(other)))
        return value;
    scratch[0] = *value;
    scratch[1] = node_unsigned(0);
    scratch[2] = node_container(SERCAT_LIST, scratch, 2);
    return &scratch[2];
}

/* Binsparse calls the members of a custom type v1, v2, ... if they were declared without names. */
static bool has_default_names(const sercat_node *value)
{
    char name[sizeof "v" + NUMBER_MAX_NBYTES] = "v";

    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        *number_format_unsigned(name + 1, cursor.index + 1) = '\0';
        if (!name_is(cursor.label, name))
            return false;
    }
    return true;
}

/* Whether two values differ. Widens *distance to their furthest parts, and adds to *change. */
static bool parts_differ(const struct merge *merge, const sercat_node *old_value,
                         const sercat_node *new_value, struct distance *distance,
                         struct change *change)
{
    struct distance part;
    struct pairing pairing;
    bool differ = false;

    if (!old_value || !new_value)
        return true;
    if (!node_is_container(old_value) || !node_is_container(new_value)) {
        differ = distance_of_values(&merge->rules->tolerance, old_value, new_value, &part);
        if (differ)
            distance_widen(distance, part);
        if (merge->rules->measures)
            distance_add_change(change, old_value, new_value, differ);
        return differ;
    }
    bool by_name = node_kind(old_value) == SERCAT_RECORD && node_kind(new_value) == SERCAT_RECORD &&
                   !has_default_names(old_value) && !has_default_names(new_value);
    pairing_start(&pairing, merge->new_source.context,
                  by_name ? pairing_by_name : pairing_by_position, old_value, new_value);
    while (pairing_next(&pairing))
        differ |= parts_differ(merge, pairing.old_item, pairing.new_item, distance, change);
    pairing_end(&pairing);
    return differ;
}

static bool values_differ(const struct merge *merge, const sercat_node *old_value,
                          const sercat_node *new_value, struct distance *distance,
                          struct change *change)
{
    sercat_node old_scratch[3];
    sercat_node new_scratch[3];

    *distance = (struct distance){DISTANCE_NONE, DISTANCE_NONE};
    return parts_differ(merge, promote(old_value, new_value, old_scratch),
                        promote(new_value, old_value, new_scratch), distance, change);
}

/* A lasting copy, of the bytes too: those of a mirrored entry live in the iterator. */
static sercat_node keep_value(sercat_context *context, const sercat_node *value)
{
    const sercat_array *array = array_of(value);
    struct packed scratch;

    if (!array || array->rank > 0)
        return node_lasting(context, value);
    const char *bytes = arena_copy(&context->arena, array->data, array->element->nbytes);
    sercat_node copy = array_element_value(array->element, bytes, &scratch);
    return node_lasting(context, &copy);
}

static void count_difference(struct merge *merge, const uint64_t *position,
                             const sercat_node *old_value, const sercat_node *new_value,
                             struct distance distance)
{
    size_t rank = merge->tally.shape->rank;

    if (!tally_wants(&merge->tally, merge->npositions, distance)) {
        merge->tally.count++;
        return;
    }
    merge->positions = memory_reserve(merge->positions, &merge->capacity,
                                      (merge->npositions + 1) * rank + 1, sizeof *position);
    memcpy(merge->positions + merge->npositions * rank, position, rank * sizeof *position);
    struct difference difference = {
        .index = merge->npositions++,
        .distance = distance,
        .old_value = keep_value(merge->old_source.context, old_value),
        .new_value = keep_value(merge->new_source.context, new_value),
    };
    tally_add(&merge->tally, &difference);
}

static int order_positions(const uint64_t *left, const uint64_t *right, size_t rank)
{
    for (size_t axis = 0; axis < rank; axis++) {
        if (left[axis] != right[axis])
            return left[axis] < right[axis] ? -1 : 1;
    }
    return 0;
}

static void advance_gap(struct merge *merge)
{
    const struct array_shape *shape = merge->tally.shape;

    for (size_t axis = shape->rank; axis-- > 0;) {
        if (++merge->gap[axis] < shape->extents[axis])
            return;
        merge->gap[axis] = 0;
    }
    merge->is_past_end = true;
}

/* Counts positions that neither stores, up to a stored one, or with NULL up to the end. */
static void find_gaps(struct merge *merge, const uint64_t *stored)
{
    while (merge->ngaps_found < merge->ngaps_wanted && !merge->is_past_end) {
        bool is_stored =
            stored && order_positions(merge->gap, stored, merge->tally.shape->rank) == 0;
        if (!is_stored) {
            count_difference(merge, merge->gap, &merge->old_source.background,
                             &merge->new_source.background, merge->fill_distance);
            merge->ngaps_found++;
        }
        advance_gap(merge);
        if (is_stored)
            return;
    }
}

/* Compares the first position that either still has an entry for. */
static void merge_next(struct merge *merge)
{
    struct entry_source *old_source = &merge->old_source;
    struct entry_source *new_source = &merge->new_source;
    struct distance distance;
    int order = old_source->has_entry ? -1 : 1;

    if (old_source->has_entry && new_source->has_entry)
        order = order_positions(old_source->entry.coordinates, new_source->entry.coordinates,
                                merge->tally.shape->rank);
    const uint64_t *position = (order <= 0 ? old_source : new_source)->entry.coordinates;
    const sercat_node *old_value =
        order <= 0 ? entry_value(&old_source->entry) : &old_source->background;
    const sercat_node *new_value =
        order >= 0 ? entry_value(&new_source->entry) : &new_source->background;
    find_gaps(merge, position);
    if (values_differ(merge, old_value, new_value, &distance, &merge->tally.change))
        count_difference(merge, position, old_value, new_value, distance);
    if (order <= 0)
        old_source->has_entry = entry_next(&old_source->entry);
    if (order >= 0)
        new_source->has_entry = entry_next(&new_source->entry);
}

static void add_fill_change(struct merge *merge, uint64_t ngaps)
{
    struct change change = merge->fill_change;

    change.gap_squares *= (long double)ngaps;
    change.old_squares *= (long double)ngaps;
    change.nnonfinite = change.nnonfinite > 0 ? ngaps : 0;
    if (ngaps > 0)
        change_merge(&merge->tally.change, &change);
}

static void merge_all(struct merge *merge)
{
    struct tally *tally = &merge->tally;
    uint64_t npositions = shape_nitems(tally->shape, 0);
    uint64_t nmerged = 0;

    for (; merge->old_source.has_entry || merge->new_source.has_entry; nmerged++) {
        merge_next(merge);
        if (has_seen_enough(merge->rules, tally))
            return;
    }
    add_fill_change(merge, npositions - nmerged);
    if (merge->ngaps_wanted == 0 || npositions == 0)
        return;
    find_gaps(merge, NULL);
    if (npositions == UINT64_MAX)
        tally->count = UINT64_MAX;
    else
        tally->count += npositions - nmerged - merge->ngaps_found;
}

static bool open_source(struct entry_source *source, sercat_context *context,
                        const struct tensor *tensor)
{
    const struct entries *entries = entries_of(context, tensor);

    if (!entries)
        return false;
    source->context = context;
    source->entry = entry_start(entries, 0);
    source->has_entry = entry_next(&source->entry);
    source->background =
        array_element_value(tensor->element, tensor_background(context, tensor), &source->scratch);
    return true;
}

void compare_entries(struct comparison *comparison, const struct location *location,
                     const struct tensor *old_tensor, const struct tensor *new_tensor,
                     struct finding finding)
{
    struct array_shape shape =
        shape_make(new_tensor->descriptor.rank, new_tensor->descriptor.shape);
    struct merge merge = {
        .rules = comparison->rules,
        .tally = {.shape = &shape, .max_listed = comparison->rules->max_listed},
    };

    if (!open_source(&merge.old_source, comparison->old_archive->context, old_tensor) ||
        !open_source(&merge.new_source, comparison->new_archive->context, new_tensor)) {
        comparison_fail(comparison);
        return;
    }
    if ((old_tensor->fill || new_tensor->fill) &&
        values_differ(&merge, &merge.old_source.background, &merge.new_source.background,
                      &merge.fill_distance, &merge.fill_change))
        merge.ngaps_wanted = MAX_LISTED_GAPS;
    merge_all(&merge);
    merge.tally.positions = merge.positions;
    finding.tally = &merge.tally;
    finding.change = merge.rules->measures ? &merge.tally.change : NULL;
    if (merge.tally.count > 0)
        location_report(comparison, location, finding);
    tally_free(&merge.tally);
    free(merge.positions);
}
