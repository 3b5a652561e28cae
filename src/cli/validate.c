#include "cli/report/report.h"
#include "cli/terminal.h"
#include "container/container.h"
#include "declaration/declaration.h"
#include "diff/numbers.h"
#include "tree/code.h"

enum severity {
    SEVERITY_WARNING,
    SEVERITY_FAULT,
    SEVERITY_TROUBLE, /* the file could not be judged */
    SEVERITY_COUNT
};

struct validation {
    const char *file;
    bool is_strict;
    bool is_declaration;
    size_t counts[SEVERITY_COUNT];
};

static enum severity severity_of(const struct problem *problem, bool is_strict)
{
    switch (problem->kind) {
    case SERCAT_INVALID:
    case SERCAT_LOSS:
        return SEVERITY_FAULT;
    case SERCAT_DEPARTURE:
        return is_strict ? SEVERITY_FAULT : SEVERITY_WARNING;
    case SERCAT_WARNING:
        return SEVERITY_WARNING;
    default:
        return SEVERITY_TROUBLE;
    }
}

static bool is_declaration(const struct archive *archive)
{
    return !archive->reading.declaration && !archive->reading.sample &&
           archive->encoding->operations->model == SERCAT_MODEL_ARCHIVE &&
           declaration_recognise(archive->stored);
}

/* Leaves all that it finds in the archive's context. */
static void examine(struct archive *archive, struct validation *verdict)
{
    if (!archive_read(archive))
        return;
    verdict->is_declaration = is_declaration(archive);
    if (verdict->is_declaration)
        catalogue_parse(archive->context, archive->stored);
    else if (archive_check(archive) && archive_view(archive))
        container_report_unread(archive->context, SERCAT_UNSUPPORTED, archive->view, archive->path);
}

/* ---- For people ---- */

static void print_problems(struct session *session, const sercat_context *context, bool is_strict)
{
    struct buffer line = {0};

    for (size_t i = 0; i < context->nproblems; i++) {
        struct problem problem = context->problems[i];
        enum severity severity = severity_of(&problem, is_strict);
        if (severity == SEVERITY_TROUBLE)
            continue;
        problem.is_error = severity == SEVERITY_FAULT;
        buffer_clear(&line);
        problem_describe(&problem, &line);
        output_printf(session->output, "%s\n", buffer_string(&line));
    }
    buffer_free(&line);
}

static void print_count(sercat_output *output, size_t count, const char *noun)
{
    if (count > 0)
        output_printf(output, ", %zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_verdict(struct session *session, const struct validation *verdict)
{
    const struct settings *settings = &session->options.settings;
    bool is_valid = verdict->counts[SEVERITY_FAULT] == 0;
    struct buffer file = {0};

    if (is_valid && verdict->counts[SEVERITY_TROUBLE] > 0)
        return;
    buffer_append_printable(&file, text_of(verdict->file));
    output_printf(session->output, "%s: %s%s%s%s", buffer_string(&file),
                  terminal_colour(settings, is_valid ? COLOUR_GREEN : COLOUR_RED),
                  is_valid ? "valid" : "invalid", terminal_colour(settings, COLOUR_RESET),
                  verdict->is_declaration ? " declaration" : "");
    print_count(session->output, verdict->counts[SEVERITY_FAULT], "fault");
    print_count(session->output, verdict->counts[SEVERITY_WARNING], "warning");
    output_byte(session->output, '\n');
    buffer_free(&file);
}

/* ---- For programs ---- */

static void write_problem(struct report *report, const struct problem *problem)
{
    report_begin_record(report, NULL);
    report_string(report, "message", problem->message);
    report_string(report, "path", problem->path);
    if (problem->line > 0) {
        report_count(report, "line", problem->line);
        report_count(report, "column", problem->column);
    }
    if (problem->has_offset)
        report_count(report, "offset", problem->offset);
    report_end_record(report);
}

static void write_problems(struct report *report, const char *name, const sercat_context *context,
                           bool is_strict, enum severity severity)
{
    report_begin_list(report, name);
    for (size_t i = 0; i < context->nproblems; i++) {
        if (severity_of(&context->problems[i], is_strict) == severity)
            write_problem(report, &context->problems[i]);
    }
    report_end_list(report);
}

static void print_json(struct session *session, const sercat_context *context,
                       const struct validation *verdict)
{
    struct report report = {.output = session->output};
    bool has_faults = verdict->counts[SEVERITY_FAULT] > 0;
    bool is_judged = has_faults || verdict->counts[SEVERITY_TROUBLE] == 0;

    report_begin_record(&report, NULL);
    report_string(&report, "file", verdict->file);
    report_value(&report, "valid", is_judged ? node_boolean(!has_faults) : node_null());
    write_problems(&report, "faults", context, verdict->is_strict, SEVERITY_FAULT);
    write_problems(&report, "warnings", context, verdict->is_strict, SEVERITY_WARNING);
    report_end_record(&report);
}

/* ---- The command ---- */

/* Keeps only the problems that stopped the check, for standard error when the archive closes. */
static void forget_findings(sercat_context *context)
{
    size_t nkept = 0;

    for (size_t i = 0; i < context->nproblems; i++) {
        if (severity_of(&context->problems[i], false) == SEVERITY_TROUBLE)
            context->problems[nkept++] = context->problems[i];
    }
    context_forget(context, nkept);
}

static enum status validate_file(struct session *session, struct archive *archive)
{
    sercat_context *context = archive->context;
    struct validation verdict = {.is_strict = session_has(session, OPTION_STRICT)};

    examine(archive, &verdict);
    if (session_has(session, OPTION_FINITE) && archive->view && !context->is_damaged)
        finite_check(context, archive->view, archive->path);
    if (session_has(session, OPTION_WEIGHTS_ONLY))
        code_report_other_globals(context);
    verdict.file = context->file;
    for (size_t i = 0; i < context->nproblems; i++)
        verdict.counts[severity_of(&context->problems[i], verdict.is_strict)]++;
    if (session_has(session, OPTION_JSON)) {
        print_json(session, context, &verdict);
    } else {
        print_problems(session, context, verdict.is_strict);
        print_verdict(session, &verdict);
    }
    forget_findings(context);
    if (verdict.counts[SEVERITY_TROUBLE] > 0)
        return STATUS_TROUBLE;
    return verdict.counts[SEVERITY_FAULT] > 0 ? STATUS_FOUND : STATUS_OK;
}

static enum status run(struct session *session)
{
    session->reading.settings.validating = true;
    return session_each_archive(session, validate_file);
}

static const struct command_option options[] = {
    {OPTION_JSON, "a line of JSON for each file"},
    {OPTION_STRICT, "count old dialects and other departures as faults"},
    {OPTION_FINITE, "count NaN and infinity as faults"},
    {OPTION_WEIGHTS_ONLY, "refuse the globals that weights_only=True refuses"},
    {0, NULL},
};

const struct command validate_command = {
    .name = "validate",
    .operands = "[FILE...]",
    .summary = "check archives, declarations and descriptors",
    .description =
        "Check each FILE, or standard input: its syntax, then every rule of its schema\n"
        "or of --types. FILE may also be a type declaration, or a Binsparse descriptor\n"
        "without arrays. Print every fault. The status is 1 if there is one, and 2 if a\n"
        "file could not be checked.\n",
    .example = "  sercat validate save.json --types save.types.json\n",
    .max_operands = ANY_NUMBER,
    .options = options,
    .reads_archives = true,
    .run = run,
};
