/* Each character is a Braille pattern: two columns of four dots, which are about square. */
#include "cli/info/info.h"
#include "tensor/entries.h"

#define MAX_NDOTS 64
#define CELL_NROWS 4
#define CELL_NCOLUMNS 2
#define BRAILLE_BLANK 0x2800

struct picture {
    uint64_t scale; /* rows and columns of the matrix in one dot */
    size_t nlines;
    size_t width;
    uint8_t cells[MAX_NDOTS / CELL_NROWS][MAX_NDOTS / CELL_NCOLUMNS];
};

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return (dividend - 1) / divisor + 1;
}

static void mark(struct picture *picture, uint64_t row, uint64_t column)
{
    static const uint8_t dots[CELL_NROWS][CELL_NCOLUMNS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};

    row /= picture->scale;
    column /= picture->scale;
    picture->cells[row / CELL_NROWS][column / CELL_NCOLUMNS] |=
        dots[row % CELL_NROWS][column % CELL_NCOLUMNS];
}

static void mark_entries(struct picture *picture, const struct tensor *tensor)
{
    const struct entries stored = entries_as_stored(tensor);

    for (struct entry entry = entry_start(&stored, 0); entry_next(&entry);) {
        if (entry_is_zero(&entry))
            continue;
        mark(picture, entry.coordinates[0], entry.coordinates[1]);
        if (tensor->descriptor.symmetry != SYMMETRY_NONE)
            mark(picture, entry.coordinates[1], entry.coordinates[0]);
    }
}

static void write_border(const struct picture *picture, int indent, const char *left,
                         const char *right, sercat_output *output)
{
    output_printf(output, "%*s%s", indent, "", left);
    for (size_t i = 0; i < picture->width; i++)
        output_string(output, "─");
    output_printf(output, "%s\n", right);
}

static void write_line(const uint8_t *cells, size_t width, int indent, sercat_output *output)
{
    char character[4];

    output_printf(output, "%*s│", indent, "");
    for (size_t i = 0; i < width; i++)
        output_bytes(output, character, utf8_encode(BRAILLE_BLANK + cells[i], character));
    output_string(output, "│\n");
}

void picture_write(const struct tensor *tensor, size_t indent, sercat_output *output)
{
    const struct descriptor *descriptor = &tensor->descriptor;

    if (descriptor->rank != 2 || descriptor->nstored == 0 || format_ends_dense(&descriptor->format))
        return;
    uint64_t nrows = descriptor->shape[0];
    uint64_t ncolumns = descriptor->shape[1];
    struct picture picture = {.scale = divide_up(nrows > ncolumns ? nrows : ncolumns, MAX_NDOTS)};
    picture.nlines = (size_t)divide_up(nrows, picture.scale * CELL_NROWS);
    picture.width = (size_t)divide_up(ncolumns, picture.scale * CELL_NCOLUMNS);
    mark_entries(&picture, tensor);
    write_border(&picture, (int)indent, "┌", "┐", output);
    for (size_t line = 0; line < picture.nlines; line++)
        write_line(picture.cells[line], picture.width, (int)indent, output);
    write_border(&picture, (int)indent, "└", "┘", output);
}
