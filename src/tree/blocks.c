/* Going through the blocks of an array. */
#include "tree/private.h"

#include <stdlib.h>
#include <sys/param.h>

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
    if (array_has_bytes(array))
        array_find_block_shape(array, chunks, blocks->shape);
}

void blocks_start_unordered(struct blocks *blocks, sercat_context *context,
                            const sercat_array *array)
{
    blocks_start(blocks, context, array, array_chunks(array));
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
        block->items =
            borrow_region(blocks->context, blocks->array, &block->region,
                          array_count_items(blocks->array, blocks->shape), &blocks->buffer);
    return blocks->is_left_in_place || block->items;
}

bool blocks_next(struct blocks *blocks)
{
    sercat_region whole;

    leave_block(blocks);
    if (!array_has_bytes(blocks->array))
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
    if (!blocks->is_left_in_place)
        return (const char *)blocks->block.items + offset;
    const sercat_array *array = blocks->array;
    const char *data = array_data_at_hand(array);
    size_t item_nbytes = array->element->nbytes;
    size_t line_nbytes = array_count_adjacent(array, blocks->block.region.shape) * item_nbytes;
    struct fetcher fetcher;
    bool can_fetch = fetcher_find(data, array_nbytes(array), &fetcher);

    for (size_t ndone = 0, npart; ndone < nbytes; ndone += npart) {
        size_t skipped = (offset + ndone) % line_nbytes;
        uint64_t first = (offset + ndone - skipped) / item_nbytes;
        const char *from =
            data + region_index(&blocks->block.region, array, first) * item_nbytes + skipped;

        npart = MIN(line_nbytes - skipped, nbytes - ndone);
        if (npart == nbytes && !can_fetch)
            return from;
        fetcher_copy(fetcher, from, npart, buffer->bytes + ndone);
    }
    return buffer->bytes;
}

bool blocks_end(struct blocks *blocks)
{
    leave_block(blocks);
    free(blocks->buffer);
    return !blocks->has_failed;
}

static bool have_equal_bytes(const struct blocks *left, const struct blocks *right)
{
    struct fetch_buffer buffers[2];
    bool is_same = true;

    for (size_t offset = 0; is_same && offset < left->block.nbytes; offset += sizeof *buffers) {
        size_t nbytes = MIN(left->block.nbytes - offset, sizeof *buffers);
        const char *left_bytes = blocks_fetch(left, offset, nbytes, &buffers[0]);
        const char *right_bytes = blocks_fetch(right, offset, nbytes, &buffers[1]);

        is_same = memcmp(left_bytes, right_bytes, nbytes) == 0;
        input_pass(left_bytes, nbytes);
        input_pass(right_bytes, nbytes);
    }
    return is_same;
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
    blocks_pair(&left_blocks, &right_blocks);
    while (is_same && blocks_next(&left_blocks) && blocks_next(&right_blocks))
        is_same = have_equal_bytes(&left_blocks, &right_blocks);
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
