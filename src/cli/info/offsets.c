/* info --offsets: the ranges that an encoding lists, as a table or as JSON. */
#include "cli/info/info.h"

#include <inttypes.h>
#include <sys/param.h>

#define MIN_OFFSET_WIDTH 5
#define TYPE_WIDTH 14
#define PATH_WIDTH 36

struct range_table {
    const struct settings *settings;
    sercat_output *output;
    int offset_width;
};

static void write_line(const sercat_range *range, void *state)
{
    const struct range_table *table = state;
    const char *reset = terminal_colour(table->settings, COLOUR_RESET);
    bool is_data = !range->role;
    struct buffer value = {0};

    if (!is_data)
        buffer_printf(&value, "%s: ", range->role);
    if (range->value)
        node_describe(range->value, &value);
    output_printf(table->output, "%*" PRIu64 "  %*" PRIu64 "  %s%-*s%s  %s%-*s%s",
                  table->offset_width, range->start, table->offset_width, range->end,
                  terminal_colour(table->settings, COLOUR_GREEN), TYPE_WIDTH, range->type, reset,
                  terminal_colour(table->settings, is_data ? COLOUR_BLUE : COLOUR_DIM),
                  value.nbytes > 0 ? PATH_WIDTH : 0, range->path, is_data ? reset : "");
    output_printf(table->output, "%s%s%s\n", value.nbytes > 0 ? "  " : "", buffer_string(&value),
                  is_data ? "" : reset);
    buffer_free(&value);
}

static void write_json(const sercat_range *range, void *report)
{
    report_begin_record(report, NULL);
    report_count(report, "start", range->start);
    report_count(report, "end", range->end);
    report_string(report, "path", range->path);
    report_string(report, "type", range->type);
    if (range->role)
        report_string(report, "role", range->role);
    if (range->value)
        report_value(report, "value", *range->value);
    report_end(report);
}

static void visit_ranges(const struct archive *archive,
                         void (*visit)(const sercat_range *range, void *state), void *state)
{
    const sercat_node *stored =
        archive->stored ? archive->stored : archive->outcome.reading.partial;

    archive->encoding->operations->offsets(archive->context, archive->input,
                                           &archive->outcome.reading, stored, visit, state);
}

void offsets_write_json(const struct archive *archive, sercat_output *output)
{
    struct report report = {.output = output};

    info_begin_report(&report, archive);
    report_begin_list(&report, "offsets");
    visit_ranges(archive, write_json, &report);
    report_end(&report);
    report_end(&report);
}

void offsets_write_table(const struct archive *archive, sercat_output *output)
{
    const struct settings *settings = &archive->context->settings;
    char digits[NUMBER_MAX_NBYTES];
    int ndigits = (int)(number_format_unsigned(digits, archive->input->content.nbytes) - digits);
    struct range_table table = {settings, output, MAX(ndigits, MIN_OFFSET_WIDTH)};

    output_printf(output, "%s%*s  %*s  %-*s  %-*s  value%s\n",
                  terminal_colour(settings, COLOUR_DIM), table.offset_width, "start",
                  table.offset_width, "end", TYPE_WIDTH, "type", PATH_WIDTH, "path",
                  terminal_colour(settings, COLOUR_RESET));
    visit_ranges(archive, write_line, &table);
}
