/* Writing the items of an array in row-major order. */
#include "io/output.h"
#include "tree/private.h"

/* *position is where the output stands, in items from the array's first. */
static void write_tile(const struct blocks *blocks, sercat_output *output, uint64_t *position)
{
    const sercat_region *tile = &blocks->block.region;
    size_t item_nbytes = blocks->array->element->nbytes;
    uint64_t nitems = array_count_adjacent(blocks->array, tile->shape);
    const char *items = blocks->block.items;
    uint64_t shape[SERCAT_MAX_RANK] = {0};
    sercat_region stretch;

    region_fit_shape(tile, nitems, shape);
    region_first_part(tile, shape, &stretch);
    do {
        uint64_t first = region_index(&stretch, blocks->array, 0);

        output_move(output, (int64_t)((first - *position) * item_nbytes));
        sercat_write(output, items, nitems * item_nbytes);
        items += nitems * item_nbytes;
        *position = first + nitems;
    } while (region_next_part(tile, shape, &stretch));
}

/* Another thread may write the block while the next one is made. */
static void give_block(struct blocks *blocks, sercat_output *output)
{
    output_give(output, blocks->buffer, blocks->block.nbytes);
    blocks->block.items = blocks->buffer = NULL;
}

bool sercat_write_array(sercat_context *context, const sercat_array *array, sercat_output *output)
{
    struct blocks blocks;
    uint64_t position = 0;

    blocks_start(&blocks, context, array, NULL);
    bool is_tiled = output->move && blocks_take_tiles(&blocks);
    /* Giving a block away keeps two in memory, which is too much for those that have grown. */
    bool may_give = !blocks_have_grown(&blocks);

    while (output->error_number == 0 && blocks_next(&blocks)) {
        if (is_tiled)
            write_tile(&blocks, output, &position);
        else if (may_give && blocks.block.items == blocks.buffer)
            give_block(&blocks, output);
        else
            sercat_write(output, blocks.block.items, blocks.block.nbytes);
    }
    return blocks_end(&blocks);
}
