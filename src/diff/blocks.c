/*
 * Comparing two arrays of numbers in bulk. Their blocks are cut into slices, which threads take. A
 * slice is measured a batch at a time by one vector loop. Afterwards, only the few batches that
 * hold a difference which the tally would keep are looked at number by number.
 */
#include "tree/blocks.h"

#include "diff/comparison.h"
#include "io/input.h"
#include "parallel/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

struct operand {
    const sercat_node *node;
    sercat_context *context;
    const sercat_element *element; /* of one number: half of a complex element */
    sercat_array array;            /* the rows that both sides have, with the axes as walked */
    struct blocks blocks;
};

/* Of the pairs that differ among some numbers. */
struct summary {
    uint64_t count;
    struct distance largest; /* unless count is 0 */
};

struct slice_result {
    struct summary summary;
    struct change change;
};

struct block_walk {
    const struct diff_rules *rules;
    struct tolerance tolerance;
    struct operand old_side;
    struct operand new_side;
    bool is_transposed;
    size_t slice_nitems;
    size_t nparts;        /* the numbers in an element */
    uint64_t first_index; /* of the arrays in the tally */
    struct tally *tally;

    /* Of the current block. */
    _Atomic uint64_t nneeded; /* of its numbers: all, or those up to a difference to stop at */
    struct summary total;
    struct slice_result *slices;
    struct summary *batches;
};

/* Numbers of one side, from the start of a slice on. */
struct numbers {
    const struct operand *operand;
    const sercat_element *element;
    const char *items;
};

/* What one thread compares. A step counts the numbers from its start. */
struct slice_pair {
    struct block_walk *walk;
    uint64_t first_step; /* how many numbers of the block come before it */
    size_t nitems;
    struct numbers old_side;
    struct numbers new_side;
};

/* Untyped text that is compared with a char or a long double needs its spelling. */
static bool needs_spelling(const sercat_node *node, const sercat_node *other)
{
    return node_type(node) == SERCAT_TYPE_NONE &&
           (node_type(other) == SERCAT_TYPE_CHAR || node_type(other) == SERCAT_TYPE_LONGDOUBLE);
}

bool blocks_can_compare(const sercat_node *old_value, const sercat_node *new_value)
{
    const sercat_array *old_array = shape_packed_numbers(old_value);
    const sercat_array *new_array = shape_packed_numbers(new_value);

    return old_array && new_array && old_array->rank > 0 && old_array->rank == new_array->rank &&
           array_nitems(old_array) > 0 && array_nitems(new_array) > 0 &&
           element_is_complex(old_array->element->type) ==
               element_is_complex(new_array->element->type) &&
           !needs_spelling(old_value, new_value) && !needs_spelling(new_value, old_value);
}

/* ---- Where a number is ---- */

/* How many numbers come before one of the block in the whole array, with the axes as walked. */
static uint64_t step_in_array(const struct block_walk *walk, uint64_t step)
{
    const struct operand *operand = &walk->old_side;
    size_t nparts = walk->nparts;

    return region_index(&operand->blocks.block.region, &operand->array, step / nparts) * nparts +
           step % nparts;
}

/*
 * A lower bound for the tally's indexes of the numbers of the block from first to last. If the two
 * are the same, it is that number's index.
 */
static uint64_t lowest_index(const struct block_walk *walk, uint64_t first, uint64_t last)
{
    const sercat_array *array = &walk->old_side.array;

    if (!walk->is_transposed)
        return walk->first_index + step_in_array(walk, first);
    uint64_t low = step_in_array(walk, first) / walk->nparts;
    uint64_t high = step_in_array(walk, last) / walk->nparts;
    uint64_t index = 0;

    for (size_t axis = array->rank; axis-- > 0;) {
        uint64_t extent = array->shape[axis];
        index = index * extent + (low / extent == high / extent ? low % extent : 0);
        low /= extent;
        high /= extent;
    }
    return walk->first_index + index * walk->nparts + (first == last ? first % walk->nparts : 0);
}

static const char *address_of(const struct numbers *numbers, uint64_t step)
{
    return numbers->items + step * numbers->element->nbytes;
}

static sercat_node number_at(const struct numbers *numbers, uint64_t step)
{
    return element_load(numbers->element->type, address_of(numbers, step));
}

/* Any number or boolean, exactly. */
static long double value_at(const struct numbers *numbers, uint64_t step)
{
    return sercat_load_number(numbers->element->type, address_of(numbers, step));
}

/* The number as the report shows it, which may be after its block is gone. */
static sercat_node lasting_number(const struct slice_pair *slice, const struct numbers *numbers,
                                  uint64_t step)
{
    if (node_type(numbers->operand->node) == SERCAT_TYPE_NONE)
        return array_vector_item(numbers->operand->node,
                                 step_in_array(slice->walk, slice->first_step + step));
    if (numbers->element->type != SERCAT_TYPE_LONGDOUBLE)
        return number_at(numbers, step);
    return element_load(SERCAT_TYPE_LONGDOUBLE,
                        arena_copy(&numbers->operand->context->arena, address_of(numbers, step),
                                   LONG_DOUBLE_NBYTES));
}

/* ---- One batch ---- */

struct batch_pair {
    uint64_t first; /* steps into the slice */
    size_t nitems;
    bool is_loaded; /* doubles hold the numbers */
    struct batch old_batch;
    struct batch new_batch;
};

static void load_pair(const struct slice_pair *slice, size_t first, struct batch_pair *pair)
{
    const sercat_element *old_element = slice->old_side.element;
    const sercat_element *new_element = slice->new_side.element;

    pair->first = first;
    pair->nitems = MIN(slice->nitems - first, BATCH_NITEMS);
    pair->is_loaded =
        (old_element->type == SERCAT_TYPE_BOOL) == (new_element->type == SERCAT_TYPE_BOOL) &&
        batch_load(&pair->old_batch, old_element->type, address_of(&slice->old_side, first),
                   pair->nitems, old_element->nbytes) &&
        batch_load(&pair->new_batch, new_element->type, address_of(&slice->new_side, first),
                   pair->nitems, new_element->nbytes);
}

static inline bool differs_at(const struct slice_pair *slice, const struct batch_pair *pair,
                              size_t i, struct distance *distance)
{
    if (pair->is_loaded)
        return distance_of_doubles(&slice->walk->tolerance, pair->old_batch.values[i],
                                   pair->new_batch.values[i], distance);
    sercat_node old_value = number_at(&slice->old_side, pair->first + i);
    sercat_node new_value = number_at(&slice->new_side, pair->first + i);
    return distance_of_values(&slice->walk->tolerance, &old_value, &new_value, distance);
}

static struct summary measure_one_by_one(const struct slice_pair *slice,
                                         const struct batch_pair *pair, struct change *change)
{
    struct summary summary = {0, {DISTANCE_NONE, DISTANCE_NONE}};
    struct distance distance;

    for (size_t i = 0; i < pair->nitems; i++) {
        bool differs = differs_at(slice, pair, i, &distance);
        summary.count += differs;
        if (differs)
            distance_widen(&summary.largest, distance);
        if (slice->walk->rules->measures)
            change_add(change, value_at(&slice->old_side, pair->first + i),
                       value_at(&slice->new_side, pair->first + i), differs);
    }
    return summary;
}

static bool measure_in_bulk(const struct slice_pair *slice, const struct batch_pair *pair,
                            struct batch_change *sums)
{
    const struct numbers *old_side = &slice->old_side;
    const struct numbers *new_side = &slice->new_side;

    if (pair->is_loaded)
        return batch_measure_change(&pair->old_batch, &pair->new_batch, slice->walk->tolerance,
                                    sums);
    return pair->nitems == BATCH_NITEMS && element_is_integer(old_side->element->type) &&
           element_is_integer(new_side->element->type) &&
           batch_measure_integer_change(old_side->element, address_of(old_side, pair->first),
                                        new_side->element, address_of(new_side, pair->first),
                                        slice->walk->tolerance, sums);
}

static struct summary measure_batch(const struct slice_pair *slice, size_t first,
                                    struct change *change)
{
    const sercat_element *element = slice->old_side.element;
    struct batch_pair pair;
    struct batch_change sums;

    if (!slice->walk->rules->measures && element == slice->new_side.element &&
        memcmp(address_of(&slice->old_side, first), address_of(&slice->new_side, first),
               MIN(slice->nitems - first, BATCH_NITEMS) * element->nbytes) == 0)
        return (struct summary){0};
    load_pair(slice, first, &pair);
    if (!measure_in_bulk(slice, &pair, &sums))
        return measure_one_by_one(slice, &pair, change);
    change_merge(change, &(struct change){sums.gap_squares, sums.old_squares, sums.max_absolute,
                                          sums.nnonfinite});
    struct summary summary = {sums.count, {sums.max_absolute, sums.max_relative}};
    distance_widen(&summary.largest, (struct distance){sums.nonfinite_gap, sums.nonfinite_gap});
    return summary;
}

/* ---- Measuring a block, on several threads ---- */

static void fetch_numbers(struct numbers *numbers, const struct operand *operand, uint64_t first,
                          size_t nitems, struct fetch_buffer *buffer)
{
    size_t nbytes = operand->element->nbytes;

    *numbers =
        (struct numbers){operand, operand->element,
                         blocks_fetch(&operand->blocks, first * nbytes, nitems * nbytes, buffer)};
}

/* Calls work with the numbers of the block from first to end - 1, which are at most a slice. */
static void with_numbers(struct block_walk *walk, uint64_t first, uint64_t end,
                         void (*work)(const struct slice_pair *slice))
{
    struct slice_pair slice = {walk, first, .nitems = end - first};
    struct fetch_buffer buffers[2];

    fetch_numbers(&slice.old_side, &walk->old_side, first, slice.nitems, &buffers[0]);
    fetch_numbers(&slice.new_side, &walk->new_side, first, slice.nitems, &buffers[1]);
    work(&slice);
    input_pass(slice.old_side.items, slice.nitems * slice.old_side.element->nbytes);
    input_pass(slice.new_side.items, slice.nitems * slice.new_side.element->nbytes);
}

static void summary_merge(struct summary *summary, struct summary other)
{
    if (summary->count == 0)
        summary->largest = other.largest;
    else if (other.count > 0)
        distance_widen(&summary->largest, other.largest);
    summary->count += other.count;
}

static void measure_batches(const struct slice_pair *slice)
{
    struct block_walk *walk = slice->walk;
    struct summary *batch = &walk->batches[slice->first_step / BATCH_NITEMS];
    struct slice_result result = {0};

    for (size_t first = 0; first < slice->nitems && slice->first_step + first < walk->nneeded;
         first += BATCH_NITEMS, batch++) {
        *batch = measure_batch(slice, first, &result.change);
        summary_merge(&result.summary, *batch);
        if (batch->count > 0 && walk->rules->stops_at_first)
            walk->nneeded = slice->first_step + first;
    }
    walk->slices[slice->first_step / walk->slice_nitems] = result;
}

static void measure_slice(void *state, uint64_t first, uint64_t end)
{
    struct block_walk *walk = state;

    if (first < walk->nneeded)
        with_numbers(walk, first, end, measure_batches);
}

/* ---- Looking for the differences that the tally keeps ---- */

/* A distance as it competes in the tally, where only the largest of a block has a chance. */
static struct distance contender(const struct block_walk *walk, struct distance distance)
{
    struct distance largest = walk->total.largest;

    return (struct distance){
        distance_exceeds(largest.absolute, distance.absolute) ? -INFINITY : distance.absolute,
        distance_exceeds(largest.relative, distance.relative) ? -INFINITY : distance.relative};
}

/* Whether the tally may keep one of the numbers of the block from first to end - 1. */
static bool is_wanted(const struct block_walk *walk, uint64_t first, uint64_t end,
                      struct summary summary)
{
    return summary.count > 0 && !has_seen_enough(walk->rules, walk->tally) &&
           tally_wants(walk->tally, lowest_index(walk, first, end - 1),
                       contender(walk, summary.largest));
}

static void tally_batch(const struct slice_pair *slice)
{
    const struct block_walk *walk = slice->walk;
    uint64_t first = slice->first_step;
    uint64_t lowest = lowest_index(walk, first, first + slice->nitems - 1);
    struct batch_pair pair;
    struct difference difference;

    load_pair(slice, 0, &pair);
    for (uint64_t step = 0; step < pair.nitems; step++) {
        /* Most numbers fail before their own index, which is slow to work out, is needed. */
        if (!differs_at(slice, &pair, step, &difference.distance) ||
            !tally_wants(walk->tally, lowest, contender(walk, difference.distance)))
            continue;
        difference.index = lowest_index(walk, first + step, first + step);
        if (!tally_wants(walk->tally, difference.index, contender(walk, difference.distance)))
            continue;
        difference.old_value = lasting_number(slice, &slice->old_side, step);
        difference.new_value = lasting_number(slice, &slice->new_side, step);
        tally_add(walk->tally, &difference);
        if (!is_wanted(walk, first + step, first + pair.nitems,
                       walk->batches[first / BATCH_NITEMS]))
            break;
    }
}

static void tally_slice(struct block_walk *walk, uint64_t first, uint64_t end)
{
    if (!is_wanted(walk, first, end, walk->slices[first / walk->slice_nitems].summary))
        return;
    for (; first < end; first += BATCH_NITEMS) {
        uint64_t batch_end = MIN(first + BATCH_NITEMS, end);

        if (is_wanted(walk, first, batch_end, walk->batches[first / BATCH_NITEMS]))
            with_numbers(walk, first, batch_end, tally_batch);
    }
}

/* ---- Blocks ---- */

static void compare_block(struct block_walk *walk)
{
    uint64_t nnumbers = walk->old_side.blocks.block.nitems * walk->nparts;
    size_t nslices = (size_t)howmany(nnumbers, walk->slice_nitems);
    uint64_t count = walk->tally->count;

    walk->slices = memory_allocate(nslices, sizeof *walk->slices);
    walk->batches = memory_allocate(howmany(nnumbers, BATCH_NITEMS), sizeof *walk->batches);
    walk->total = (struct summary){0};
    walk->nneeded = nnumbers;
    /* Arrays that differ mostly do so from the start, and then no thread is needed. */
    if (walk->rules->stops_at_first && nslices > 1)
        measure_slice(walk, 0, BATCH_NITEMS);
    if (walk->nneeded > 0)
        parallel_run(walk->new_side.context->settings.threads, nnumbers, walk->slice_nitems,
                     measure_slice, walk);
    for (size_t i = 0; i < nslices; i++) {
        change_merge(&walk->tally->change, &walk->slices[i].change);
        summary_merge(&walk->total, walk->slices[i].summary);
    }
    for (uint64_t first = 0; first < nnumbers; first += walk->slice_nitems)
        tally_slice(walk, first, MIN(first + walk->slice_nitems, nnumbers));
    /* tally_add() has counted only the differences that it kept. */
    walk->tally->count = count + walk->total.count;
    free(walk->slices);
    free(walk->batches);
}

static void start_operand(struct operand *operand, const sercat_node *node, sercat_context *context,
                          const uint64_t *shape, bool is_transposed)
{
    operand->node = node;
    operand->context = context;
    operand->element = element_of_number(array_header(node)->element);
    operand->array = *array_header(node);
    operand->array.shape = shape;
    if (is_transposed)
        operand->array = *array_transpose(context, &operand->array);
    /* Only a source can fail. An array without one gets its context, and so its threads. */
    blocks_start(&operand->blocks, operand->array.deferred ? NULL : context, &operand->array, NULL);
}

void blocks_compare(const struct comparison *comparison, const struct diff_rules *rules,
                    const sercat_node *old_value, const sercat_node *new_value,
                    uint64_t first_index, struct tally *tally)
{
    const sercat_array *old_array = array_header(old_value);
    const sercat_array *new_array = array_header(new_value);
    const uint64_t *shape =
        (old_array->shape[0] < new_array->shape[0] ? old_array : new_array)->shape;
    struct block_walk walk = {
        .rules = rules,
        .tolerance =
            old_array->element->type == SERCAT_TYPE_BOOL ? (struct tolerance){0} : rules->tolerance,
        .is_transposed = array_is_column_major(old_array) && array_is_column_major(new_array),
        .nparts = element_is_complex(old_array->element->type) ? 2 : 1,
        .first_index = first_index,
        .tally = tally,
    };
    struct blocks *old_blocks = &walk.old_side.blocks;
    struct blocks *new_blocks = &walk.new_side.blocks;

    start_operand(&walk.old_side, old_value, comparison->old_archive->context, shape,
                  walk.is_transposed);
    start_operand(&walk.new_side, new_value, comparison->new_archive->context, shape,
                  walk.is_transposed);
    walk.slice_nitems =
        BATCH_SLICE_NITEMS(MAX(walk.old_side.element->nbytes, walk.new_side.element->nbytes));
    blocks_pair(old_blocks, new_blocks);
    while (!has_seen_enough(rules, tally) && blocks_next(old_blocks) && blocks_next(new_blocks))
        compare_block(&walk);
    blocks_end(old_blocks);
    blocks_end(new_blocks);
}
