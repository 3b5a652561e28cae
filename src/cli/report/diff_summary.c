/*
 * diff --summary: a line for each finding, sorted.
 *
 *       path     differ  of  max change   norm  relative  non-finite
 *     ~ .bias         8   8      0.0013  0.003     0.001           0  ▏
 *     ~ .weight      64  64        4.51   15.2         2           0  ████████████████
 *     ~ .epoch   3 -> 4
 *       total        72  72        4.51   15.2      1.87           0
 *     3 differences: 3 changed
 */
#include "base/memory.h"
#include "cli/report/diff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define BAR_WIDTH 16L

enum summary_column {
    SUMMARY_PATH,
    SUMMARY_COUNT,
    SUMMARY_NITEMS,
    SUMMARY_MAX,
    SUMMARY_NORM,
    SUMMARY_RELATIVE,
    SUMMARY_NONFINITE,
    SUMMARY_BAR
};

static const struct table_column columns[] = {
    {"  path", COLOUR_RESET, false},
    {"differ", COLOUR_RESET, true},
    {"of", COLOUR_RESET, true},
    {"max change", COLOUR_RESET, true},
    {"norm", COLOUR_RESET, true},
    {"relative", COLOUR_RESET, true},
    {"non-finite", COLOUR_RED, true},
    {"", COLOUR_YELLOW, false},
    {0},
};

/* With --sort, findings come in this order, and by size within each. Counters are not weights. */
enum summary_rank {
    RANK_NONFINITE,
    RANK_ARRAY,
    RANK_NUMBER,
    RANK_OTHER
};

struct summary_row {
    const char *path;
    const char *title; /* the first cell */
    const char *text;  /* the line of JSON, or the remark */
    size_t number;     /* in the order of finding */
    enum summary_rank rank;
    long double size;
    bool is_array;
    uint64_t count;
    uint64_t nitems;
    struct change change;
};

static long double size_of(enum summary_order order, const struct change *change)
{
    long double size = order == ORDER_ABSOLUTE ? change->max_gap : change_relative_norm(change);

    return isnan(size) ? INFINITY : size;
}

/* What a writer prints for a finding, as a string; NULL for nothing. */
static const char *capture(struct diff_summary *summary, struct diff_report report,
                           diff_writer *write, const struct finding *finding)
{
    sercat_output output;

    output_init(&output, NULL, NULL);
    report.output = &output;
    write(&report, finding);
    size_t nbytes = (size_t)(output.next - output.start);
    const char *text =
        nbytes > 0 ? arena_copy(&summary->context->arena, output.start, nbytes) : NULL;
    output_free(&output);
    return text;
}

static void describe_row(struct diff_summary *summary, struct diff_report report,
                         const struct finding *finding, struct summary_row *row)
{
    static const struct settings no_colour;

    if (summary->as_json) {
        row->text = capture(summary, report, diff_write_json, finding);
        return;
    }
    row->text = capture(summary, report, diff_write_values, finding);
    report.settings = &no_colour;
    row->title = capture(summary, report, diff_write_title, finding);
}

void diff_summary_add(struct diff_summary *summary, const struct diff_report *report,
                      const struct finding *finding)
{
    struct summary_row row = {
        .path = path_string(summary->context, finding->path),
        .number = summary->nrows,
        .rank = RANK_OTHER,
        .is_array = finding->tally != NULL,
    };

    describe_row(summary, *report, finding, &row);
    if (finding->tally) {
        row.count = finding->tally->count;
        row.nitems = shape_nitems(finding->tally->shape, 0);
    }
    if (finding->change) {
        row.change = *finding->change;
        row.size = size_of(summary->order, &row.change);
        row.rank = row.is_array ? RANK_ARRAY : RANK_NUMBER;
    }
    if (row.change.nnonfinite > 0)
        row.rank = RANK_NONFINITE;
    summary->rows =
        memory_reserve(summary->rows, &summary->capacity, summary->nrows + 1, sizeof row);
    summary->rows[summary->nrows++] = row;
}

static int by_path(const void *left_item, const void *right_item)
{
    const struct summary_row *left = left_item;
    const struct summary_row *right = right_item;
    int order = strverscmp(left->path, right->path);

    return order != 0 ? order : (left->number > right->number) - (left->number < right->number);
}

static int by_size(const void *left_item, const void *right_item)
{
    const struct summary_row *left = left_item;
    const struct summary_row *right = right_item;

    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    if (left->size != right->size)
        return left->size > right->size ? -1 : 1;
    return by_path(left, right);
}

/* ---- The table ---- */

static const char *count_cell(sercat_context *context, uint64_t count)
{
    return count == UINT64_MAX ? "2^64+" : context_printf(context, "%" PRIu64, count);
}

/* In eighths of a character, and never empty for a change. */
static const char *bar_cell(sercat_context *context, long double size, long double largest)
{
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    long neighths = size < largest ? lroundl(size / largest * BAR_WIDTH * 8) : BAR_WIDTH * 8;
    struct buffer bar = {0};

    if (size == 0 || isinf(size))
        return NULL;
    for (neighths = MAX(neighths, 1); neighths >= 8; neighths -= 8)
        buffer_append_string(&bar, "█");
    buffer_append_string(&bar, ends[neighths]);
    return context_take(context, &bar);
}

static struct table_line line_of(sercat_context *context, const struct summary_row *row,
                                 long double largest)
{
    struct table_line line = {.cells = {row->title}, .remark = row->text};
    const struct change *change = &row->change;

    if (!row->is_array)
        return line;
    line.cells[SUMMARY_COUNT] = count_cell(context, row->count);
    line.cells[SUMMARY_NITEMS] = count_cell(context, row->nitems);
    line.cells[SUMMARY_MAX] = context_printf(context, "%.3Lg", change->max_gap);
    line.cells[SUMMARY_NORM] = context_printf(context, "%.3Lg", change_norm(change));
    line.cells[SUMMARY_RELATIVE] = context_printf(context, "%.3Lg", change_relative_norm(change));
    line.cells[SUMMARY_NONFINITE] = count_cell(context, change->nnonfinite);
    line.cells[SUMMARY_BAR] =
        change->nnonfinite > 0 && row->path ? "!!!!" : bar_cell(context, row->size, largest);
    return line;
}

static void add_count(uint64_t *total, uint64_t count)
{
    if (__builtin_add_overflow(*total, count, total))
        *total = UINT64_MAX;
}

static void write_table(const struct diff_summary *summary, const struct diff_report *report,
                        size_t nshown)
{
    struct text_table table = {report->settings, report->output, columns, 0, {0}};
    struct table_line *lines = memory_allocate(nshown + 1, sizeof *lines);
    struct summary_row total = {.title = "  total"};
    long double largest = 0;
    size_t nlines = nshown;

    for (const struct summary_row *row = summary->rows; row < summary->rows + summary->nrows;
         row++) {
        if (!row->is_array)
            continue;
        total.is_array = true;
        add_count(&total.count, row->count);
        add_count(&total.nitems, row->nitems);
        change_merge(&total.change, &row->change);
        if (isfinite(row->size) && row->size > largest)
            largest = row->size;
    }
    for (size_t i = 0; i < nshown; i++)
        lines[i] = line_of(summary->context, &summary->rows[i], largest);
    if (total.is_array)
        lines[nlines++] = line_of(summary->context, &total, largest);
    for (size_t i = 0; i < nlines; i++)
        table_make_room(&table, &lines[i]);
    if (total.is_array)
        table_write_heading(&table);
    for (size_t i = 0; i < nshown; i++)
        table_write_line(&table, &lines[i]);
    if (nshown < summary->nrows)
        output_printf(report->output, "  and %zu more\n", summary->nrows - nshown);
    if (total.is_array)
        table_write_line(&table, &lines[nshown]);
    free(lines);
}

void diff_summary_write(struct diff_summary *summary, const struct diff_report *report)
{
    size_t nshown = MIN(summary->nrows, summary->max_nrows);

    if (summary->nrows == 0)
        return;
    qsort(summary->rows, summary->nrows, sizeof *summary->rows,
          summary->order == ORDER_NATURAL ? by_path : by_size);
    for (size_t i = 0; summary->as_json && i < nshown; i++)
        output_string(report->output, summary->rows[i].text);
    if (!summary->as_json)
        write_table(summary, report, nshown);
    free(summary->rows);
}
