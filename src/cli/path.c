/* sercat path: the names that a snapshot path stands for. */
#include "cli/session.h"
#include "io/snapshot.h"

static void print_name(const struct session *session, const char *name)
{
    output_string(session->output, name);
    output_byte(session->output, session_has(session, OPTION_NULL) ? '\0' : '\n');
}

static bool print_next(const struct session *session, const char *pattern)
{
    sercat_context *context = session->context;
    struct snapshot_pattern parsed;
    uint64_t number;

    if (!snapshot_parse_output(context,
                               snapshot_with_extension(context, pattern, archive_default_extension),
                               archive_default_extension, &parsed) ||
        !snapshot_next_number(context, &parsed, &number))
        return false;
    output_string(session->output, snapshot_fill(context, &parsed, number));
    print_name(session, parsed.rest);
    return true;
}

static bool print_all(const struct session *session, const char *pattern)
{
    struct snapshot_list list;

    if (!snapshot_list(session->context, pattern, archive_default_extension, &list))
        return false;
    for (size_t i = 0; i < list.nitems; i++)
        print_name(session, list.items[i].file);
    return true;
}

static bool run(struct session *session)
{
    const char *pattern = session->options.operands.items[0];

    if (session_has(session, OPTION_NEXT) && session_has(session, OPTION_ALL))
        return terminal_message("--next and --all cannot be used together");
    if (!snapshot_has_field(pattern))
        return context_report_about(
            session->context, pattern,
            "the pattern needs {} where the number stands, as in 'model{}'");
    if (session_has(session, OPTION_NEXT))
        return print_next(session, pattern);
    if (session_has(session, OPTION_ALL))
        return print_all(session, pattern);
    const char *newest = snapshot_resolve(session->context, pattern, archive_default_extension);
    if (newest)
        print_name(session, newest);
    return newest != NULL;
}

static const struct command_option options[] = {
    {OPTION_NEXT, "--next", "print the name that the next snapshot would get"},
    {OPTION_ALL, "--all", "print every snapshot, from the lowest number up"},
    {OPTION_NULL, "-0, --null", "end each name with NUL, for xargs -0"},
    {0},
};

const struct command path_command = {
    .name = "path",
    .operands = "PATTERN",
    .summary = "print the name of the newest snapshot",
    .description = "In PATTERN, {} stands for the largest number, {-1} for the one before it, and\n"
                   "{:04} pads with zeros. --next reserves nothing: to claim a number among\n"
                   "several writers, convert to the pattern itself.\n",
    .example = "  sercat path 'model{}'\n"
               "  sercat path --all -0 'run{}/model.json' | xargs -0 sercat validate\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
