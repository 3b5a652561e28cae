#include "cli/report/report.h"
#include "encodings/json/json.h"

#include <unistd.h>

struct printer {
    struct session *session;
    struct archive *archive;
};

/* A terminal gets no control characters but line ends, since it would act on them. */
static void print_raw(sercat_output *output, struct text text)
{
    struct buffer line = {0};

    while (isatty(STDOUT_FILENO) && text.nbytes > 0) {
        const char *end = memchr(text.bytes, '\n', text.nbytes);
        size_t nbytes = end ? (size_t)(end - text.bytes) : text.nbytes;
        buffer_append_printable(&line, (struct text){text.bytes, nbytes});
        buffer_append_string(&line, end ? "\n" : "");
        text = text_skip(text, nbytes + (end != NULL));
    }
    output_string(output, buffer_string(&line));
    if (text.nbytes > 0)
        sercat_write(output, text.bytes, text.nbytes);
    output_byte(output, '\n');
    buffer_free(&line);
}

static bool print_match(const sercat_node *match, const struct path *path, void *state)
{
    const struct printer *printer = state;
    sercat_context *context = printer->archive->context;
    sercat_output *output = printer->session->output;
    size_t nproblems = context->nproblems;

    if (session_has(printer->session, OPTION_ENTRIES))
        return entries_write(context, match, path, output);
    if (session_has(printer->session, OPTION_RAW) && node_kind(match) == SERCAT_STRING) {
        print_raw(output, node_text(match));
        return true;
    }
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
    session->reading.settings.only_shows = true;
    return session_each_archive(session, print_archive);
}

static const struct command_option options[] = {
    {OPTION_COMPACT, "each document on one line"},
    {OPTION_RAW, "a string as it is, without quotes or escapes"},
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
