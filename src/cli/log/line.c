#include "cli/log/log.h"

#include <inttypes.h>
#include <time.h>

/* A line names no further change once its names would take more. */
#define MAX_NAMES_NBYTES 60

static void write_json_changes(struct report *report, const struct log_entry *entry)
{
    report_value(report, "changes",
                 entry->was_compared ? node_unsigned(entry->nchanges) : node_null());
    report_begin_list(report, "changed");
    for (size_t i = 0; i < entry->nchanges && i < LOG_MAX_NAMED; i++)
        report_string(report, NULL, entry->paths[i]);
    report_end(report);
    if (entry->has_unread)
        report_value(report, "has_unread", node_boolean(true));
}

void log_write_json(const struct session *session, const struct log_entry *entry)
{
    struct report report = {.output = session->output};
    char text[sizeof "YYYY-MM-DDThh:mm:ssZ"];
    struct tm time;

    report_begin_record(&report, NULL);
    report_count(&report, "number", entry->snapshot->number);
    report_string(&report, "file", entry->snapshot->file);
    if (entry->has_status && gmtime_r(&entry->status.st_mtime, &time) &&
        strftime(text, sizeof text, "%FT%TZ", &time) > 0)
        report_string(&report, "time", text);
    if (entry->has_status && S_ISREG(entry->status.st_mode))
        report_count(&report, "size", (uint64_t)entry->status.st_size);
    report_string(&report, "error", entry->error);
    if (entry->value)
        write_json_changes(&report, entry);
    if (entry->first.path) {
        report_value(&report, "nonfinite", node_float(entry->first.value));
        report_string(&report, "nonfinite_at", entry->first.path);
    }
    report_string(&report, "became_nonfinite_at", entry->became.path);
    if (entry->numbers.nfinite > 0) {
        report_measure(&report, "norm", statistics_norm(&entry->numbers));
        report_number(&report, "min", entry->numbers.min, entry->numbers.has_floats);
        report_number(&report, "max", entry->numbers.max, entry->numbers.has_floats);
    }
    if (entry->value && session_has(session, OPTION_PATH))
        report_value(&report, "value", *entry->value);
    report_end(&report);
}

static void write_file_columns(const struct log_layout *layout, const struct log_entry *entry)
{
    const struct settings *settings = &layout->session->options.settings;
    char text[sizeof "YYYY-MM-DD hh:mm:ss"];
    const char *size = "-";
    struct tm time;
    bool has_time = entry->has_status && localtime_r(&entry->status.st_mtime, &time) &&
                    strftime(text, sizeof text, "%F %T", &time) > 0;

    if (entry->has_status && S_ISREG(entry->status.st_mode))
        size = context_printf(entry->context, "%" PRIu64 " B", (uint64_t)entry->status.st_size);
    output_printf(layout->session->output, "%s%*" PRIu64 "%s  %s%-19s  %12s%s  ",
                  terminal_colour(settings, COLOUR_BOLD), layout->number_width,
                  entry->snapshot->number, terminal_colour(settings, COLOUR_RESET),
                  terminal_colour(settings, COLOUR_DIM), has_time ? text : "-", size,
                  terminal_colour(settings, COLOUR_RESET));
    if (layout->file_width > 0)
        output_printf(layout->session->output, "%-*s  ", layout->file_width,
                      terminal_printable(entry->context, text_of(entry->snapshot->file)));
}

static void write_changes(sercat_output *output, const struct log_entry *entry)
{
    if (entry->nchanges == 0) {
        output_string(output, entry->was_compared ? "no change" : "first");
        if (entry->has_unread)
            output_string(output, " in what could be read");
        return;
    }
    output_printf(output, "%" PRIu64 " change%s", entry->nchanges, entry->nchanges == 1 ? "" : "s");
    size_t nnamed = 0;
    for (size_t nbytes = 0; nnamed < entry->nchanges && nnamed < LOG_MAX_NAMED; nnamed++) {
        nbytes += strlen(entry->names[nnamed]);
        if (nnamed > 0 && nbytes > MAX_NAMES_NBYTES)
            break;
        output_printf(output, "%s%s", nnamed > 0 ? ", " : ": ", entry->names[nnamed]);
    }
    if (entry->nchanges > nnamed)
        output_string(output, ", ...");
}

static void write_nonfinite(sercat_output *output, const struct nonfinite *nonfinite)
{
    sercat_node value = node_float(nonfinite->value);
    sercat_node name = node_string(nonfinite->node_name);

    diff_write_brief(output, &value);
    output_printf(output, " at %s", nonfinite->path);
    if (!nonfinite->node_name.bytes)
        return;
    output_string(output, " (node ");
    diff_write_brief(output, &name);
    output_byte(output, ')');
}

/* A number that was already wrong is no news. */
static void write_alarm(const struct session *session, const struct log_entry *entry)
{
    const struct settings *settings = &session->options.settings;
    bool is_old = entry->was_compared && !entry->became.path;

    if (!entry->first.path || !node_is_container(entry->value))
        return;
    output_printf(session->output, "  %s%s",
                  terminal_colour(settings, is_old ? COLOUR_DIM : COLOUR_RED),
                  is_old ? "still " : "");
    write_nonfinite(session->output, entry->became.path ? &entry->became : &entry->first);
}

void log_write_text(const struct log_layout *layout, const struct log_entry *entry)
{
    const struct session *session = layout->session;
    const struct settings *settings = &session->options.settings;
    const struct statistics *numbers = &entry->numbers;
    sercat_output *output = session->output;

    write_file_columns(layout, entry);
    if (!entry->value)
        output_printf(output, "%serror", terminal_colour(settings, COLOUR_RED));
    else if (numbers->nfinite > 0)
        output_printf(output, "norm %-11.6Lg  min %-12.6Lg  max %.6Lg", statistics_norm(numbers),
                      numbers->min, numbers->max);
    else if (session_has(session, OPTION_PATH))
        diff_write_brief(output, entry->value);
    else
        write_changes(output, entry);
    if (entry->value)
        write_alarm(session, entry);
    output_printf(output, "%s\n", terminal_colour(settings, COLOUR_RESET));
}
