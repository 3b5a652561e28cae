/* Dividing an array into blocks, and going through them. */
#include "tree/copy.h"
#include "tree/private.h"

#include <stdlib.h>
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

/* ---- The shape of a block ---- */

static bool has_bytes(const sercat_array *array)
{
    return array_nitems(array) > 0 && array->element->nbytes > 0;
}

static size_t line_nbytes(void)
{
    return MIN(LINE_NBYTES, thresholds.block_nbytes / 8);
}

static uint64_t count_items(const sercat_array *array, const uint64_t *shape)
{
    uint64_t nitems = 1;

    for (size_t axis = 0; axis < array->rank; axis++)
        nitems *= MIN(shape[axis], array->shape[axis]);
    return nitems;
}

/* Grows a shape of ones to nitems that lie closest together, unless the last axis has those. */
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

void array_find_stored_shape(const sercat_array *array, const sercat_element *wanted,
                             uint64_t *shape)
{
    const uint64_t *chunks = array_chunks(array);

    for (size_t axis = 0; axis < array->rank; axis++)
        shape[axis] = chunks ? MIN(chunks[axis], array->shape[axis]) : 1;
    if (has_bytes(array) && array_is_in_memory(array) && wanted->nbytes > 0)
        find_line_shape(array, MAX(2, line_nbytes() / wanted->nbytes), shape);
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

static void find_block_shape(const sercat_array *array, const uint64_t *chunks, uint64_t *shape)
{
    uint64_t max_nitems = array_block_nitems(array);
    sercat_region whole;

    region_of_array(array, &whole);
    find_least_shape(array, chunks, shape);
    uint64_t nitems = count_items(array, shape);
    uint64_t limit = MAX(MAX_GROWTH * max_nitems, nitems / MAX_NREADS);
    if (array_chunks(array))
        limit = MAX(limit, count_items(array, array_chunks(array)));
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

    find_block_shape(array, NULL, shape);
    return count_items(array, shape) / shape[0] == array_nitems(array) / array->shape[0] ? shape[0]
                                                                                         : 0;
}

/* ---- The iterator ---- */

void blocks_start(struct blocks *blocks, sercat_context *context, const sercat_array *array,
                  const uint64_t *chunks)
{
    blocks->context = context;
    blocks->array = array;
    blocks->block.items = NULL;
    blocks->buffer = NULL;
    blocks->is_left_in_place = false;
    blocks->has_started = false;
    blocks->has_failed = false;
    memset(blocks->shape, 0, sizeof blocks->shape);
    if (has_bytes(array))
        find_block_shape(array, chunks, blocks->shape);
}

void blocks_start_unordered(struct blocks *blocks, sercat_context *context,
                            const sercat_array *array)
{
    blocks_start(blocks, context, array, array_chunks(array));
}

/* Makes two iterators give the same regions: the larger of theirs. */
static void align(struct blocks *left, struct blocks *right)
{
    if (!has_bytes(left->array))
        return;
    bool is_left_larger =
        count_items(left->array, left->shape) > count_items(right->array, right->shape);
    memcpy((is_left_larger ? right : left)->shape, (is_left_larger ? left : right)->shape,
           left->array->rank * sizeof *left->shape);
}

void blocks_enlarge(struct blocks *blocks)
{
    const sercat_array *array = blocks->array;
    sercat_region whole;

    if (!has_bytes(array) || !array_is_adjacent(array))
        return;
    region_of_array(array, &whole);
    memset(blocks->shape, 0, sizeof blocks->shape);
    region_fit_shape(&whole, ENLARGEMENT * thresholds.block_nbytes / array->element->nbytes,
                     blocks->shape);
}

bool blocks_take_tiles(struct blocks *blocks)
{
    const sercat_array *array = blocks->array;
    uint64_t tile[SERCAT_MAX_RANK];
    sercat_region whole;

    if (!has_bytes(array))
        return false;
    array_find_stored_shape(array, array->element, tile);
    uint64_t nitems = count_items(array, tile);
    uint64_t nitems_at_once = 1;
    for (size_t axis = 0; axis < array->rank; axis++)
        nitems_at_once *= MIN(tile[axis], blocks->shape[axis]);
    region_of_array(array, &whole);
    region_fit_shape(&whole, MAX_GROWTH * array_block_nitems(array), tile);
    if (2 * nitems_at_once > nitems ||
        array_count_adjacent(array, tile) * array->element->nbytes < line_nbytes() / 4)
        return false;
    memcpy(blocks->shape, tile, array->rank * sizeof *tile);
    return true;
}

static bool follow_tiles(struct blocks *follower, struct blocks *leader)
{
    if (!array_is_adjacent(follower->array) || !blocks_take_tiles(leader))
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
    if (!follow_tiles(right, left) && !follow_tiles(left, right))
        align(left, right);
}

/* Releases the pages of a block that was borrowed. */
static void leave_block(struct blocks *blocks)
{
    if (blocks->block.items && blocks->block.items != blocks->buffer)
        input_pass(blocks->block.items, blocks->block.nbytes);
    blocks->block.items = NULL;
}

/* A new buffer gets room for nitems. */
static const void *borrow_region(sercat_context *context, const sercat_array *array,
                                 const sercat_region *region, uint64_t nitems, void **buffer)
{
    sercat_array part = *array;

    if (!array_pass_guard(context, array))
        return NULL;
    part.data = array_data_at_hand(array);
    part.shape = region->shape;
    if (part.data && array_is_contiguous(&part, SERCAT_ROW_MAJOR))
        return region_address(region, &part);
    if (!*buffer)
        *buffer = array_allocate(context, array, nitems);
    return *buffer && sercat_read_region(context, array, region, *buffer) ? *buffer : NULL;
}

const void *array_borrow_region(sercat_context *context, const sercat_array *array,
                                const sercat_region *region, void **buffer)
{
    return borrow_region(context, array, region, region_nitems(region), buffer);
}

static bool load_block(struct blocks *blocks)
{
    sercat_block *block = &blocks->block;

    block->nitems = (size_t)region_nitems(&block->region);
    block->nbytes = block->nitems * blocks->array->element->nbytes;
    if (!array_start_pass(blocks->context, blocks->array))
        return false;
    if (!blocks->is_left_in_place)
        block->items = borrow_region(blocks->context, blocks->array, &block->region,
                                     count_items(blocks->array, blocks->shape), &blocks->buffer);
    return blocks->is_left_in_place || block->items;
}

bool blocks_next(struct blocks *blocks)
{
    sercat_region whole;

    leave_block(blocks);
    if (!has_bytes(blocks->array))
        return false;
    region_of_array(blocks->array, &whole);
    if (!blocks->has_started)
        region_first_part(&whole, blocks->shape, &blocks->block.region);
    else if (!region_next_part(&whole, blocks->shape, &blocks->block.region))
        return false;
    blocks->has_started = true;
    blocks->has_failed = !load_block(blocks);
    return !blocks->has_failed;
}

const char *blocks_fetch(const struct blocks *blocks, size_t offset, size_t nbytes,
                         struct fetch_buffer *buffer)
{
    const sercat_array *array = blocks->array;
    const sercat_region *tile = &blocks->block.region;
    size_t item_nbytes = array->element->nbytes;
    size_t line_nbytes = array_count_adjacent(array, tile->shape) * item_nbytes;
    const char *data = array_data_at_hand(array);
    struct fetcher fetcher;

    if (!blocks->is_left_in_place)
        return input_fetch((const char *)blocks->block.items + offset, nbytes, buffer);
    if (!fetcher_find(data, array_nbytes(array), &fetcher) && line_nbytes == blocks->block.nbytes)
        return region_address(tile, &(sercat_array){.data = data, .strides = array->strides}) +
               offset;
    for (size_t ndone = 0, npart; ndone < nbytes; ndone += npart) {
        size_t skipped = (offset + ndone) % line_nbytes;
        uint64_t first = region_index(tile, array, (offset + ndone - skipped) / item_nbytes);

        npart = MIN(line_nbytes - skipped, nbytes - ndone);
        fetcher_copy(fetcher, data + first * item_nbytes + skipped, npart, buffer->bytes + ndone);
    }
    return buffer->bytes;
}

void *blocks_swap_buffer(struct blocks *blocks, void *other)
{
    void *buffer = blocks->buffer;

    blocks->block.items = NULL;
    blocks->buffer = other;
    return buffer;
}

bool blocks_end(struct blocks *blocks)
{
    leave_block(blocks);
    free(blocks->buffer);
    return !blocks->has_failed;
}

bool blocks_are_identical(const sercat_node *left, const sercat_node *right)
{
    const sercat_array *left_array = array_header(left);
    const sercat_array *right_array = array_header(right);
    struct blocks left_blocks;
    struct blocks right_blocks;
    bool is_same = true;

    if (!left_array || !right_array || left_array->rank == 0 ||
        !array_has_shape(right_array, left_array->rank, left_array->shape) ||
        !element_equals(left_array->element, right_array->element))
        return false;
    blocks_start(&left_blocks, NULL, left_array, NULL);
    blocks_start(&right_blocks, NULL, right_array, NULL);
    align(&left_blocks, &right_blocks);
    while (is_same && blocks_next(&left_blocks) && blocks_next(&right_blocks))
        is_same = memcmp(left_blocks.block.items, right_blocks.block.items,
                         left_blocks.block.nbytes) == 0;
    blocks_end(&left_blocks);
    blocks_end(&right_blocks);
    return is_same;
}

/* ---- For plugins ---- */

bool sercat_each_block(sercat_context *context, const sercat_array *array, const uint64_t *chunks,
                       bool (*visit)(const sercat_block *block, void *state), void *state)
{
    struct blocks blocks;
    bool ok = true;

    for (blocks_start(&blocks, context, array, chunks); ok && blocks_next(&blocks);)
        ok = visit(&blocks.block, state);
    return blocks_end(&blocks) && ok;
}
