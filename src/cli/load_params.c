/* sercat load-params: one archive's structure and names with another's values. */
#include "cli/session.h"
#include "params/params.h"

static enum status run(struct session *session)
{
    const char *const *operands = session->options.operands.items;
    struct reading reading = session->reading;
    struct archive target;
    struct archive source;

    reading.keep_stored = true;
    archive_init(&source, &reading, operands[1]);
    reading.selector = NULL;
    archive_init(&target, &reading, operands[0]);
    bool ok = archive_load(&target) && archive_load(&source) && params_load(&target, &source) &&
              session_save(session, &target, operands[2]);
    session_close(session, &target);
    session_close(session, &source);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct command_option options[] = {
    {OPTION_TO, "the output's format, if not that of its extension"},
    {OPTION_COMPRESS, "from 0 to 9, for .gz, HDF5, NPZ and Zarr"},
    {OPTION_LOSSY, "round a value that the target's type cannot hold"},
    {0},
};

const struct command load_params_command = {
    .name = "load-params",
    .operands = "TARGET SOURCE OUT",
    .summary = "give one archive the values of another",
    .description =
        "Write to OUT the structure, names and types of TARGET with the values of\n"
        "SOURCE. The structures must match, but names need not: SPNs are paired by\n"
        "their links, and other archives by position. --path chooses a part of SOURCE.\n",
    .example = "  sercat load-params fresh.spn 'model{}' resumed.spn\n",
    .min_operands = 3,
    .max_operands = 3,
    .options = options,
    .reads_archives = true,
    .run = run,
};
