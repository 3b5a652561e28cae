#include "cli/session.h"
#include "encodings/json/json.h"
#include "tensor/entries.h"
#include "tensor/tensor.h"

#include <unistd.h>

#define SLICE_NENTRIES 32768

/* ---- --entries ---- */

struct entry_listing {
    const struct entries *entries;
    struct settings settings;
};

static void write_coordinate(sercat_output *output, uint64_t coordinate, bool quote_big)
{
    bool is_quoted = quote_big && coordinate > NUMBER_MAX_SAFE_INTEGER;
    char *next = output_reserve(output, NUMBER_MAX_NBYTES + strlen("\"\","));

    if (is_quoted)
        *next++ = '"';
    next = number_format_unsigned(next, coordinate);
    if (is_quoted)
        *next++ = '"';
    *next++ = ',';
    output->next = next;
}

static void write_slice(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct entry_listing *listing = state;
    size_t rank = listing->entries->tensor->descriptor.rank;
    struct entry entry = entry_start(listing->entries, first);

    for (uint64_t i = first; i < end && output->error_number == 0 && entry_next(&entry); i++) {
        output_byte(output, '[');
        for (size_t axis = 0; axis < rank; axis++)
            write_coordinate(output, entry.coordinates[axis], listing->settings.quote_big);
        json_write_plain(entry_value(&entry), &listing->settings, output);
        output_string(output, "]\n");
    }
}

/* An array is walked as a dense tensor, even if Binsparse has no type for its items. */
static const struct tensor *tensor_over(sercat_context *context, const struct found *found)
{
    if (find_is_tensor(found->node))
        return find_tensor(context, found->node, found->path);
    const sercat_array *array = find_array(context, found->node);
    return array ? tensor_over_array(context, array, found->path) : NULL;
}

/* A line for each entry of the tensor or array that a view is, or of the only one in it. */
static bool print_entries(sercat_context *context, const sercat_node *view, const struct path *path,
                          sercat_output *output)
{
    struct entry_listing listing = {.settings = context->settings};
    struct found found;

    if (!find_only(context, view, path, &found))
        return false;
    const struct tensor *tensor = tensor_over(context, &found);
    listing.entries = tensor ? entries_of(context, tensor) : NULL;
    if (!listing.entries)
        return false;
    listing.settings.compact = true;
    output_in_parallel(output, listing.entries->nentries, SLICE_NENTRIES, write_slice, &listing);
    return true;
}

/* ---- Values ---- */

struct printer {
    struct session *session;
    struct archive *archive;
};

/* A terminal gets no control characters but line ends, since it would act on them. */
static void print_raw(sercat_context *context, struct text text, sercat_output *output)
{
    while (isatty(STDOUT_FILENO) && text.nbytes > 0) {
        const char *end = memchr(text.bytes, '\n', text.nbytes);
        struct text line = {text.bytes, end ? (size_t)(end - text.bytes) : text.nbytes};
        output_printf(output, "%s%s", terminal_printable(context, line), end ? "\n" : "");
        text = text_skip(text, line.nbytes + (end != NULL));
    }
    output_bytes(output, text.bytes, text.nbytes);
    output_byte(output, '\n');
}

static bool print_match(const sercat_node *match, const struct path *path, void *state)
{
    const struct printer *printer = state;
    sercat_context *context = printer->archive->context;
    sercat_output *output = printer->session->output;
    size_t nproblems = context->nproblems;

    if (session_has(printer->session, OPTION_ENTRIES))
        return print_entries(context, match, path, output);
    if (session_has(printer->session, OPTION_RAW) && node_kind(match) == SERCAT_STRING) {
        print_raw(context, node_text(match), output);
        return true;
    }
    bool ok = json_print(context, match, output);
    path_prefix_problems(context, nproblems, path);
    return ok;
}

static bool print_archive(struct session *session, struct archive *archive)
{
    static const struct selector root;
    const struct selector *selector = session->reading.selector;
    struct printer printer = {session, archive};

    archive->reading.selector = NULL;
    return archive_load(archive) && archive_view(archive) &&
           selector_each(archive->context, selector ? selector : &root, archive->view, print_match,
                         &printer);
}

static bool run(struct session *session)
{
    session->reading.settings.only_shows = true;
    return session_each_archive(session, print_archive);
}

static const struct command_option options[] = {
    {OPTION_COMPACT, "-c, --compact", "each document on one line"},
    {OPTION_RAW, "-r, --raw", "a string as it is, without quotes or escapes"},
    {OPTION_ENTRIES, "--entries", "a tensor as one line [i, j, value] for each entry"},
    {OPTION_QUOTE_BIG, "--quote-big", "integers past 2^53 as strings, which jq 1.6 rounds"},
    {0},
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
