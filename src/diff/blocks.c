/*
 * The numbers are taken a block at a time, in the order in which the old array lies in memory. A
 * block is passed over if its bytes are equal, or else if one quick loop finds it within tolerance.
 * A second loop counts and measures its differences. It is looked at number by number only if the
 * tally would keep one of them.
 */
#include "base/memory.h"
#include "diff/comparison.h"
#include "parallel/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

/* What a thread does at a time. It is fixed, so that sums do not depend on the threads. */
#define SLICE_NITEMS ((uint64_t)1 << 18)
#define CACHE_LINE_NBYTES 64
#define IDENTICAL_STEP_NBYTES ((size_t)1 << 20)

struct operand {
    const sercat_node *node;
    const sercat_input *input;
    const sercat_element *element; /* of one number: half of a complex element */
    const char *data;
    uint64_t strides[SHAPE_MAX_RANK];
    bool is_adjacent; /* in the order of the walk */
};

struct block_walk {
    const struct diff_rules *rules;
    struct operand old_side;
    struct operand new_side;
    struct array_shape shape;         /* with the axes in the order of the walk */
    uint64_t weights[SHAPE_MAX_RANK]; /* of each axis in a row-major index */
    bool is_row_major;
    uint64_t first_index;
    struct array_shape item_shape; /* with the axes as they are in the view */
    struct tally *tallies;         /* one for each slice */
    atomic_bool is_over;
};

static void release(const sercat_input *input, const char *start, size_t nbytes)
{
    if (input)
        input_step(input, start, start + nbytes);
}

bool blocks_are_identical(const struct comparison *comparison, const sercat_node *old_value,
                          const sercat_node *new_value)
{
    const sercat_array *old_array = array_of(old_value);
    const sercat_array *new_array = array_of(new_value);

    if (!old_array || !new_array || old_array->rank != 1 || new_array->rank != 1 ||
        old_array->shape[0] != new_array->shape[0] ||
        !element_equals(old_array->element, new_array->element) ||
        !array_is_contiguous(old_array, SERCAT_ROW_MAJOR) ||
        !array_is_contiguous(new_array, SERCAT_ROW_MAJOR))
        return false;
    size_t end = (size_t)old_array->shape[0] * old_array->element->nbytes;
    for (size_t offset = 0; offset < end; offset += IDENTICAL_STEP_NBYTES) {
        const char *old_bytes = (const char *)old_array->data + offset;
        const char *new_bytes = (const char *)new_array->data + offset;
        size_t nbytes = MIN(end - offset, IDENTICAL_STEP_NBYTES);
        if (memcmp(old_bytes, new_bytes, nbytes) != 0)
            return false;
        release(comparison->old_archive->input, old_bytes, nbytes);
        release(comparison->new_archive->input, new_bytes, nbytes);
    }
    return true;
}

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

    return old_array && new_array && old_array->rank > 0 && new_array->rank > 0 &&
           array_nitems(old_array) > 0 && array_nitems(new_array) > 0 &&
           !needs_spelling(old_value, new_value) && !needs_spelling(new_value, old_value);
}

/* ---- The order of the walk ---- */

/* Returns the shape. The parts of a complex number are its last axis. */
static struct array_shape describe_operand(struct operand *operand, const sercat_node *node,
                                           const sercat_input *input)
{
    const sercat_array *array = array_of(node);
    struct array_shape shape = shape_make(array->rank, array->shape);

    operand->node = node;
    operand->input = input;
    operand->element = array->element;
    operand->data = array->data;
    for (size_t axis = 0; axis < array->rank; axis++)
        operand->strides[axis] = array->strides[axis];
    if (element_is_complex(array->element->type)) {
        operand->element = sercat_element_of(element_complex_part(array->element->type));
        operand->strides[shape.rank] = operand->element->nbytes;
        shape.extents[shape.rank++] = 2;
    }
    return shape;
}

static void swap_with_next(uint64_t *counts)
{
    uint64_t first = counts[0];

    counts[0] = counts[1];
    counts[1] = first;
}

static void sort_axes_by_stride(struct block_walk *walk)
{
    const uint64_t *strides = walk->old_side.strides;

    for (size_t nsorted = 1; nsorted < walk->shape.rank; nsorted++) {
        for (size_t axis = nsorted; axis > 0 && strides[axis - 1] < strides[axis]; axis--) {
            swap_with_next(&walk->old_side.strides[axis - 1]);
            swap_with_next(&walk->new_side.strides[axis - 1]);
            swap_with_next(&walk->shape.extents[axis - 1]);
            swap_with_next(&walk->weights[axis - 1]);
            walk->is_row_major = false;
        }
    }
}

static bool is_adjacent(const struct operand *operand, const struct array_shape *shape)
{
    uint64_t nbytes = operand->element->nbytes;

    for (size_t axis = shape->rank; axis-- > 0;) {
        if (shape->extents[axis] > 1 && operand->strides[axis] != nbytes)
            return false;
        nbytes *= shape->extents[axis];
    }
    return true;
}

static void plan_walk(struct block_walk *walk, const struct comparison *comparison,
                      const sercat_node *old_value, const sercat_node *new_value)
{
    walk->shape = describe_operand(&walk->old_side, old_value, comparison->old_archive->input);
    describe_operand(&walk->new_side, new_value, comparison->new_archive->input);
    if (node_count(new_value) < walk->shape.extents[0])
        walk->shape.extents[0] = node_count(new_value);
    walk->item_shape = walk->shape;
    for (size_t axis = 0; axis < walk->shape.rank; axis++)
        walk->weights[axis] = shape_nitems(&walk->shape, axis + 1);
    walk->is_row_major = true;
    sort_axes_by_stride(walk);
    walk->old_side.is_adjacent = is_adjacent(&walk->old_side, &walk->shape);
    walk->new_side.is_adjacent = is_adjacent(&walk->new_side, &walk->shape);
}

/* The row-major index of the number that the walk comes to after nsteps. */
static uint64_t index_after(const struct block_walk *walk, uint64_t nsteps)
{
    uint64_t index = 0;

    if (walk->is_row_major)
        return nsteps;
    for (size_t axis = walk->shape.rank - 1; axis > 0; axis--) {
        index += nsteps % walk->shape.extents[axis] * walk->weights[axis];
        nsteps /= walk->shape.extents[axis];
    }
    return index + nsteps * walk->weights[0];
}

/* ---- One block ---- */

struct fetched {
    const char *bytes; /* adjacent numbers */
    char gathered[BLOCK_NITEMS * LONG_DOUBLE_NBYTES];
};

static const char *locate(const struct operand *operand, const struct array_shape *shape,
                          uint64_t nsteps)
{
    const char *item = operand->data;

    for (size_t axis = shape->rank; axis-- > 0;) {
        item += nsteps % shape->extents[axis] * operand->strides[axis];
        nsteps /= shape->extents[axis];
    }
    return item;
}

static void fetch(struct fetched *fetched, const struct operand *operand,
                  const struct array_shape *shape, uint64_t first, size_t nitems)
{
    size_t nbytes = operand->element->nbytes;
    size_t stride = operand->strides[shape->rank - 1];
    uint64_t line_nitems = shape->extents[shape->rank - 1];

    fetched->bytes = operand->is_adjacent ? operand->data + first * nbytes : fetched->gathered;
    for (size_t done = 0; !operand->is_adjacent && done < nitems;) {
        const char *line = locate(operand, shape, first + done);
        uint64_t nleft = line_nitems - (first + done) % line_nitems;
        for (uint64_t i = 0; i < nleft && done < nitems; i++)
            memcpy(fetched->gathered + done++ * nbytes, line + i * stride, nbytes);
    }
}

/* The number as a cursor gives it, which knows whether text spelled it as an integer. */
static sercat_node number_at(const sercat_node *node, const struct array_shape *shape, size_t axis,
                             uint64_t index)
{
    if (axis == shape->rank)
        return *node;
    uint64_t weight = shape_nitems(shape, axis + 1);
    struct cursor cursor = cursor_start_at(node, index / weight);
    cursor_next(&cursor);
    return number_at(cursor.item, shape, axis + 1, index % weight);
}

static void count_difference(const struct block_walk *walk, struct tally *tally, uint64_t nsteps,
                             struct distance distance)
{
    uint64_t index = index_after(walk, nsteps);

    if (!tally_wants(tally, walk->first_index + index, distance)) {
        tally->count++;
        return;
    }
    struct difference difference = {
        .index = walk->first_index + index,
        .distance = distance,
        .old_value = number_at(walk->old_side.node, &walk->item_shape, 0, index),
        .new_value = number_at(walk->new_side.node, &walk->item_shape, 0, index),
    };
    tally_add(tally, &difference);
}

static void compare_doubles(const struct block_walk *walk, struct tally *tally, uint64_t first,
                            const struct block *old_block, const struct block *new_block)
{
    const struct diff_rules *rules = walk->rules;
    struct block_change sums;
    struct distance distance;

    if (!rules->measures && block_is_close(old_block, new_block, rules->tolerance))
        return;
    bool is_measured = block_measure_change(old_block, new_block, rules->tolerance,
                                            tally->most_relative.distance.relative, &sums);
    if (is_measured) {
        uint64_t lowest_index = walk->first_index + (walk->is_row_major ? first : 0);
        change_merge(&tally->change,
                     &(struct change){sums.gap_squares, sums.old_squares, sums.max_absolute, 0});
        distance = (struct distance){sums.max_absolute, sums.may_reach_relative ? INFINITY : 0};
        if (sums.count == 0 || !tally_wants(tally, lowest_index, distance)) {
            tally->count += (uint64_t)sums.count;
            return;
        }
    }
    for (size_t i = 0; i < old_block->nitems; i++) {
        double old_value = old_block->values[i];
        double new_value = new_block->values[i];
        bool differs = distance_of_doubles(&rules->tolerance, old_value, new_value, &distance);
        if (differs)
            count_difference(walk, tally, first + i, distance);
        if (rules->measures && !is_measured)
            change_add(&tally->change, old_value, new_value, differs);
    }
}

static void compare_block(const struct block_walk *walk, struct tally *tally, uint64_t first,
                          size_t nitems)
{
    const sercat_element *old_element = walk->old_side.element;
    const sercat_element *new_element = walk->new_side.element;
    struct fetched old_side;
    struct fetched new_side;
    struct block old_block;
    struct block new_block;
    struct distance distance;

    fetch(&old_side, &walk->old_side, &walk->shape, first, nitems);
    fetch(&new_side, &walk->new_side, &walk->shape, first, nitems);
    if (!walk->rules->measures && old_element->type == new_element->type &&
        memcmp(old_side.bytes, new_side.bytes, nitems * old_element->nbytes) == 0)
        return;
    if (block_load(&old_block, old_element->type, old_side.bytes, nitems, old_element->nbytes) &&
        block_load(&new_block, new_element->type, new_side.bytes, nitems, new_element->nbytes)) {
        compare_doubles(walk, tally, first, &old_block, &new_block);
        return;
    }
    for (size_t i = 0; i < nitems; i++) {
        sercat_node old_value =
            element_load(old_element->type, old_side.bytes + i * old_element->nbytes);
        sercat_node new_value =
            element_load(new_element->type, new_side.bytes + i * new_element->nbytes);
        bool differs =
            distance_of_values(&walk->rules->tolerance, &old_value, &new_value, &distance);
        if (differs)
            count_difference(walk, tally, first + i, distance);
        if (walk->rules->measures)
            distance_add_change(&tally->change, &old_value, &new_value, differs);
    }
}

/* ---- All blocks ---- */

static void release_slice(const struct operand *operand, uint64_t first, uint64_t end)
{
    size_t nbytes = operand->element->nbytes;

    if (operand->is_adjacent)
        release(operand->input, operand->data + first * nbytes, (end - first) * nbytes);
}

/* The processor does not read ahead across pages. Unless this is inlined, gcc drops its calls. */
__attribute__((always_inline)) static inline void prefetch_block(const struct operand *operand,
                                                                 uint64_t first)
{
    size_t nbytes = operand->element->nbytes;

    for (size_t offset = 0; operand->is_adjacent && offset < BLOCK_NITEMS * nbytes;
         offset += CACHE_LINE_NBYTES)
        __builtin_prefetch(operand->data + first * nbytes + offset, 0, 2);
}

static void compare_slice(void *state, uint64_t first, uint64_t end)
{
    struct block_walk *walk = state;
    struct tally *tally = &walk->tallies[first / SLICE_NITEMS];

    for (uint64_t start = first; start < end; start += BLOCK_NITEMS) {
        if (walk->is_over)
            return;
        if (walk->rules->measures && end - start >= (uint64_t)2 * BLOCK_NITEMS) {
            prefetch_block(&walk->old_side, start + BLOCK_NITEMS);
            prefetch_block(&walk->new_side, start + BLOCK_NITEMS);
        }
        compare_block(walk, tally, start, MIN(end - start, BLOCK_NITEMS));
        if (walk->rules->stops_at_first && tally->count > 0)
            walk->is_over = true;
    }
    release_slice(&walk->old_side, first, end);
    release_slice(&walk->new_side, first, end);
}

void blocks_compare(const struct comparison *comparison, const struct diff_rules *rules,
                    const sercat_node *old_value, const sercat_node *new_value,
                    uint64_t first_index, struct tally *tally)
{
    struct block_walk walk = {.rules = rules, .first_index = first_index};

    plan_walk(&walk, comparison, old_value, new_value);
    uint64_t nitems = shape_nitems(&walk.shape, 0);
    size_t nslices = (size_t)((nitems - 1) / SLICE_NITEMS + 1);
    walk.tallies = memory_allocate(nslices, sizeof *walk.tallies);
    for (size_t i = 0; i < nslices; i++)
        walk.tallies[i] = (struct tally){.shape = tally->shape, .max_listed = tally->max_listed};
    /* Arrays that differ mostly do so from the start, and then no thread is needed. */
    if (rules->stops_at_first)
        compare_slice(&walk, 0, MIN(nitems, BLOCK_NITEMS));
    if (!walk.is_over)
        parallel_run(comparison->new_archive->context->settings.threads, nitems, SLICE_NITEMS,
                     compare_slice, &walk);
    for (size_t i = 0; i < nslices; i++) {
        tally_merge(tally, &walk.tallies[i]);
        tally_free(&walk.tallies[i]);
    }
    free(walk.tallies);
}
