/* sercat diff: what differs between two archives, by meaning. */
#include "cli/report/diff.h"

/* Of each array, without --all. */
#define MAX_LISTED 5

void diff_prepare(struct session *session, struct diff_rules *rules)
{
    const struct options *options = &session->options;
    struct words names = options->all[OPTION_KEY];
    name_id *keys = sercat_allocate(session->context, names.nitems * sizeof *keys);

    for (size_t i = 0; i < names.nitems; i++)
        keys[i] = name_of(names.items[i]);
    *rules = (struct diff_rules){
        .tolerance = {.absolute = options->atol, .relative = options->rtol},
        .strict = session_has(session, OPTION_STRICT),
        .stops_at_first = session_has(session, OPTION_QUIET),
        .selector = session->reading.selector,
        .ignored = session->reading.edits.ignored,
        .nignored = session->reading.edits.nignored,
        .keys = keys,
        .nkeys = names.nitems,
    };
    rules->tolerance.tells_zeros_apart = rules->strict && options->atol == 0 && options->rtol == 0;
    session->reading.selector = NULL;
    session->reading.edits.nignored = 0;
    session->reading.keep_stored = rules->strict;
    session->reading.drops_marker = !rules->strict;
}

bool diff_list_snapshots(sercat_context *context, const char *pattern, struct snapshot_list *list)
{
    struct snapshot_pattern parsed;

    if (!snapshot_parse(context, pattern, archive_default_extension, &parsed))
        return false;
    if (!parsed.has_field)
        return context_report_about(
            context, pattern, "the pattern needs {} where the number stands, as in 'model{}'");
    /* This reports that there is none, or none so far back. */
    if (!snapshot_resolve(context, pattern, archive_default_extension) ||
        !snapshot_list(context, pattern, archive_default_extension, list))
        return false;
    if (list->nitems <= parsed.back)
        return context_report_about(context, pattern, "its snapshots are being removed");
    list->nitems -= (size_t)parsed.back;
    return true;
}

const char *diff_snapshot_operand(sercat_context *context, const char *file)
{
    struct buffer operand = {0};

    for (const char *next = file; *next; next++) {
        buffer_append(&operand, next, 1);
        if (*next == '{' || *next == '}')
            buffer_append(&operand, next, 1);
    }
    return context_take(context, &operand);
}

const char *diff_kind_name(enum finding_kind kind)
{
    static const char *const names[FINDING_NKINDS] = {
        [FINDING_CHANGED] = "changed", [FINDING_ADDED] = "added", [FINDING_REMOVED] = "removed",
        [FINDING_SHAPE] = "shape",     [FINDING_TYPE] = "type",
    };

    return names[kind];
}

const sercat_node *diff_longer_list(const struct finding *finding)
{
    uint64_t nshared = finding->tally->shape->extents[0];
    bool has_grown = node_count(finding->new_value) > nshared;

    return has_grown ? finding->new_value : finding->old_value;
}

struct listener {
    struct session *session;
    struct diff_report report;
    struct diff_summary summary;
    diff_writer *write; /* NULL under --quiet */
};

static bool take_finding(const struct finding *finding, void *state)
{
    struct listener *listener = state;
    struct diff_report *report = &listener->report;

    listener->session->has_found = true;
    report->counts[finding->kind]++;
    report->nlines += 1 + (finding->tally ? finding->tally->nlisted : 0);
    if (listener->write && report->is_summary)
        diff_summary_add(&listener->summary, report, finding);
    else if (listener->write)
        listener->write(report, finding);
    return listener->write && report->output->error_number == 0;
}

/* That is what git gives a diff driver for a file that was added or removed. */
static bool is_absent(const struct archive *archive)
{
    return strcmp(archive->context->file, "/dev/null") == 0;
}

/* PyTorch's own files have no place for the marker, so not even --strict misses it there. */
static bool view_both(struct archive *first, struct archive *second)
{
    if (first->context->has_pytorch_tensors != second->context->has_pytorch_tensors)
        first->reading.drops_marker = second->reading.drops_marker = true;
    return archive_view(first) && archive_view(second);
}

static bool load_both(struct archive *old_archive, struct archive *new_archive)
{
    struct archive *first = is_absent(old_archive) ? new_archive : old_archive;
    struct archive *second = first == old_archive ? new_archive : old_archive;

    if (!is_absent(second))
        return archive_load_pair(first, second) && view_both(first, second);
    if (!archive_load(first) || !archive_view(first))
        return false;
    second->encoding = first->encoding;
    second->view = node_kind(first->view) == SERCAT_LIST ? &node_empty_list : &node_empty_record;
    return true;
}

/*
 * Gives an archive the part that its own option or else --path names. The findings and the ignored
 * paths then lead from that part.
 */
static bool choose_part(const struct session *session, enum option_id option,
                        const struct diff_rules *rules, struct archive *archive)
{
    const char *path = session->options.given[option];

    archive->reading.selector = archive->reading.wanted =
        path ? selector_parse(session->context, path) : rules->selector;
    return !path || archive->reading.selector;
}

static bool choose_parts(const struct session *session, struct diff_rules *rules,
                         struct archive *old_archive, struct archive *new_archive)
{
    if (!session_has(session, OPTION_OLD_PATH) && !session_has(session, OPTION_NEW_PATH) &&
        !session_has(session, OPTION_RENAME))
        return true;
    if (!choose_part(session, OPTION_OLD_PATH, rules, old_archive) ||
        !choose_part(session, OPTION_NEW_PATH, rules, new_archive))
        return false;

    struct selector *ignored = sercat_allocate(session->context, rules->nignored * sizeof *ignored);
    for (size_t i = 0; i < rules->nignored; i++) {
        ignored[i] = edits_ignored_in(new_archive->reading.selector, rules->ignored[i]);
        if (ignored[i].nsteps == rules->ignored[i].nsteps)
            ignored[i] = edits_ignored_in(old_archive->reading.selector, ignored[i]);
    }
    rules->ignored = ignored;
    rules->selector = NULL;
    old_archive->reading.edits = new_archive->reading.edits = (struct edits){0};
    return true;
}

static void suggest_rename(const struct diff_report *report, const struct archive *old_archive,
                           const struct archive *new_archive)
{
    const char *rule =
        report->counts[FINDING_ADDED] > 0 && report->counts[FINDING_REMOVED] > 0
            ? rename_suggest(new_archive->context, old_archive->view, new_archive->view)
            : NULL;

    if (rule)
        output_printf(report->output, "most names would pair with --rename '%s'\n",
                      terminal_printable(new_archive->context, text_of(rule)));
}

static bool wants_summary(const struct session *session)
{
    return session_has(session, OPTION_SUMMARY) || session_has(session, OPTION_SORT) ||
           session_has(session, OPTION_TOP);
}

static bool has_member_anywhere(const struct archive *archive, name_id name)
{
    const struct selector_step steps[] = {{.kind = SELECTOR_DESCENT},
                                          {SELECTOR_MEMBER, .name = name}};
    size_t nproblems = archive->context->nproblems;
    bool is_found = selector_matches(archive->context, &(struct selector){steps, COUNT_OF(steps)},
                                     archive->view);

    context_forget(archive->context, nproblems);
    return is_found;
}

/* With a mistyped key, the items are paired by position. */
static void warn_of_idle_keys(const struct diff_rules *rules, const struct archive *old_archive,
                              const struct archive *new_archive)
{
    for (size_t i = 0; i < rules->nkeys; i++) {
        if (!has_member_anywhere(old_archive, rules->keys[i]) &&
            !has_member_anywhere(new_archive, rules->keys[i]))
            sercat_report(new_archive->context, SERCAT_WARNING, NULL, NULL,
                          "--key pairs nothing, since no member has the name \"%s\"",
                          NAME_STRING(rules->keys[i]));
    }
}

static bool compare(struct session *session, const struct diff_rules *rules,
                    struct archive *old_archive, struct archive *new_archive)
{
    const struct options *options = &session->options;
    bool as_json = session_has(session, OPTION_JSON);
    struct listener listener = {
        .session = session,
        .report = {session->output, &options->settings, rules->max_listed,
                   .is_summary = wants_summary(session), .hides_arrays = rules->shapes_only},
        .summary = {session->context, options->order, options->top, .as_json = as_json},
        .write = as_json ? diff_write_json : diff_write_text,
    };

    if (session_has(session, OPTION_QUIET))
        listener.write = NULL;
    if (!load_both(old_archive, new_archive) ||
        !edits_rename_pair(old_archive, new_archive, session->reading.edits.renames))
        return false;
    bool ok = diff_archives(old_archive, new_archive, rules, take_finding, &listener);
    diff_summary_write(&listener.summary, &listener.report);
    if (!ok)
        return false;
    if (listener.write && session->has_found)
        warn_of_idle_keys(rules, old_archive, new_archive);
    if (listener.write == diff_write_text) {
        diff_write_total(&listener.report);
        suggest_rename(&listener.report, old_archive, new_archive);
    }
    return true;
}

static bool find_operands(struct session *session, const char *operands[2])
{
    const char *const *given = session->options.operands.items;
    struct snapshot_list list = {0};

    if (session->options.operands.nitems == 2) {
        operands[0] = given[0];
        operands[1] = given[1];
        return strcmp(given[0], "-") != 0 || strcmp(given[1], "-") != 0 ||
               terminal_message("only one of the two archives can come from standard input");
    }
    if (!snapshot_has_field(given[0]))
        return context_report_about(session->context, given[0],
                                    "give two archives, or one pattern such as 'model{}'");
    if (!diff_list_snapshots(session->context, given[0], &list))
        return false;
    if (list.nitems < 2)
        return context_report_about(session->context, given[0],
                                    "there is only one snapshot, and none to compare it with");
    operands[0] = diff_snapshot_operand(session->context, list.items[list.nitems - 2].file);
    operands[1] = diff_snapshot_operand(session->context, list.items[list.nitems - 1].file);
    return true;
}

static bool run(struct session *session)
{
    struct diff_rules rules;
    const char *operands[2] = {NULL, NULL};
    struct archive old_archive;
    struct archive new_archive;

    diff_prepare(session, &rules);
    if (!find_operands(session, operands))
        return false;
    if (!rules.stops_at_first)
        rules.max_listed = session_has(session, OPTION_ALL) ? SIZE_MAX : MAX_LISTED;
    rules.shapes_only = session_has(session, OPTION_SHAPES);
    rules.has_norm_rtol = session_has(session, OPTION_NORM_RTOL);
    rules.norm_rtol = session->options.norm_rtol;
    rules.measures =
        rules.has_norm_rtol ||
        (!rules.stops_at_first && (wants_summary(session) || session_has(session, OPTION_JSON)));
    /* A norm needs all of an array. */
    rules.stops_at_first &= !rules.has_norm_rtol;
    archive_init(&old_archive, &session->reading, operands[0]);
    archive_init(&new_archive, &session->reading, operands[1]);
    bool ok = choose_parts(session, &rules, &old_archive, &new_archive) &&
              compare(session, &rules, &old_archive, &new_archive);
    session_close(session, &old_archive);
    session_close(session, &new_archive);
    return ok;
}

static const struct command_option options[] = {
    {OPTION_SUMMARY, "--summary", "a line for each finding, with the size of its change"},
    {OPTION_SORT, "--sort ORDER", "a summary with the largest first, by abs or relative"},
    {OPTION_TOP, "--top N", "a summary of only the first N findings"},
    {OPTION_RTOL, "--rtol R", "accept |old - new| <= A + R * |new|"},
    {OPTION_ATOL, "--atol A", "likewise; both are 0 unless given"},
    {OPTION_NORM_RTOL, "--norm-rtol R", "accept an array if norm(old - new) <= R * norm(old)"},
    {OPTION_SHAPES, "--shapes", "compare only names, types and shapes"},
    {OPTION_OLD_PATH, "--old-path PATH", "as --path, for OLD alone"},
    {OPTION_NEW_PATH, "--new-path PATH", "as --path, for NEW alone"},
    {OPTION_RENAME, "--rename FROM=TO", "rename values, as in 'module.*=*'; may be repeated"},
    {OPTION_IGNORE, "--ignore PATH", "skip what a path matches; may be repeated"},
    {OPTION_KEY, "--key NAME", "pair items of lists by this member; may be repeated"},
    {OPTION_STRICT, "--strict", "also compare stored types, layouts and bookkeeping"},
    {OPTION_ALL, "--all", "list every difference in an array, not the first few"},
    {OPTION_QUIET, "-q, --quiet", "print nothing, and stop at the first difference"},
    {OPTION_JSON, "--json", "a line of JSON for each finding"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW | PATTERN",
    .summary = "compare two archives by meaning",
    .description = "Compare two archives of any formats, or the last two snapshots of PATTERN:\n"
                   "numbers by value, members by name, maps by key and tensors by entry. The\n"
                   "status is 0 if they are equal, 1 if they differ and 2 after an error.\n",
    .example = "  sercat diff model.bin model.json --rtol 1e-6 --ignore .Model.epoch\n"
               "  sercat diff 'model{}.safetensors' --sort relative --top 10\n",
    .min_operands = 1,
    .max_operands = 2,
    .options = options,
    .reads_archives = true,
    .run = run,
};
