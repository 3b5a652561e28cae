/* Writing the items of an array in row-major order. */
#include "io/output.h"
#include "tree/private.h"

/* *position is where the output stands, in items from the array's first. */
static struct output_lines lines_of_tile(const struct blocks *blocks, uint64_t *position)
{
    const sercat_block *tile = &blocks->block;
    size_t item_nbytes = blocks->array->element->nbytes;
    uint64_t line_nitems = array_count_adjacent(blocks->array, tile->region.shape);
    size_t nlines = tile->nitems / line_nitems;
    int64_t *moves = memory_allocate(nlines, sizeof *moves);

    for (size_t i = 0; i < nlines; i++) {
        uint64_t first = region_index(&tile->region, blocks->array, i * line_nitems);

        moves[i] = (int64_t)((first - *position) * item_nbytes);
        *position = first + line_nitems;
    }
    return (struct output_lines){tile->items, nlines, line_nitems * item_nbytes, moves};
}

bool sercat_write_array(sercat_context *context, const sercat_array *array, sercat_output *output)
{
    struct blocks blocks;
    const sercat_block *block = &blocks.block;
    uint64_t position = 0;
    void *lent = NULL; /* the buffer that is written while the other is filled */

    blocks_start(&blocks, context, array, NULL);
    bool is_tiled = output->move && blocks_take_tiles(&blocks);

    while (output->error_number == 0 && blocks_next(&blocks)) {
        struct output_lines lines =
            is_tiled ? lines_of_tile(&blocks, &position)
                     : (struct output_lines){block->items, 1, block->nbytes, NULL};

        if (block->items != blocks.buffer)
            output_write_lines(output, lines);
        else if (output_lend(output, lines))
            lent = blocks_swap_buffer(&blocks, lent);
    }
    output_free_when_written(output, lent);
    return blocks_end(&blocks);
}
