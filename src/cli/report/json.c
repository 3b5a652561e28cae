#include "encodings/json/json.h"

#include "cli/report/report.h"
#include <math.h>

static void begin_value(struct report *report, const char *name)
{
    if (report->needs_comma)
        output_byte(report->output, ',');
    if (name)
        output_printf(report->output, "\"%s\":", name);
    report->needs_comma = true;
}

static void open_bracket(struct report *report, const char *name, bool is_list)
{
    begin_value(report, name);
    output_byte(report->output, is_list ? '[' : '{');
    report->lists = report->lists << 1 | is_list;
    report->depth++;
    report->needs_comma = false;
}

void report_begin_record(struct report *report, const char *name)
{
    open_bracket(report, name, false);
}

void report_begin_list(struct report *report, const char *name)
{
    open_bracket(report, name, true);
}

void report_end(struct report *report)
{
    output_byte(report->output, report->lists & 1 ? ']' : '}');
    report->lists >>= 1;
    report->needs_comma = --report->depth > 0;
    if (report->depth == 0)
        output_byte(report->output, '\n');
}

void report_value(struct report *report, const char *name, sercat_node value)
{
    static const struct settings compact = {.threads = 1, .compact = true};

    begin_value(report, name);
    json_write_plain(&value, &compact, report->output);
}

void report_string(struct report *report, const char *name, const char *string)
{
    if (string)
        report_value(report, name, node_string(text_of(string)));
}

void report_count(struct report *report, const char *name, uint64_t count)
{
    report_value(report, name, node_unsigned(count));
}

void report_counts(struct report *report, const char *name, const uint64_t *counts, size_t ncounts)
{
    report_begin_list(report, name);
    for (size_t i = 0; i < ncounts; i++)
        report_count(report, NULL, counts[i]);
    report_end(report);
}

void report_number(struct report *report, const char *name, long double number, bool is_float)
{
    if (is_float && (double)number == number) {
        report_value(report, name, node_float((double)number));
        return;
    }
    begin_value(report, name);
    output_printf(report->output, is_float ? "%.21Lg" : "%.0Lf", number);
}

void report_measure(struct report *report, const char *name, long double number)
{
    if (isfinite(number))
        report_number(report, name, isnormal((double)number) ? (double)number : number, true);
    else
        report_value(report, name, node_null());
}
