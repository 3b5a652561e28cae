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

static void write_block(struct blocks *blocks, struct output_lines lines, sercat_output *output)
{
    size_t capacity =
        array_count_items(blocks->array, blocks->shape) * blocks->array->element->nbytes;

    if (blocks->block.items != blocks->buffer) {
        output_write_lines(output, lines);
        return;
    }
    blocks->buffer = output_give(output, lines, capacity);
    blocks->block.items = NULL;
}

bool sercat_write_array(sercat_context *context, const sercat_array *array, sercat_output *output)
{
    struct blocks blocks;
    uint64_t position = 0;

    blocks_start(&blocks, context, array, NULL);
    bool is_tiled = output->move && blocks_take_tiles(&blocks);

    while (output->error_number == 0 && blocks_next(&blocks)) {
        struct output_lines whole = {blocks.block.items, 1, blocks.block.nbytes, NULL};

        write_block(&blocks, is_tiled ? lines_of_tile(&blocks, &position) : whole, output);
    }
    return blocks_end(&blocks);
}
