/* sercat log: a line for each snapshot of a run. Two snapshots are in memory at most. */
#include "cli/log/log.h"

#include "base/progress.h"
#include "cli/info/info.h"
#include "pipeline/files.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define POLL_MILLISECONDS 200
/* --follow takes a snapshot to be still in the making until it has been left alone this long. */
#define SETTLING_SECONDS 0.5

struct log_run {
    struct session *session;
    struct diff_rules rules;
    struct log_layout layout;
    struct archive previous; /* the last that could be read; without a context at first */
    bool has_failed;
};

static bool note_change(const struct finding *finding, void *state)
{
    struct log_entry *entry = state;

    if (entry->nchanges < LOG_MAX_NAMED) {
        const char *path = path_string(entry->context, finding->path);
        entry->paths[entry->nchanges] = path;
        entry->names[entry->nchanges] = terminal_printable(
            entry->context, finding->node_name.bytes ? finding->node_name : text_of(path));
    }
    entry->nchanges++;
    if (finding->nonfinite)
        entry->became = *finding->nonfinite;
    return true;
}

static bool is_damaged(const struct archive *archive)
{
    return archive->context && archive->context->is_damaged;
}

/* It compares copies, because a snapshot keeps its other files for the next comparison. */
static bool compare(struct archive previous, struct archive next, struct diff_rules rules,
                    struct log_entry *entry)
{
    files_pair(&previous, &next);
    rules.has_skipped_unread = &entry->has_unread;
    return diff_archives(&previous, &next, &rules, note_change, entry);
}

/* Arrays are read on demand, so damage to either snapshot may show only here. */
static bool examine(struct log_run *history, struct archive *archive, struct log_entry *entry)
{
    const struct selector *selector = history->rules.selector;
    struct diff_rules rules = history->rules;
    const struct path *path;
    const sercat_node *value =
        selector ? selector_apply(archive->context, selector, archive->view, false, &path)
                 : archive->view;

    if (!value)
        return false;
    rules.seeks_nonfinite = diff_find_nonfinite(archive, &rules, &entry->first);
    entry->was_compared = history->previous.context != NULL;
    if (entry->was_compared && !compare(history->previous, *archive, rules, entry))
        return false;
    if (selector && node_is_container(value))
        entry->numbers = survey_total(survey_view(archive, value)).numbers;
    if (is_damaged(archive) || is_damaged(&history->previous))
        return false;
    entry->value = value;
    return true;
}

static struct sparkline_sample sample_of(const struct log_entry *entry)
{
    if (entry->value && node_is_number(entry->value))
        return (struct sparkline_sample){true, node_as_double(entry->value)};
    if (entry->value && entry->first.path)
        return (struct sparkline_sample){true, NAN};
    return (struct sparkline_sample){entry->numbers.nfinite > 0,
                                     (double)statistics_norm(&entry->numbers)};
}

/* A text archive is read like its neighbour, if that was recognised by the catalogue. */
static bool check_like(struct archive *archive, const struct archive *neighbour)
{
    archive_read_like(archive, neighbour);
    return archive_check(archive) && archive_view(archive);
}

/* Reads the previous snapshot again, as text that is now known to have a declaration. */
static void reload_previous(struct log_run *history, const struct archive *next)
{
    struct session *session = history->session;
    struct archive again;

    archive_init(&again, &session->reading,
                 diff_snapshot_operand(session->context, history->previous.context->file));
    if (archive_read(&again) && check_like(&again, next)) {
        archive_close(&history->previous);
        history->previous = again;
    } else {
        archive_close(&again);
    }
}

static bool load(struct log_run *history, const struct snapshot *snapshot, struct archive *archive)
{
    struct session *session = history->session;

    archive_init(archive, &session->reading,
                 diff_snapshot_operand(session->context, snapshot->file));
    if (!archive_read(archive) || !check_like(archive, &history->previous))
        return false;
    if (archive->reading.entry && history->previous.context && !history->previous.reading.entry)
        reload_previous(history, archive);
    return true;
}

/* Prints the line of a snapshot, which may have failed to load, and takes over its archive. */
static struct sparkline_sample
log_snapshot(struct log_run *history, const struct snapshot *snapshot, struct archive *archive)
{
    struct session *session = history->session;
    struct log_entry entry = {.snapshot = snapshot, .context = archive->context};

    entry.has_status = stat(snapshot->file, &entry.status) == 0;
    bool ok = archive->view && examine(history, archive, &entry);
    const struct problem *problem = context_first_error(archive->context);
    bool replaces_previous = ok || (archive->view && is_damaged(&history->previous));
    if (!ok) {
        entry.error = problem ? problem->message : "it cannot be compared with the one before";
        entry.first = entry.became = (struct nonfinite){0};
        entry.numbers = (struct statistics){0};
    }
    if (session_has(session, OPTION_JSON))
        log_write_json(session, &entry);
    else
        log_write_text(&history->layout, &entry);
    output_flush(session->output);
    struct sparkline_sample sample = sample_of(&entry);
    session_show_problems(session, history->previous.context);
    session_show_problems(session, archive->context);
    archive_close(replaces_previous ? &history->previous : archive);
    if (replaces_previous)
        history->previous = *archive;
    history->has_failed |= !ok;
    return sample;
}

/* The files are named if their numbers do not tell them apart. */
static void make_room(struct log_run *history, const struct snapshot_list *list)
{
    const struct words *operands = &history->session->options.operands;
    bool names_files = operands->nitems > 1 || !snapshot_has_field(operands->items[0]) ||
                       strchr(operands->items[0], '*');
    struct log_layout *layout = &history->layout;

    for (const struct snapshot *item = list->items; item < list->items + list->nitems; item++) {
        layout->number_width =
            MAX(layout->number_width, snprintf(NULL, 0, "%" PRIu64, item->number));
        if (names_files)
            layout->file_width = MAX(layout->file_width, (int)strlen(item->file));
    }
}

static void log_list(struct log_run *history, const struct snapshot_list *list)
{
    struct session *session = history->session;
    struct sparkline_sample *samples =
        sercat_allocate(session->context, list->nitems * sizeof *samples);
    struct archive archive;

    make_room(history, list);
    for (size_t i = 0; i < list->nitems && session->output->error_number == 0; i++) {
        load(history, &list->items[i], &archive);
        samples[i] = log_snapshot(history, &list->items[i], &archive);
    }
    if (history->rules.selector && !session_has(session, OPTION_JSON))
        sparkline_write(session->output, samples, list->nitems);
}

/* Files are numbered from 1, in the order given. */
static bool list_operands(struct session *session, struct snapshot_list *list)
{
    const struct words *operands = &session->options.operands;
    const char *const *names = operands->items;
    sercat_context *context = session->context;
    struct snapshot *items = sercat_allocate(context, operands->nitems * sizeof *items);
    bool is_alphabetical = true;
    bool is_natural = true;

    if (operands->nitems == 1 && (snapshot_has_field(names[0]) || access(names[0], F_OK) != 0))
        return diff_list_snapshots(context, names[0], list);
    for (size_t i = 0; i < operands->nitems; i++) {
        items[i] = (struct snapshot){
            i + 1, snapshot_resolve(context, names[i], archive_default_extension)};
        if (!items[i].file)
            return false;
        is_alphabetical &= i == 0 || strcmp(names[i - 1], names[i]) < 0;
        is_natural &= i == 0 || strverscmp(names[i - 1], names[i]) < 0;
    }
    if (is_alphabetical && !is_natural)
        terminal_message("warning: the files are in alphabetical order, with 10 before 2; "
                         "a pattern such as 'model{}' goes by number");
    *list = (struct snapshot_list){items, operands->nitems};
    return true;
}

/* ---- --follow ---- */

struct follower {
    uint64_t number;        /* of the last snapshot that has its line */
    struct buffer file;     /* likewise; empty at first */
    struct stat unreadable; /* the newest file, as it was when it last failed to load */
};

static bool is_logged(const struct follower *follower, const struct snapshot *snapshot)
{
    if (follower->file.nbytes == 0 || snapshot->number != follower->number)
        return snapshot->number < follower->number;
    return strverscmp(snapshot->file, follower->file.bytes) <= 0;
}

static double seconds_between(struct timespec start, struct timespec end)
{
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
}

static bool is_same_file(const struct stat *left, const struct stat *right)
{
    return S_ISREG(left->st_mode) && left->st_ino == right->st_ino &&
           left->st_size == right->st_size && seconds_between(left->st_mtim, right->st_mtim) == 0;
}

/* False to wait. A snapshot that cannot be read is an error only once a later one exists. */
static bool follow_snapshot(struct log_run *history, struct follower *follower,
                            const struct snapshot *snapshot, bool is_newest)
{
    struct stat status = {0};
    struct timespec now;
    struct archive archive;

    clock_gettime(CLOCK_REALTIME, &now);
    if (stat(snapshot->file, &status) == 0 &&
        (fabs(seconds_between(status.st_mtim, now)) < SETTLING_SECONDS ||
         (is_newest && is_same_file(&status, &follower->unreadable))))
        return false;
    if (!load(history, snapshot, &archive) && is_newest) {
        follower->unreadable = status;
        archive_close(&archive);
        return false;
    }
    log_snapshot(history, snapshot, &archive);
    follower->number = snapshot->number;
    buffer_clear(&follower->file);
    buffer_append_string(&follower->file, snapshot->file);
    return true;
}

/* Until the pattern cannot be listed, or nobody reads the output any more. */
static void follow(struct log_run *history, const char *pattern)
{
    struct session *session = history->session;
    struct pollfd reader = {.fd = STDOUT_FILENO};
    struct follower follower = {0};
    bool ok;

    do {
        sercat_context *scratch = context_new(&session->options.settings, NULL);
        struct snapshot_list list;
        ok = snapshot_list(scratch, pattern, archive_default_extension, &list);
        if (ok)
            make_room(history, &list);
        for (size_t i = 0; i < list.nitems; i++) {
            if (!is_logged(&follower, &list.items[i]) &&
                !follow_snapshot(history, &follower, &list.items[i], i + 1 == list.nitems))
                break;
        }
        session_show_problems(session, scratch);
        context_free(scratch);
        progress_pause();
    } while (ok && session->output->error_number == 0 && poll(&reader, 1, POLL_MILLISECONDS) <= 0);
    history->has_failed |= !ok;
    buffer_free(&follower.file);
}

static bool run(struct session *session)
{
    const struct words *operands = &session->options.operands;
    struct log_run history = {.session = session, .layout.session = session};
    struct snapshot_list list;

    diff_prepare(session, &history.rules);
    session->reading.settings.outlives_damage = true;
    if (!session_has(session, OPTION_FOLLOW)) {
        if (!list_operands(session, &list))
            return false;
        log_list(&history, &list);
    } else if (operands->nitems == 1 && snapshot_has_field(operands->items[0])) {
        follow(&history, operands->items[0]);
    } else {
        return terminal_message("--follow needs one pattern, such as 'model{}'");
    }
    archive_close(&history.previous);
    return !history.has_failed;
}

static const struct command_option options[] = {
    {OPTION_FOLLOW, "--follow", "wait for new snapshots, until interrupted"},
    {OPTION_RTOL, "--rtol R", "no change if |old - new| <= A + R * |new|"},
    {OPTION_ATOL, "--atol A", "likewise; both are 0 unless given"},
    {OPTION_IGNORE, "--ignore PATH", "skip what a path matches; may be repeated"},
    {OPTION_JSON, "--json", "a line of JSON for each snapshot"},
    {0},
};

const struct command log_command = {
    .name = "log",
    .operands = "PATTERN | FILE...",
    .summary = "show how a run's snapshots changed",
    .description =
        "Print a line for each snapshot: its number, time and size, what changed since\n"
        "the one before, and the first number that became NaN or infinite. With --path,\n"
        "print that value or an array's norm instead, and then a sparkline.\n",
    .example = "  sercat log 'epoch={}-step=*.ckpt' --follow\n"
               "  sercat log 'run{}/model.json' --path '.history.loss[-1]'\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .reads_archives = true,
    .run = run,
};
