/* Reading a binary with a declaration that is worked out on the spot: --guess and --like TWIN. */
#include "declaration/declaration.h"
#include "infer/infer.h"
#include "io/snapshot.h"
#include "pipeline/load.h"

static bool infer_from_twin(const struct archive *archive, struct inferred *inferred)
{
    const struct text_sample sample = {inferred->context, inferred->twin, archive->context->file,
                                       archive->input->content};
    const struct text_samples samples = {&sample, 1, false,
                                         archive_framings(archive->reading.from)};
    struct inference inference;

    if (!infer_declaration(&samples, &inference))
        return false;
    inferred->document = inference.document;
    inferred->from = archive_framing_name(inference.framings);
    inferred->has_two_framings = inference.framings == (FRAMING_PLAIN | FRAMING_PORTABLE);
    return true;
}

/* Only its name tells a little-endian portable binary from a plain one that begins with 1. */
static enum framing choose_framing(const struct archive *archive)
{
    const struct encoding *portable =
        registry_encoding_named(archive->context, archive_framing_name(FRAMING_PORTABLE));

    if (archive->reading.from)
        return archive_framings(archive->reading.from);
    if (text_starts_with(archive->input->content, "\1") &&
        text_equals(snapshot_extension(text_of(archive->context->file)),
                    portable->operations->extensions))
        return FRAMING_PORTABLE;
    return guess_framing(archive->input);
}

static bool guess(const struct archive *archive, struct inferred *inferred)
{
    enum framing framing = choose_framing(archive);
    struct text content = archive->input->content;
    size_t nbytes_claimed;

    inferred->document =
        guess_declaration(inferred->context, archive->input, framing, &nbytes_claimed);
    inferred->from = archive_framing_name(framing);
    inferred->warning = context_printf(
        inferred->context,
        "the layout is a guess from the bytes of %s (--from %s): %zu of %zu look like text or "
        "numbers, the rest stay bytes, and all names are made up",
        archive->context->file, inferred->from, nbytes_claimed, content.nbytes);
    return inferred->document != NULL;
}

static bool work_out(struct archive *archive, struct inferred *inferred)
{
    sercat_context *context = inferred->context;
    size_t nproblems = context->nproblems;

    if (inferred->twin ? infer_from_twin(archive, inferred) : guess(archive, inferred))
        inferred->declaration = declaration_parse(context, inferred->document, NULL);
    if (inferred->declaration || context == archive->context)
        return inferred->declaration != NULL;
    const struct problem *error = context_first_error(context);
    sercat_report(archive->context, error->kind, NULL, error->path, "%s", error->message);
    context_forget(context, nproblems);
    return false;
}

static bool decode_inferred(struct archive *archive, const struct inferred *inferred)
{
    sercat_context *context = archive->context;

    archive->reading.declaration = inferred->declaration;
    if (!decode_with(archive, registry_encoding_named(context, inferred->from)))
        return false;
    return !inferred->warning ||
           sercat_report(context, SERCAT_WARNING, NULL, NULL, "%s", inferred->warning);
}

bool inferred_read(struct archive *archive)
{
    struct inferred *shared = archive->reading.inferred;
    struct inferred own = {.context = archive->context, .twin = shared->twin};
    size_t nproblems = archive->context->nproblems;

    if (!shared->twin && archive->context->settings.validating)
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "every binary fits the guess that is made from it, so that checks "
                             "nothing; give --types or --like");
    if (!shared->declaration)
        return work_out(archive, shared) && decode_inferred(archive, shared);
    if (shared->has_two_framings)
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the first binary fits its twin both as plain and as portable; "
                             "choose with --from binary or --from portable");
    if (decode_inferred(archive, shared))
        return true;
    if (shared->twin)
        return false;
    context_forget(archive->context, nproblems);
    return work_out(archive, &own) && decode_inferred(archive, &own);
}
