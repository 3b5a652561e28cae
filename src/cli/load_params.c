/* sercat load-params: one archive's structure and names with another's values. */
#include "cli/session.h"
#include "params/params.h"

static bool choose_rule(const struct session *session, enum params_rule *rule)
{
    const char *by = session->options.given[OPTION_BY];

    *rule = !by ? PARAMS_CHOOSE : strcmp(by, "name") == 0 ? PARAMS_BY_NAME : PARAMS_BY_POSITION;
    if (*rule == PARAMS_BY_POSITION && strcmp(by, "position") != 0)
        return terminal_message("--by must be name or position");
    if (!session_has(session, OPTION_PARTIAL))
        return true;
    if (*rule == PARAMS_BY_POSITION)
        return terminal_message("--partial pairs by name, so it cannot be used with --by position");
    *rule = PARAMS_BY_NAME_PARTIAL;
    return true;
}

static bool run(struct session *session)
{
    const char *const *operands = session->options.operands.items;
    struct reading reading = session->reading;
    struct archive target;
    struct archive source;
    enum params_rule rule;

    if (!choose_rule(session, &rule))
        return false;
    session->saving.operand = operands[2];
    reading.keep_stored = reading.will_save = true;
    reading.leaves_files = true;
    archive_init(&source, &reading, operands[1]);
    reading.selector = reading.wanted = NULL;
    reading.edits = (struct edits){0};
    archive_init(&target, &reading, operands[0]);
    bool ok = archive_load_pair(&target, &source) && params_load(&target, &source, rule) &&
              session_save(session, &target);
    session_close(session, &target);
    session_close(session, &source);
    return ok;
}

static const struct command_option options[] = {
    {OPTION_BY, "--by PAIRING", "pair members by name or by position"},
    {OPTION_PARTIAL, "--partial", "load what has a match by name, and list the rest"},
    {OPTION_RENAME, "--rename FROM=TO", "rename values of SOURCE; may be repeated"},
    {OPTION_TO, "--to FORMAT", "the output's format, if not that of its extension"},
    {OPTION_COMPRESS, "--compress LEVEL", "from 0 to 9, for hdf5, npz, zarr, and .gz or the like"},
    {OPTION_SHARD_SIZE, "--shard-size BYTES",
     "the most data in a file of --to shards; by default 5G"},
    {OPTION_LOSSY, "--lossy", "round a value that the target's type cannot hold"},
    {0},
};

const struct command load_params_command = {
    .name = "load-params",
    .operands = "TARGET SOURCE OUT",
    .summary = "give one archive the values of another",
    .description =
        "Write to OUT the structure, names and types of TARGET with the values of\n"
        "SOURCE. SPNs are paired by their links, and other values by name if both sides\n"
        "have the same names. They are paired by position if one side has no names, or\n"
        "if their order has meaning and the names do not contradict it. Otherwise --by\n"
        "must say how. --path chooses a part of SOURCE.\n",
    .example = "  sercat load-params fresh.spn 'model{}' resumed.spn\n",
    .min_operands = 3,
    .max_operands = 3,
    .options = options,
    .reads_archives = true,
    .run = run,
};
