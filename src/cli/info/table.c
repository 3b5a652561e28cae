/* An outline for people to read. */
#include "base/memory.h"
#include "cli/info/info.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdlib.h>

#define INDENT 2
#define GAP 2
/* A longer cell pushes its own line out, instead of widening every line. */
#define MAX_ALIGNED_WIDTH 56

enum column {
    COLUMN_PATH,
    COLUMN_TYPE,
    COLUMN_SHAPE,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_MEAN,
    COLUMN_NONFINITE,
    COLUMN_COUNT
};

static const struct {
    const char *heading;
    enum colour colour;
} columns[COLUMN_COUNT] = {
    {"path", COLOUR_BLUE},      {"type", COLOUR_GREEN}, {"shape", COLOUR_RESET},
    {"min", COLOUR_RESET},      {"max", COLOUR_RESET},  {"mean", COLOUR_RESET},
    {"non-finite", COLOUR_RED},
};

struct line {
    const char *cells[COLUMN_COUNT]; /* NULL if empty */
    const char *remark;              /* follows the last cell that is not empty */
    enum colour remark_colour;
};

struct text_table {
    const struct settings *settings;
    sercat_output *output;
    size_t widths[COLUMN_COUNT]; /* 0 for a column that no line uses */
};

/* ---- Cells ---- */

static const char *shape_cell(sercat_context *context, const struct outline_row *row)
{
    struct buffer text = {0};

    for (size_t axis = 0; axis < row->rank; axis++) {
        const struct extent *extent = &row->shape[axis];
        buffer_printf(&text, "%s%" PRIu64, axis > 0 ? " x " : "", extent->min);
        if (extent->max != extent->min)
            buffer_printf(&text, "..%" PRIu64, extent->max);
    }
    return row->rank > 0 ? context_take(context, &text) : NULL;
}

static const char *number_cell(sercat_context *context, long double number, bool is_float)
{
    return is_float ? context_printf(context, "%.6Lg", number)
                    : context_printf(context, "%.0Lf", number);
}

static void fill_statistics(sercat_context *context, const struct statistics *numbers,
                            struct line *line)
{
    if (numbers->nfinite > 0) {
        line->cells[COLUMN_MIN] = number_cell(context, numbers->min, numbers->has_floats);
        line->cells[COLUMN_MAX] = number_cell(context, numbers->max, numbers->has_floats);
        line->cells[COLUMN_MEAN] = number_cell(context, statistics_mean(numbers), true);
    }
    if (numbers->nfinite > 0 || numbers->nnonfinite > 0)
        line->cells[COLUMN_NONFINITE] = context_printf(context, "%" PRIu64, numbers->nnonfinite);
}

static void append_value(struct buffer *text, const sercat_node *value)
{
    if (!node_is_container(value)) {
        node_describe(value, text);
        return;
    }
    for (struct cursor part = cursor_start(value); cursor_next(&part);) {
        buffer_append_string(text, part.index == 0 ? "[" : ", ");
        node_describe(part.item, text);
    }
    buffer_append_string(text, "]");
}

static void append_tensor(struct buffer *text, const struct outline_row *row)
{
    const struct descriptor *descriptor = &row->tensor->descriptor;
    const char *structure = descriptor_structure_name(descriptor);

    buffer_printf(text, "%s, ", descriptor->format.name);
    if (structure)
        buffer_printf(text, "%s, ", structure);
    buffer_printf(text, "%" PRIu64 " stored value%s, density %.3g%%", descriptor->nstored,
                  descriptor->nstored == 1 ? "" : "s", 100 * row->density);
}

static const char *remark_on(sercat_context *context, const struct outline_row *row)
{
    const struct place *values = row->values;
    struct buffer text = {0};

    if (row->tensor) {
        append_tensor(&text, row);
    } else if (row->node_name.bytes) {
        buffer_append_quoted(&text, row->node_name);
    } else if (row->value && node_kind(row->value) != SERCAT_NULL) {
        buffer_append_string(&text, "= ");
        append_value(&text, row->value);
    } else if (values->booleans.nfinite > 0) {
        buffer_printf(&text, "%.0Lf of %" PRIu64 " true", values->booleans.sum,
                      values->booleans.nfinite);
    } else if (values->first && node_kind(values->first) == SERCAT_STRING) {
        node_describe(values->first, &text);
        buffer_append_string(&text, values->nvalues > 1 ? ", ..." : "");
    }
    return text.nbytes > 0 ? context_take(context, &text) : NULL;
}

static struct line line_of(sercat_context *context, const struct outline_row *row)
{
    struct line line = {
        .cells = {row->path, row->type, shape_cell(context, row)},
        .remark = remark_on(context, row),
    };

    if (!row->value)
        fill_statistics(context, &row->values->numbers, &line);
    else if (row->values->numbers.nnonfinite > 0)
        line.remark_colour = COLOUR_RED;
    return line;
}

/* ---- Layout ---- */

static size_t width_of(const char *cell)
{
    size_t ncharacters = 0;

    for (; *cell; cell++)
        ncharacters += ((unsigned char)*cell & 0xC0) != 0x80;
    return ncharacters;
}

static void make_room_for(struct text_table *table, const struct line *line)
{
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        if (!line->cells[column])
            continue;
        size_t width = width_of(line->cells[column]);
        if (width > MAX_ALIGNED_WIDTH || width < width_of(columns[column].heading))
            width = width_of(columns[column].heading);
        if (width > table->widths[column])
            table->widths[column] = width;
    }
}

static void write_coloured(const struct text_table *table, enum colour colour, const char *text)
{
    if (colour == COLOUR_RESET)
        output_string(table->output, text);
    else
        output_printf(table->output, "%s%s%s", terminal_colour(table->settings, colour), text,
                      terminal_colour(table->settings, COLOUR_RESET));
}

/* Writes text at a position of the line, or as soon after it as there is room. */
static void write_at(const struct text_table *table, size_t position, enum colour colour,
                     const char *text, size_t *nwritten)
{
    size_t nspaces = position > *nwritten + GAP ? position - *nwritten : GAP;

    output_printf(table->output, "%*s", (int)nspaces, "");
    write_coloured(table, colour, text);
    *nwritten += nspaces + width_of(text);
}

static void write_line(const struct text_table *table, const struct line *line, bool is_heading)
{
    size_t nwritten = 0;
    size_t start = INDENT;
    size_t remark_start = 0;

    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        const char *cell = line->cells[column];
        size_t width = table->widths[column];
        if (cell && width > 0) {
            size_t spare = width > width_of(cell) ? width - width_of(cell) : 0;
            bool is_dim = is_heading || (column == COLUMN_NONFINITE && strcmp(cell, "0") == 0);
            write_at(table, start + (column >= COLUMN_MIN ? spare : 0),
                     is_dim ? COLOUR_DIM : columns[column].colour, cell, &nwritten);
        }
        start += width > 0 ? width + GAP : 0;
        if (cell || column == COLUMN_SHAPE)
            remark_start = start;
    }
    if (line->remark)
        write_at(table, remark_start, line->remark_colour, line->remark, &nwritten);
    output_byte(table->output, '\n');
}

void outline_write_table(const struct archive *archive, const struct outline_row *rows,
                         sercat_output *output)
{
    struct text_table table = {.settings = &archive->context->settings, .output = output};
    struct line heading = {0};
    struct line *lines = NULL;
    size_t nlines = 0;
    size_t capacity = 0;

    for (const struct outline_row *row = rows; row; row = row->next) {
        lines = memory_reserve(lines, &capacity, nlines + 1, sizeof *lines);
        lines[nlines] = line_of(archive->context, row);
        make_room_for(&table, &lines[nlines++]);
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        heading.cells[column] = columns[column].heading;

    write_line(&table, &heading, true);
    for (size_t i = 0; i < nlines; i++, rows = rows->next) {
        write_line(&table, &lines[i], false);
        if (rows->tensor)
            picture_write(rows->tensor, INDENT, output);
    }
    free(lines);
}
