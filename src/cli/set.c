/* sercat set: changing some values of an archive. */
#include "set/set.h"

#include "cli/session.h"
#include "encodings/json/json.h"

#define NFILE_OPERANDS 2

/* The first = outside the quotes of a name, or NULL. */
static const char *find_equals_sign(const char *operand)
{
    bool is_quoted = false;

    for (const char *next = operand; *next; next++) {
        if (*next == '=' && !is_quoted)
            return next;
        is_quoted ^= *next == '"';
        next += is_quoted && *next == '\\' && next[1];
    }
    return NULL;
}

static bool parse_assignment(sercat_context *context, const char *operand,
                             struct assignment *assignment)
{
    const char *sign = find_equals_sign(operand);
    size_t nproblems = context->nproblems;

    if (!sign)
        return context_report_about(context, operand, "expected PATH=JSON, such as .rate=0.5");
    int nbytes = (int)(sign - operand);
    while (nbytes > 0 && operand[nbytes - 1] == ' ')
        nbytes--;
    assignment->selector =
        selector_parse(context, context_printf(context, "%.*s", nbytes, operand));
    if (!assignment->selector)
        return false;
    /* The reader of JSON needs a byte after a number. */
    assignment->value = json_parse(context, text_of(context_printf(context, "%s\n", sign + 1)));
    if (assignment->value)
        return true;
    context_forget(context, nproblems);
    return context_report_about(context, operand,
                                "the value is not JSON; a string needs its quotes, as in "
                                "'.name=\"ann\"'");
}

static bool run(struct session *session)
{
    const char *const *operands = session->options.operands.items;
    size_t nassignments = session->options.operands.nitems - NFILE_OPERANDS;
    struct assignment *assignments =
        sercat_allocate(session->context, nassignments * sizeof *assignments);
    struct archive archive;

    if (session->reading.selector || session->reading.many)
        return terminal_message("set writes one whole archive, so --path and --many do not apply");
    for (size_t i = 0; i < nassignments; i++) {
        if (!parse_assignment(session->context, operands[NFILE_OPERANDS + i], &assignments[i]))
            return false;
    }
    session->reading.keep_stored = true;
    session->reading.leaves_files = true;
    session->saving.operand = operands[1];
    session->saving.prefers_own_format = true;
    archive_init(&archive, &session->reading, operands[0]);
    bool ok =
        archive_load(&archive) &&
        set_values(&archive, (struct assignments){assignments, nassignments}, &session->saving) &&
        session_save(session, &archive);
    session_close(session, &archive);
    return ok;
}

static const struct command_option options[] = {
    {OPTION_TO, "--to FORMAT", "the output's format, if not IN's or its extension's"},
    {OPTION_COMPRESS, "--compress LEVEL", "from 0 to 9, for hdf5, npz, zarr, and .gz or the like"},
    {OPTION_SHARD_SIZE, "--shard-size BYTES", "the most data in one file of a model's directory"},
    {OPTION_LOSSY, "--lossy", "round a value that its type cannot hold"},
    {0},
};

const struct command set_command = {
    .name = "set",
    .operands = "IN OUT PATH=JSON...",
    .summary = "change some values of an archive, and nothing else",
    .description =
        "Write IN to OUT with a new value at each PATH, which may have wildcards or name\n"
        "a new member. Types stay as they are. OUT may be IN. The whole archive is\n"
        "written, so --path and --many do not apply.\n",
    .example = "  sercat set model.bin model.bin .lambda=0.25 '.parameters[0][1]=7'\n"
               "  sercat set 'run{}.safetensors' 'run{}.safetensors' '.__metadata__.by=\"ann\"'\n",
    .min_operands = NFILE_OPERANDS + 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .reads_archives = true,
    .run = run,
};
