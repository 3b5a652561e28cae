/* sercat log: a line for each snapshot of a run. Two snapshots are in memory at most. */
#include "base/memory.h"
#include "cli/report/diff.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

/* How many of the paths that changed a line names. */
#define MAX_NAMED 3

struct changes {
    sercat_context *context;
    uint64_t count;
    const char *paths[MAX_NAMED];
    const char *names[MAX_NAMED]; /* for people: the label if there is one, or else the path */
};

/* What a line says. It borrows from the snapshot's archive. */
struct log_entry {
    const struct snapshot *snapshot;
    bool has_status;
    struct stat status;
    const sercat_node *value; /* what --path names, or the whole view; NULL after an error */
    const char *error;
    bool was_compared;
    struct changes changes;
    bool has_nonfinite;
    struct nonfinite nonfinite;
};

struct history {
    struct session *session;
    struct diff_rules rules;
    int number_width;
    struct archive previous; /* the last that could be read; without a context at first */
};

static bool note_change(const struct finding *finding, void *state)
{
    struct changes *changes = state;
    struct buffer name = {0};

    if (changes->count < MAX_NAMED) {
        const char *path = path_string(changes->context, finding->path);
        buffer_append_printable(&name,
                                finding->node_name.bytes ? finding->node_name : text_of(path));
        changes->paths[changes->count] = path;
        changes->names[changes->count] = context_take(changes->context, &name);
    }
    changes->count++;
    return true;
}

static bool examine(struct history *history, struct archive *archive, struct log_entry *entry)
{
    const struct selector *selector = history->rules.selector;
    const struct path *path = NULL;

    if (!archive_load(archive) || !archive_view(archive))
        return false;
    const sercat_node *value =
        selector ? selector_apply(archive->context, selector, archive->view, &path) : archive->view;
    entry->changes.context = archive->context;
    entry->was_compared = value && history->previous.context;
    if (!value ||
        (entry->was_compared && !diff_archives(&history->previous, archive, &history->rules,
                                               note_change, &entry->changes)))
        return false;
    entry->value = value;
    entry->has_nonfinite = nonfinite_find(archive, value, path, &entry->nonfinite);
    return true;
}

static void write_json_changes(struct report *report, const struct log_entry *entry)
{
    const struct changes *changes = &entry->changes;

    report_value(report, "changes",
                 entry->was_compared ? node_unsigned(changes->count) : node_null());
    report_begin_list(report, "changed");
    for (size_t i = 0; i < changes->count && i < MAX_NAMED; i++)
        report_string(report, NULL, changes->paths[i]);
    report_end_list(report);
}

static void write_json(const struct history *history, const struct log_entry *entry)
{
    struct report report = {.output = history->session->output};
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
    if (entry->has_nonfinite) {
        report_value(&report, "nonfinite", node_float(entry->nonfinite.value));
        report_string(&report, "nonfinite_at", entry->nonfinite.path);
    }
    if (entry->value && history->rules.selector)
        report_value(&report, "value", *entry->value);
    report_end_record(&report);
}

static void write_file_columns(const struct history *history, const struct log_entry *entry)
{
    const struct settings *settings = &history->session->options.settings;
    char text[sizeof "YYYY-MM-DD hh:mm:ss"];
    struct buffer size = {0};
    struct tm time;
    bool has_time = entry->has_status && localtime_r(&entry->status.st_mtime, &time) &&
                    strftime(text, sizeof text, "%F %T", &time) > 0;

    if (entry->has_status && S_ISREG(entry->status.st_mode))
        buffer_printf(&size, "%" PRIu64 " B", (uint64_t)entry->status.st_size);
    output_printf(history->session->output, "%s%*" PRIu64 "%s  %s%-19s  %12s%s  ",
                  terminal_colour(settings, COLOUR_BOLD), history->number_width,
                  entry->snapshot->number, terminal_colour(settings, COLOUR_RESET),
                  terminal_colour(settings, COLOUR_DIM), has_time ? text : "-",
                  size.bytes ? size.bytes : "-", terminal_colour(settings, COLOUR_RESET));
    buffer_free(&size);
}

static void write_changes(sercat_output *output, const struct log_entry *entry)
{
    const struct changes *changes = &entry->changes;

    if (changes->count == 0) {
        output_string(output, entry->was_compared ? "no change" : "first");
        return;
    }
    output_printf(output, "%" PRIu64 " change%s", changes->count, changes->count == 1 ? "" : "s");
    for (size_t i = 0; i < changes->count && i < MAX_NAMED; i++)
        output_printf(output, "%s%s", i > 0 ? ", " : ": ", changes->names[i]);
    if (changes->count > MAX_NAMED)
        output_string(output, ", ...");
}

static void write_nonfinite(sercat_output *output, const struct nonfinite *nonfinite)
{
    sercat_node value = node_float(nonfinite->value);
    sercat_node name = node_string(nonfinite->node_name);

    output_string(output, "  ");
    diff_write_brief(output, &value);
    output_printf(output, " at %s", nonfinite->path);
    if (!nonfinite->node_name.bytes)
        return;
    output_string(output, " (node ");
    diff_write_brief(output, &name);
    output_byte(output, ')');
}

static void write_text(const struct history *history, const struct log_entry *entry)
{
    const struct settings *settings = &history->session->options.settings;
    sercat_output *output = history->session->output;

    write_file_columns(history, entry);
    if (entry->value && history->rules.selector)
        diff_write_brief(output, entry->value);
    else if (entry->value)
        write_changes(output, entry);
    output_string(output, terminal_colour(settings, COLOUR_RED));
    if (!entry->value)
        output_string(output, "error");
    else if (entry->has_nonfinite && node_is_container(entry->value))
        write_nonfinite(output, &entry->nonfinite);
    output_printf(output, "%s\n", terminal_colour(settings, COLOUR_RESET));
}

/* False if the snapshot could not be read. */
static bool log_snapshot(struct history *history, const struct snapshot *snapshot,
                         struct sample *sample)
{
    struct session *session = history->session;
    struct log_entry entry = {.snapshot = snapshot};
    struct archive archive;

    entry.has_status = stat(snapshot->file, &entry.status) == 0;
    archive_init(&archive, &session->reading, diff_snapshot_operand(session->context, snapshot));
    bool ok = examine(history, &archive, &entry);
    const struct problem *problem = context_first_error(archive.context);
    if (!ok)
        entry.error = problem ? problem->message : "it cannot be compared with the one before";
    if (session_has(session, OPTION_JSON))
        write_json(history, &entry);
    else
        write_text(history, &entry);
    output_flush(session->output);
    if (ok && node_is_number(entry.value))
        *sample = (struct sample){true, node_as_double(entry.value)};
    session_show_problems(session, history->previous.context);
    session_show_problems(session, archive.context);
    archive_close(ok ? &history->previous : &archive);
    if (ok)
        history->previous = archive;
    return ok;
}

static enum status run(struct session *session)
{
    struct history history = {.session = session};
    struct snapshot_list list;
    bool ok = true;

    if (!diff_prepare(session, &history.rules) ||
        !diff_list_snapshots(session->context, session->options.operands.items[0], &list))
        return STATUS_TROUBLE;
    struct sample *samples = sercat_allocate(session->context, list.nitems * sizeof *samples);
    history.number_width = snprintf(NULL, 0, "%" PRIu64, list.items[list.nitems - 1].number);
    for (size_t i = 0; i < list.nitems && session->output->error_number == 0; i++)
        ok &= log_snapshot(&history, &list.items[i], &samples[i]);
    archive_close(&history.previous);
    if (history.rules.selector && !session_has(session, OPTION_JSON))
        sparkline_write(session->output, samples, list.nitems);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct command_option options[] = {
    {OPTION_RTOL, "no change if |old - new| <= A + R * |new|"},
    {OPTION_ATOL, "likewise; both are 0 unless given"},
    {OPTION_IGNORE, "do not count changes under a path; repeatable"},
    {OPTION_JSON, "a line of JSON for each snapshot"},
    {0},
};

const struct command log_command = {
    .name = "log",
    .operands = "PATTERN",
    .summary = "show how a run's snapshots changed",
    .description = "Print a line for each snapshot of PATTERN: its number, time and size, what\n"
                   "changed since the one before, and its first NaN or infinity. With --path,\n"
                   "print that value instead, and a sparkline if it is a number.\n",
    .example = "  sercat log 'model{}'\n"
               "  sercat log 'run{}/model.json' --path '.history.loss[-1]'\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .reads_archives = true,
    .run = run,
};
