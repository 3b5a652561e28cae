/* Choosing the shape of the blocks of an array, so that it is read quickly and in little memory. */
#include "tree/copy.h"
#include "tree/private.h"

#include <sys/param.h>

/*
 * If the order that is wanted cuts across the way an array is stored, each block reads more than it
 * uses. A block then grows to this many times the usual size, and beyond that only as far as it
 * must so that nothing is read more than MAX_NREADS times.
 */
#define MAX_GROWTH 4
#define MAX_NREADS 12
/* Of blocks_enlarge(). */
#define ENLARGEMENT 64
/*
 * Each line that a tile reads or writes costs a system call. Lines of this size are read, which
 * leaves room for longer ones to be written, as only one thread can do that.
 */
#define LINE_NBYTES ((size_t)3 << 10)

static uint64_t count_line_items(const sercat_element *element)
{
    return MAX(2, MIN(LINE_NBYTES, thresholds.block_nbytes / 8) / MAX(1, element->nbytes));
}

uint64_t array_count_items(const sercat_array *array, const uint64_t *shape)
{
    uint64_t nitems = 1;

    for (size_t axis = 0; axis < array->rank; axis++)
        nitems *= MIN(shape[axis], array->shape[axis]);
    return nitems;
}

/*
 * Grows a shape of ones to about nitems that lie closest together in memory. It stops at the last
 * axis, since any block is long in that one.
 */
static void find_line_shape(const sercat_array *array, uint64_t nitems, uint64_t *shape)
{
    size_t order[SERCAT_MAX_RANK];
    sercat_region whole;
    struct copy copy;

    region_of_array(array, &whole);
    copy_init(&copy, array->element->nbytes, &whole, array->strides);
    copy_sort_axes(&copy, order);
    for (size_t i = 0; i < array->rank; i++) {
        size_t axis = order[i];

        if (array->shape[axis] == 1 || array->strides[axis] == 0)
            continue;
        if (copy.axes[axis].to_stride == copy.item_nbytes)
            break;
        shape[axis] = array->shape[axis] < nitems + nitems / 2 ? array->shape[axis] : nitems;
        nitems = howmany(nitems, shape[axis]);
    }
}

static void find_stored_shape(const sercat_array *array, uint64_t line_nitems, uint64_t *shape)
{
    const uint64_t *chunks = array_chunks(array);

    for (size_t axis = 0; axis < array->rank; axis++)
        shape[axis] = chunks ? MIN(chunks[axis], array->shape[axis]) : 1;
    if (array_has_bytes(array) && array_is_in_memory(array))
        find_line_shape(array, line_nitems, shape);
}

void array_find_stored_shape(const sercat_array *array, const sercat_element *wanted,
                             uint64_t *shape)
{
    find_stored_shape(array, count_line_items(wanted), shape);
}

uint64_t array_count_adjacent(const sercat_array *array, const uint64_t *shape)
{
    uint64_t nitems = 1;

    for (size_t axis = array->rank; axis-- > 0;) {
        nitems *= shape[axis];
        if (shape[axis] < array->shape[axis])
            break;
    }
    return nitems;
}

/* The least block that suits the caller, and divides nothing that is stored together. */
static void find_least_shape(const sercat_array *array, const uint64_t *chunks, uint64_t *shape)
{
    bool spans_the_rest = false;

    array_find_stored_shape(array, array->element, shape);
    for (size_t axis = 0; axis < array->rank; axis++) {
        if (chunks)
            shape[axis] = ((shape[axis] - 1) / chunks[axis] + 1) * chunks[axis];
        else if (spans_the_rest)
            shape[axis] = array->shape[axis];
        spans_the_rest |= shape[axis] > 1;
    }
}

void array_find_block_shape(const sercat_array *array, const uint64_t *chunks, uint64_t *shape)
{
    uint64_t max_nitems = array_block_nitems(array);
    sercat_region whole;

    region_of_array(array, &whole);
    find_least_shape(array, chunks, shape);
    uint64_t nitems = array_count_items(array, shape);
    uint64_t limit = MAX(MAX_GROWTH * max_nitems, nitems / MAX_NREADS);
    if (array_chunks(array))
        limit = MAX(limit, array_count_items(array, array_chunks(array)));
    if (nitems > limit) {
        max_nitems = limit;
        for (size_t axis = 0; axis < array->rank; axis++)
            shape[axis] = chunks ? chunks[axis] : 1;
    }
    region_fit_shape(&whole, max_nitems, shape);
}

uint64_t array_block_nrows(const sercat_array *array)
{
    uint64_t shape[SERCAT_MAX_RANK] = {0};

    array_find_block_shape(array, NULL, shape);
    return array_count_items(array, shape) / shape[0] == array_nitems(array) / array->shape[0]
               ? shape[0]
               : 0;
}

/* ---- Other shapes for an iterator that has not moved ---- */

/* Makes two iterators give the same regions: the larger of theirs. */
static void align(struct blocks *left, struct blocks *right)
{
    if (!array_has_bytes(left->array))
        return;
    bool is_left_larger =
        array_count_items(left->array, left->shape) > array_count_items(right->array, right->shape);
    memcpy((is_left_larger ? right : left)->shape, (is_left_larger ? left : right)->shape,
           left->array->rank * sizeof *left->shape);
}

void blocks_enlarge(struct blocks *blocks)
{
    const sercat_array *array = blocks->array;
    sercat_region whole;

    if (!array_has_bytes(array) || !array_is_adjacent(array))
        return;
    region_of_array(array, &whole);
    memset(blocks->shape, 0, sizeof blocks->shape);
    region_fit_shape(&whole, ENLARGEMENT * thresholds.block_nbytes / array->element->nbytes,
                     blocks->shape);
}

static bool take_tiles(struct blocks *blocks, uint64_t line_nitems)
{
    const sercat_array *array = blocks->array;
    uint64_t tile[SERCAT_MAX_RANK];
    sercat_region whole;

    if (!array_has_bytes(array))
        return false;
    find_stored_shape(array, line_nitems, tile);
    uint64_t nitems = array_count_items(array, tile);
    uint64_t nitems_at_once = 1;
    for (size_t axis = 0; axis < array->rank; axis++)
        nitems_at_once *= MIN(tile[axis], blocks->shape[axis]);
    region_of_array(array, &whole);
    region_fit_shape(&whole, MAX_GROWTH * array_block_nitems(array), tile);
    if (2 * nitems_at_once > nitems || array_count_adjacent(array, tile) < line_nitems / 4)
        return false;
    memcpy(blocks->shape, tile, array->rank * sizeof *tile);
    return true;
}

bool blocks_take_tiles(struct blocks *blocks)
{
    return take_tiles(blocks, count_line_items(blocks->array->element));
}

/* Both sides are only read, so these tiles are nearer to squares than those for writing. */
static bool follow_tiles(struct blocks *follower, struct blocks *leader)
{
    if (!follower->is_left_in_place ||
        !take_tiles(leader, 2 * count_line_items(leader->array->element)))
        return false;
    memcpy(follower->shape, leader->shape, leader->array->rank * sizeof *leader->shape);
    return true;
}

void blocks_pair(struct blocks *left, struct blocks *right)
{
    left->is_left_in_place = array_is_adjacent(left->array);
    right->is_left_in_place = array_is_adjacent(right->array);
    if (left->is_left_in_place && right->is_left_in_place)
        blocks_enlarge(left);
    else if (follow_tiles(right, left) || follow_tiles(left, right))
        return;
    align(left, right);
}
