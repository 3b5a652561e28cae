#include "cli/report/report.h"
#include "encodings/json/json.h"

struct printer {
    struct session *session;
    struct archive *archive;
};

static bool print_match(const sercat_node *match, const struct path *path, void *state)
{
    const struct printer *printer = state;
    sercat_context *context = printer->archive->context;
    sercat_output *output = printer->session->output;
    size_t nproblems = context->nproblems;

    if (session_has(printer->session, OPTION_ENTRIES))
        return entries_write(context, match, path, output);
    bool ok = json_print(context, match, output);
    path_prefix_problems(context, nproblems, path);
    return ok;
}

static enum status print_archive(struct session *session, struct archive *archive)
{
    static const struct selector root;
    const struct selector *selector = session->reading.selector;
    struct printer printer = {session, archive};

    archive->reading.selector = NULL;
    return archive_load(archive) && archive_view(archive) &&
                   selector_each(archive->context, selector ? selector : &root, archive->view,
                                 print_match, &printer)
               ? STATUS_OK
               : STATUS_TROUBLE;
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
