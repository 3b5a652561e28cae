#include "cli/report/report.h"

#include <sys/param.h>

#define GAP 2
/* A wider cell ends its line, and the rest goes on the next, instead of widening every line. */
#define MAX_COLUMN_WIDTH 88

static size_t width_of(const char *cell)
{
    size_t ncharacters = 0;

    for (; *cell; cell++)
        ncharacters += ((unsigned char)*cell & 0xC0) != 0x80;
    return ncharacters;
}

void table_make_room(struct text_table *table, const struct table_line *line)
{
    for (size_t i = 0; table->columns[i].heading; i++) {
        if (!line->cells[i])
            continue;
        size_t width = width_of(line->cells[i]);
        table->widths[i] = MAX(table->widths[i], width_of(table->columns[i].heading));
        if (width <= MAX_COLUMN_WIDTH)
            table->widths[i] = MAX(table->widths[i], width);
    }
}

/* Writes text at a position of the line, or of a new one if this one has gone past it. */
static void write_at(const struct text_table *table, size_t position, enum colour colour,
                     const char *text, size_t *nwritten)
{
    if (*nwritten > 0 && *nwritten + GAP > position) {
        output_byte(table->output, '\n');
        *nwritten = 0;
    }
    output_printf(table->output, "%*s", (int)(position - *nwritten), "");
    if (colour == COLOUR_RESET)
        output_string(table->output, text);
    else
        output_printf(table->output, "%s%s%s", terminal_colour(table->settings, colour), text,
                      terminal_colour(table->settings, COLOUR_RESET));
    *nwritten = position + width_of(text);
}

static void write_cells(const struct text_table *table, const struct table_line *line,
                        bool is_heading)
{
    size_t nwritten = 0;
    size_t start = table->indent;
    size_t remark_start = 0;
    bool has_seen_number = false;

    for (size_t i = 0; table->columns[i].heading; i++) {
        const struct table_column *column = &table->columns[i];
        const char *cell = line->cells[i];
        size_t width = table->widths[i];
        if (cell && *cell && width > 0) {
            size_t spare = column->is_number ? width - MIN(width, width_of(cell)) : 0;
            bool is_dim = is_heading || (column->colour != COLOUR_RESET && strcmp(cell, "0") == 0);
            write_at(table, start + spare, is_dim ? COLOUR_DIM : column->colour, cell, &nwritten);
        }
        start += width > 0 ? width + GAP : 0;
        has_seen_number |= column->is_number;
        if (cell || !has_seen_number)
            remark_start = start;
    }
    if (line->remark)
        write_at(table, remark_start, line->remark_colour, line->remark, &nwritten);
    output_byte(table->output, '\n');
}

void table_write_heading(const struct text_table *table)
{
    struct table_line line = {0};

    for (size_t i = 0; table->columns[i].heading; i++)
        line.cells[i] = table->columns[i].heading;
    write_cells(table, &line, true);
}

void table_write_line(const struct text_table *table, const struct table_line *line)
{
    write_cells(table, line, false);
}
