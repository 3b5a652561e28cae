/*
 * The numbers are taken a block at a time, in the order in which the old array lies in memory. A
 * block is passed over if its bytes are equal, or else if one quick loop finds it within tolerance.
 * Only what is left is looked at number by number.
 */
#include "base/memory.h"
#include "diff/comparison.h"
#include "parallel/parallel.h"

#include <float.h>
#include <stdlib.h>

#define BLOCK_NITEMS 512
/* Pages are released after each stretch, and a thread is given at least one. */
#define STRETCH_NITEMS ((uint64_t)1 << 19)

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
};

/* One thread's share. */
struct slice {
    const struct block_walk *walk;
    uint64_t first;
    uint64_t end;
    struct tally tally;
};

static void release(const sercat_input *input, const char *start, size_t nbytes)
{
    if (input)
        input_release(input, start, start + nbytes);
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
    size_t stretch_nbytes = STRETCH_NITEMS * sizeof(double);
    for (size_t offset = 0; offset < end; offset += stretch_nbytes) {
        const char *old_bytes = (const char *)old_array->data + offset;
        const char *new_bytes = (const char *)new_array->data + offset;
        if (end - offset < stretch_nbytes)
            return memcmp(old_bytes, new_bytes, end - offset) == 0;
        if (memcmp(old_bytes, new_bytes, stretch_nbytes) != 0)
            return false;
        release(comparison->old_archive->input, old_bytes, stretch_nbytes);
        release(comparison->new_archive->input, new_bytes, stretch_nbytes);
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
    walk->rules = comparison->rules;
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

struct block {
    const char *bytes; /* adjacent numbers */
    char gathered[BLOCK_NITEMS * LONG_DOUBLE_NBYTES];
    double values[BLOCK_NITEMS];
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

static void fetch(struct block *block, const struct operand *operand,
                  const struct array_shape *shape, uint64_t first, size_t nitems)
{
    size_t nbytes = operand->element->nbytes;
    size_t stride = operand->strides[shape->rank - 1];
    uint64_t line_nitems = shape->extents[shape->rank - 1];

    block->bytes = operand->is_adjacent ? operand->data + first * nbytes : block->gathered;
    for (size_t done = 0; !operand->is_adjacent && done < nitems;) {
        const char *line = locate(operand, shape, first + done);
        uint64_t nleft = line_nitems - (first + done) % line_nitems;
        for (uint64_t i = 0; i < nleft && done < nitems; i++)
            memcpy(block->gathered + done++ * nbytes, line + i * stride, nbytes);
    }
}

/* False unless doubles hold the numbers exactly. */
static bool widen_integers(struct block *block, const sercat_element *element, size_t nitems)
{
    for (size_t i = 0; i < nitems; i++) {
        sercat_node number = element_load(element->type, block->bytes + i * element->nbytes);
        if (node_magnitude(&number) > NUMBER_MAX_SAFE_INTEGER)
            return false;
        block->values[i] = node_as_double(&number);
    }
    return true;
}

/* Fills in a block's values, with zeros after the last. False if they are not all doubles. */
static bool widen(struct block *block, const sercat_element *element, size_t nitems)
{
    memset(block->values + nitems, 0, (BLOCK_NITEMS - nitems) * sizeof(double));
    if (!element_is_float(element->type) || element->type == SERCAT_TYPE_LONGDOUBLE)
        return element_is_integer(element->type) && widen_integers(block, element, nitems);
    element_load_doubles(element->type, block->bytes, nitems, element->nbytes, block->values);
    return true;
}

/* It has no branch and a fixed length, so that compilers vectorise it. */
static bool are_surely_close(const double *old_values, const double *new_values,
                             struct tolerance tolerance)
{
    uint64_t doubts = 0;

    for (size_t i = 0; i < BLOCK_NITEMS; i++) {
        double gap = fabs(old_values[i] - new_values[i]);
        double margin = tolerance.absolute + tolerance.relative * fabs(new_values[i]) - gap;
        uint64_t bits;
        memcpy(&bits, &margin, sizeof bits);
        /* The top bit: of a negative margin, or carried out of an exponent that is all ones. */
        doubts |= bits | (bits + (UINT64_C(1) << (DBL_MANT_DIG - 1)));
    }
    return doubts >> 63 == 0;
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

static void count_difference(struct slice *slice, uint64_t nsteps, struct distance distance)
{
    const struct block_walk *walk = slice->walk;
    uint64_t index = index_after(walk, nsteps);

    if (!tally_wants(&slice->tally, walk->first_index + index, distance)) {
        slice->tally.count++;
        return;
    }
    struct difference difference = {
        .index = walk->first_index + index,
        .distance = distance,
        .old_value = number_at(walk->old_side.node, &walk->item_shape, 0, index),
        .new_value = number_at(walk->new_side.node, &walk->item_shape, 0, index),
    };
    tally_add(&slice->tally, &difference);
}

static void compare_block(struct slice *slice, uint64_t first, size_t nitems)
{
    const struct block_walk *walk = slice->walk;
    const struct tolerance *tolerance = &walk->rules->tolerance;
    const sercat_element *old_element = walk->old_side.element;
    const sercat_element *new_element = walk->new_side.element;
    struct block old_block;
    struct block new_block;
    struct distance distance;

    fetch(&old_block, &walk->old_side, &walk->shape, first, nitems);
    fetch(&new_block, &walk->new_side, &walk->shape, first, nitems);
    if (old_element->type == new_element->type &&
        memcmp(old_block.bytes, new_block.bytes, nitems * old_element->nbytes) == 0)
        return;
    if (widen(&old_block, old_element, nitems) && widen(&new_block, new_element, nitems)) {
        if (are_surely_close(old_block.values, new_block.values, *tolerance))
            return;
        for (size_t i = 0; i < nitems; i++) {
            if (distance_of_doubles(tolerance, old_block.values[i], new_block.values[i], &distance))
                count_difference(slice, first + i, distance);
        }
        return;
    }
    for (size_t i = 0; i < nitems; i++) {
        sercat_node old_value =
            element_load(old_element->type, old_block.bytes + i * old_element->nbytes);
        sercat_node new_value =
            element_load(new_element->type, new_block.bytes + i * new_element->nbytes);
        if (distance_of_values(tolerance, &old_value, &new_value, &distance))
            count_difference(slice, first + i, distance);
    }
}

/* ---- All blocks ---- */

static void release_stretch(const struct operand *operand, uint64_t end)
{
    size_t nbytes = operand->element->nbytes;

    if (operand->is_adjacent)
        release(operand->input, operand->data + (end - STRETCH_NITEMS) * nbytes,
                STRETCH_NITEMS * nbytes);
}

static void compare_slice(struct slice *slice)
{
    const struct block_walk *walk = slice->walk;

    for (uint64_t first = slice->first; first < slice->end;) {
        size_t nitems = slice->end - first < BLOCK_NITEMS ? slice->end - first : BLOCK_NITEMS;
        compare_block(slice, first, nitems);
        if (walk->rules->stops_at_first && slice->tally.count > 0)
            return;
        first += nitems;
        if ((first - slice->first) % STRETCH_NITEMS == 0) {
            release_stretch(&walk->old_side, first);
            release_stretch(&walk->new_side, first);
        }
    }
}

static void compare_slices(void *state, uint64_t first, uint64_t end)
{
    struct slice *slices = state;

    for (uint64_t i = first; i < end; i++)
        compare_slice(&slices[i]);
}

void blocks_compare(const struct comparison *comparison, const sercat_node *old_value,
                    const sercat_node *new_value, uint64_t first_index, struct tally *tally)
{
    struct block_walk walk;

    plan_walk(&walk, comparison, old_value, new_value);
    walk.first_index = first_index;
    uint64_t nitems = shape_nitems(&walk.shape, 0);
    size_t nslices = comparison->new_archive->context->settings.threads;
    if (nslices > nitems / STRETCH_NITEMS)
        nslices = nitems < STRETCH_NITEMS ? 1 : (size_t)(nitems / STRETCH_NITEMS);
    struct slice *slices = memory_allocate(nslices, sizeof *slices);
    for (size_t i = 0; i < nslices; i++) {
        slices[i].walk = &walk;
        slices[i].first = nitems / nslices * i;
        slices[i].end = i + 1 < nslices ? nitems / nslices * (i + 1) : nitems;
        slices[i].tally = (struct tally){.shape = tally->shape, .max_listed = tally->max_listed};
    }
    parallel_run((unsigned)nslices, nslices, 1, compare_slices, slices);
    for (size_t i = 0; i < nslices; i++) {
        tally_merge(tally, &slices[i].tally);
        tally_free(&slices[i].tally);
    }
    free(slices);
}
