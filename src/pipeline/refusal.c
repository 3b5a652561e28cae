/* What to say about an input that no way of reading fits, or that several fit. */
#include "encodings/foreign.h"
#include "infer/infer.h"
#include "pipeline/load.h"

#include <ctype.h>
#include <inttypes.h>

/* How much of an input is looked at to tell damaged text from a binary. */
#define TEXT_SAMPLE_NBYTES 32
/* A layout that fits to within this many bytes of the closest is as likely. So many are named. */
#define RIVAL_NBYTES 64
#define MAX_RIVALS 5

/* ---- Text ---- */

static bool has_control_byte(struct text content, size_t max_nbytes)
{
    for (size_t i = 0; i < content.nbytes && i < max_nbytes; i++) {
        uint8_t byte = (uint8_t)content.bytes[i];
        if (iscntrl(byte) && !isspace(byte))
            return true;
    }
    return false;
}

bool refusal_looks_like_text(struct text content)
{
    return !has_control_byte(content, TEXT_SAMPLE_NBYTES);
}

static struct text skip_blanks(struct text content)
{
    return text_trim_start(text_skip_byte_order_mark(content));
}

/* What to say of lines of text that no encoding claims. NULL if the input may be a binary. */
static const char *describe_text(sercat_context *context, struct text content)
{
    if (!content.bytes || has_control_byte(content, content.nbytes) || !text_is_utf8(content))
        return NULL;
    content = skip_blanks(content);
    const char *end = memchr(content.bytes, '\n', content.nbytes);
    if (!end)
        return NULL;
    sercat_node line = node_string((struct text){content.bytes, (size_t)(end - content.bytes)});
    return context_printf(context, "this is text, but no format that sercat reads begins with %s",
                          node_description(context, &line));
}

/* ---- Layouts that nearly fit ---- */

/* How many bytes a layout of the catalogue fits, or 0 if that may be by chance. */
static uint64_t nbytes_fitted(const struct attempt *attempt)
{
    const struct archive *trial = &attempt->archive;
    const sercat_node *partial = trial->outcome.reading.partial;
    uint64_t offset = attempt->error.offset;

    return trial->reading.entry && partial &&
                   evidence_has_counted_data(partial, trial->input->content.bytes + offset)
               ? offset
               : 0;
}

/* Many classes begin alike, and the one that fits furthest need not be the file's. */
static void append_near_rivals(const struct auction *auction, const struct attempt *closest,
                               struct buffer *text)
{
    const struct catalogue_entry *previous = NULL;
    size_t nrivals = 0;

    for (size_t i = 0; i < auction->nattempts; i++) {
        const struct catalogue_entry *entry = auction->attempts[i].archive.reading.entry;
        uint64_t nbytes = nbytes_fitted(&auction->attempts[i]);

        if (nbytes == 0 || nbytes + RIVAL_NBYTES < closest->error.offset || entry == previous ||
            entry == closest->archive.reading.entry)
            continue;
        previous = entry;
        if (nrivals++ < MAX_RIVALS)
            buffer_printf(text, "%s%s", nrivals == 1 ? "; it also starts like " : ", ",
                          entry->name);
    }
    buffer_append_string(text, nrivals > MAX_RIVALS ? " and others; " : "; ");
}

/* The start of a message about the layout that the input begins like, or "". */
static const char *describe_near_miss(const struct auction *auction)
{
    const struct attempt *closest = NULL;
    struct buffer text = {0};

    for (size_t i = 0; i < auction->nattempts; i++) {
        if (auction->attempts[i].may_fit_by_chance)
            return context_printf(auction->archive->context,
                                  "it fits %s, but holds so little that this may be chance; ",
                                  auction->attempts[i].archive.reading.entry->name);
        if (nbytes_fitted(&auction->attempts[i]) > (closest ? closest->error.offset : 0))
            closest = &auction->attempts[i];
    }
    if (!closest)
        return "";
    buffer_printf(&text, "it starts like %s, but does not fit: offset %" PRIu64 ": %s (at %s)",
                  closest->archive.reading.entry->name, closest->error.offset,
                  closest->error.message, closest->error.path ? closest->error.path : ".");
    append_near_rivals(auction, closest, &text);
    return context_take(auction->archive->context, &text);
}

/* ---- No fit ---- */

/* Makes a misfit the archive's own, and reports its error between two texts. */
static bool report_misfit(const struct auction *auction, const struct attempt *misfit,
                          const char *before, const char *after)
{
    sercat_context *context = auction->archive->context;
    const struct problem *error = &misfit->error;

    *auction->archive = misfit->archive;
    context->source_is_text = misfit->archive.encoding->operations->flags & SERCAT_TEXT;
    return sercat_report(context, error->kind,
                         error->has_offset ? context->source.bytes + error->offset : NULL,
                         error->path, "%s%s%s", before, error->message, after);
}

/* Of the binaries that a declaration was tried as, the one that came furthest speaks. */
static bool report_declared(const struct auction *auction)
{
    sercat_context *context = auction->archive->context;
    struct text content = auction->archive->input->content;
    const struct attempt *best = auction->attempts;
    const char *as_text = describe_text(context, content);
    const char *note = content.nbytes == 0 ? "the file is empty: " : "";

    for (size_t i = 1; i < auction->nattempts; i++) {
        if (auction->attempts[i].archive.outcome.progress > best->archive.outcome.progress)
            best = &auction->attempts[i];
    }
    if (best != auction->attempts)
        note = context_printf(context, "read as %s: ", best->archive.encoding->name);
    if (as_text)
        note = context_printf(context, "%s; as a binary: ", as_text);
    return report_misfit(auction, best, note, "");
}

/* The end of a refusal, with the classes that a binary names. */
static const char *suggest_guess(const struct archive *archive)
{
    const char *classes = guess_class_names(archive->context, archive->input);

    return context_printf(archive->context, ", or take a first look with --guess%s%s",
                          *classes ? "; it names the classes " : "", classes);
}

/* A reader of binaries, which have no signature, says so if it never found its own kind of data. */
static bool has_only_tried_its_luck(const struct attempt *claimant)
{
    return claimant->archive.encoding->operations->model == SERCAT_MODEL_TYPED &&
           claimant->error.kind == SERCAT_UNSUPPORTED && !claimant->archive.reading.from;
}

/* The encoding that bid for the first bytes has failed, and nothing else fits. */
static bool report_claimant(const struct auction *auction, const struct attempt *claimant)
{
    const struct archive *archive = auction->archive;

    if (claimant->archive.encoding->operations->model != SERCAT_MODEL_TYPED)
        return report_misfit(auction, claimant, "", "");
    const char *near_miss = describe_near_miss(auction);
    const char *before = context_printf(archive->context, "%s%s", near_miss,
                                        *near_miss ? "as another binary: " : "");
    return report_misfit(auction, claimant, before, suggest_guess(archive));
}

bool refusal_report(const struct auction *auction)
{
    const struct archive *archive = auction->archive;
    sercat_context *context = archive->context;
    struct text content = archive->input->content;
    bool is_claimed = auction->nattempts > 0 && !auction->attempts[0].archive.reading.declaration;

    if (archive->reading.declaration)
        return report_declared(auction);
    if (!content.bytes)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this directory is no Zarr store, nor any other that sercat knows");
    if (!is_claimed && skip_blanks(content).nbytes == 0)
        return sercat_report(
            context, SERCAT_INVALID, NULL, NULL,
            "the file is empty; was it closed before its archive was destroyed and flushed?");
    const char *as_text = is_claimed ? NULL : describe_text(context, content);
    if (as_text)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the format is not recognised; %s", as_text);
    if (archive->reading.library)
        return sercat_report(context, SERCAT_INVALID, NULL, NULL, "%sno layout of %s fits",
                             describe_near_miss(auction), archive->reading.library->name);
    if (is_claimed && !has_only_tried_its_luck(&auction->attempts[0]))
        return report_claimant(auction, &auction->attempts[0]);
    return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "the format is not recognised; %sif this is a binary archive, it has no "
                         "names or types of its own, so give them with --types or --like%s",
                         describe_near_miss(auction), suggest_guess(archive));
}

bool refusal_leaves_a_guess(const struct archive *archive)
{
    const struct reading *reading = &archive->reading;
    struct text content = archive->input->content;

    return reading->inferred && !reading->declaration && !reading->library &&
           (reading->from || (skip_blanks(content).nbytes > 0 && !foreign_describe(content)));
}

bool refusal_name_foreign_format(const struct archive *archive)
{
    const sercat_encoding *operations = archive->encoding ? archive->encoding->operations : NULL;
    const struct problem *error = context_first_error(archive->context);
    const char *message = foreign_describe(archive->input->content);

    /* An encoding that has claimed the input knows better what is wrong with it. */
    if (!message || !error || error->kind == SERCAT_SYSTEM ||
        (operations && operations->bid && operations->bid(archive->input) >= SERCAT_BID_LIKELY))
        return false;
    context_forget(archive->context, 0);
    return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL, "%s", message);
}

/* ---- Several fits ---- */

bool refusal_report_rivals(const struct auction *auction)
{
    sercat_context *context = auction->archive->context;
    const struct archive *previous = NULL;
    struct buffer names = {0};

    for (size_t i = 0; i < auction->nattempts; i++) {
        const struct archive *fit = &auction->attempts[i].archive;

        if (!auction->attempts[i].fits)
            continue;
        if (previous && auction->archive->reading.declaration)
            return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                                 "the declaration fits this file both as %s and as %s; choose with "
                                 "--from %s or --from %s",
                                 previous->encoding->name, fit->encoding->name,
                                 previous->encoding->name, fit->encoding->name);
        if (previous && previous->reading.entry == fit->reading.entry)
            buffer_printf(&names, " (--from %s or --from %s)", previous->encoding->name,
                          fit->encoding->name);
        else if (!auction->archive->reading.declaration)
            buffer_printf(&names, "%s%s", previous ? ", " : "", fit->reading.entry->name);
        previous = fit;
    }
    return refusal_report_layouts(context, context_take(context, &names));
}

bool refusal_report_layouts(sercat_context *context, const char *names)
{
    return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "this fits more than one layout; choose with --types: %s", names);
}
