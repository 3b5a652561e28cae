#include "cli/report/report.h"
#include "encodings/json/json.h"

static enum status print_archive(struct session *session, struct archive *archive)
{
    if (!archive_load(archive) || !archive_view(archive))
        return STATUS_TROUBLE;
    if (session_has(session, OPTION_ENTRIES))
        return entries_write(session, archive) ? STATUS_OK : STATUS_TROUBLE;
    size_t nproblems = archive->context->nproblems;
    bool ok = json_print(archive->context, archive->view, session->output);
    path_prefix_problems(archive->context, nproblems, archive->path);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static enum status run(struct session *session)
{
    return session_each_archive(session, print_archive);
}

static const struct command_option options[] = {
    {OPTION_COMPACT, "each document on one line"},
    {OPTION_ENTRIES, "a tensor as one line [i, j, value] for each entry"},
    {OPTION_QUOTE_BIG, "integers past 2^53 as strings, which jq 1.6 rounds"},
    {0, NULL},
};

const struct command cat_command = {
    .name = "cat",
    .operands = "[FILE...]",
    .summary = "print archives as plain JSON",
    .description =
        "Print the plain view of each FILE, or of standard input: strict JSON that holds\n"
        "the data without the bookkeeping of its format.\n",
    .example = "  sercat cat model.bin --like model.json --path .Model.weights | jq add\n",
    .max_operands = ANY_NUMBER,
    .options = options,
    .reads_archives = true,
    .run = run,
};
