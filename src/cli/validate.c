#include "cli/report/report.h"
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
    sercat_context *context; /* which has the problems */
    sercat_output *output;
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

static void print_problems(const struct validation *verdict)
{
    for (size_t i = 0; i < verdict->context->nproblems; i++) {
        struct problem problem = verdict->context->problems[i];
        enum severity severity = severity_of(&problem, verdict->is_strict);
        problem.is_error = severity == SEVERITY_FAULT;
        if (severity != SEVERITY_TROUBLE)
            output_printf(verdict->output, "%s\n", problem_describe(verdict->context, &problem));
    }
}

static void print_count(sercat_output *output, size_t count, const char *noun)
{
    if (count > 0)
        output_printf(output, ", %zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_verdict(const struct validation *verdict)
{
    sercat_context *context = verdict->context;
    bool is_valid = verdict->counts[SEVERITY_FAULT] == 0;

    if (is_valid && verdict->counts[SEVERITY_TROUBLE] > 0)
        return;
    output_printf(verdict->output, "%s: %s%s%s%s",
                  terminal_printable(context, text_of(context->file)),
                  terminal_colour(&context->settings, is_valid ? COLOUR_GREEN : COLOUR_RED),
                  is_valid ? "valid" : "invalid", terminal_colour(&context->settings, COLOUR_RESET),
                  verdict->is_declaration ? " declaration" : "");
    print_count(verdict->output, verdict->counts[SEVERITY_FAULT], "fault");
    print_count(verdict->output, verdict->counts[SEVERITY_WARNING], "warning");
    output_byte(verdict->output, '\n');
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
    report_end(report);
}

static void write_problems(struct report *report, const char *name,
                           const struct validation *verdict, enum severity severity)
{
    report_begin_list(report, name);
    for (size_t i = 0; i < verdict->context->nproblems; i++) {
        if (severity_of(&verdict->context->problems[i], verdict->is_strict) == severity)
            write_problem(report, &verdict->context->problems[i]);
    }
    report_end(report);
}

static void print_json(const struct validation *verdict)
{
    struct report report = {.output = verdict->output};
    bool has_faults = verdict->counts[SEVERITY_FAULT] > 0;
    bool is_judged = has_faults || verdict->counts[SEVERITY_TROUBLE] == 0;

    report_begin_record(&report, NULL);
    report_string(&report, "file", verdict->context->file);
    report_value(&report, "valid", is_judged ? node_boolean(!has_faults) : node_null());
    write_problems(&report, "faults", verdict, SEVERITY_FAULT);
    write_problems(&report, "warnings", verdict, SEVERITY_WARNING);
    report_end(&report);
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

static bool validate_file(struct session *session, struct archive *archive)
{
    sercat_context *context = archive->context;
    struct validation verdict = {context, session->output,
                                 .is_strict = session_has(session, OPTION_STRICT)};

    examine(archive, &verdict);
    if (session_has(session, OPTION_FINITE) && archive->view && !context->is_damaged)
        finite_check(context, archive->view, archive->path);
    if (session_has(session, OPTION_WEIGHTS_ONLY))
        code_report_other_globals(context);
    for (size_t i = 0; i < context->nproblems; i++)
        verdict.counts[severity_of(&context->problems[i], verdict.is_strict)]++;
    if (session_has(session, OPTION_JSON)) {
        print_json(&verdict);
    } else {
        print_problems(&verdict);
        print_verdict(&verdict);
    }
    forget_findings(context);
    session->has_found |= verdict.counts[SEVERITY_FAULT] > 0;
    return verdict.counts[SEVERITY_TROUBLE] == 0;
}

static bool run(struct session *session)
{
    session->reading.settings.validating = true;
    return session_each_archive(session, validate_file);
}

static const struct command_option options[] = {
    {OPTION_JSON, "--json", "a line of JSON for each file"},
    {OPTION_STRICT, "--strict", "count old dialects and other departures as faults"},
    {OPTION_FINITE, "--finite", "count NaN and infinity as faults"},
    {OPTION_WEIGHTS_ONLY, "--weights-only", "refuse the globals that weights_only=True refuses"},
    {0},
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
