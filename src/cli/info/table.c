/* An outline for people to read. */
#include "base/memory.h"
#include "cli/info/info.h"

#include <inttypes.h>
#include <stdlib.h>

#define INDENT 2

enum column {
    COLUMN_PATH,
    COLUMN_TYPE,
    COLUMN_SHAPE,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_MEAN,
    COLUMN_DEVIATION,
    COLUMN_NORM,
    COLUMN_NONFINITE,
    COLUMN_HISTOGRAM
};

static const struct table_column columns[] = {
    {"path", COLOUR_BLUE, false},
    {"type", COLOUR_GREEN, false},
    {"shape", COLOUR_RESET, false},
    {"min", COLOUR_RESET, true},
    {"max", COLOUR_RESET, true},
    {"mean", COLOUR_RESET, true},
    {"std", COLOUR_RESET, true},
    {"norm", COLOUR_RESET, true},
    {"non-finite", COLOUR_RED, true},
    {"histogram", COLOUR_YELLOW, false},
    {0},
};

/* A list has the type of its items, also where each of them has lines of its own. */
static const char *type_cell(const struct outline_row *row)
{
    const struct place *item = row->values->children;

    if (!item || item->step != PLACE_INDEX)
        return row->type;
    while (item && item->types == 0 && item->kinds == 1U << SERCAT_RECORD)
        item = item->next;
    return item ? row->type : "record";
}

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
                            struct table_line *line)
{
    if (numbers->nfinite > 0) {
        line->cells[COLUMN_MIN] = number_cell(context, numbers->min, numbers->has_floats);
        line->cells[COLUMN_MAX] = number_cell(context, numbers->max, numbers->has_floats);
        line->cells[COLUMN_MEAN] = number_cell(context, statistics_mean(numbers), true);
        line->cells[COLUMN_DEVIATION] =
            context_printf(context, "%.4Lg", statistics_deviation(numbers));
        line->cells[COLUMN_NORM] = context_printf(context, "%.4Lg", statistics_norm(numbers));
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

static struct table_line line_of(sercat_context *context, const struct outline_row *row)
{
    struct table_line line = {
        .cells = {row->path, type_cell(row), shape_cell(context, row)},
        .remark = remark_on(context, row),
    };

    if (row->nmerged > 0)
        line.cells[COLUMN_PATH] =
            context_printf(context, "%s (%" PRIu64 ")", row->path, row->nmerged + 1);
    if (!row->value && row->values->histogram)
        line.cells[COLUMN_HISTOGRAM] = histogram_draw(context, row->values->histogram);
    if (!row->value)
        fill_statistics(context, &row->values->numbers, &line);
    else if (row->values->numbers.nnonfinite > 0)
        line.remark_colour = COLOUR_RED;
    return line;
}

void outline_write_table(const struct archive *archive, const struct outline_row *rows,
                         sercat_output *output)
{
    struct text_table table = {&archive->context->settings, output, columns, INDENT, {0}};
    struct table_line *lines = NULL;
    size_t nlines = 0;
    size_t capacity = 0;

    for (const struct outline_row *row = rows; row; row = row->next) {
        lines = memory_reserve(lines, &capacity, nlines + 1, sizeof *lines);
        lines[nlines] = line_of(archive->context, row);
        table_make_room(&table, &lines[nlines++]);
    }
    table_write_heading(&table);
    for (size_t i = 0; i < nlines; i++, rows = rows->next) {
        table_write_line(&table, &lines[i]);
        if (rows->tensor)
            picture_write(rows->tensor, INDENT, output);
    }
    free(lines);
}
