/* Choosing the encoding for a declaration. A binary has no signature, so each is tried. */
#include "declaration/declaration.h"
#include "pipeline/load.h"
#include "registry/registry.h"

#include <ctype.h>

/* How much of an input is looked at to tell damaged text from a binary. */
#define TEXT_SAMPLE_NBYTES 32

/* What came of reading the input with one encoding. */
struct attempt {
    const struct encoding *encoding;
    sercat_node *stored;
    sercat_reading outcome;
    struct problem error;
};

static struct attempt try_encoding(struct archive *archive, const struct encoding *encoding)
{
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;
    bool ok = decode_with(archive, encoding);
    struct attempt attempt = {encoding, ok ? archive->stored : NULL, .outcome = archive->outcome};

    if (!ok) {
        attempt.error = *context_first_error(context);
        context_forget(context, nproblems);
    }
    return attempt;
}

/* The attempts of all encodings that read by a declaration. */
struct trial {
    const struct encoding *first;
    struct attempt best;          /* the first that fits, or else the one that came furthest */
    const struct encoding *rival; /* another that fits, or NULL */
};

static struct trial try_binaries(struct archive *archive)
{
    struct trial trial = {0};

    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (!declared_is_binary(offer->encoding.operations))
            continue;
        struct attempt attempt = try_encoding(archive, &offer->encoding);
        if (trial.best.stored && attempt.stored)
            trial.rival = attempt.encoding;
        else if (!trial.first || attempt.stored ||
                 (!trial.best.stored && attempt.outcome.progress > trial.best.outcome.progress))
            trial.best = attempt;
        if (!trial.first)
            trial.first = attempt.encoding;
    }
    return trial;
}

/* Makes the best attempt the archive's own, with its tree or its error. */
static bool adopt(struct archive *archive, const struct trial *trial)
{
    sercat_context *context = archive->context;
    const struct attempt *best = &trial->best;
    const struct problem *error = &best->error;
    const char *note = archive->input->content.nbytes == 0 ? "the file is empty: " : "";

    archive->encoding = best->encoding;
    archive->stored = best->stored;
    archive->outcome = best->outcome;
    archive->is_typed = true;
    context->source_is_text = false;
    if (best->stored)
        return true;
    if (best->encoding != trial->first)
        note = context_printf(context, "read as %s: ", best->encoding->name);
    const char *as_text = declared_describe_text(context, archive->input->content);
    if (as_text)
        note = context_printf(context, "%s; as a binary: ", as_text);
    return sercat_report(context, error->kind,
                         error->has_offset ? context->source.bytes + error->offset : NULL,
                         error->path, "%s%s", note, error->message);
}

static bool has_control_byte(struct text content, size_t max_nbytes)
{
    for (size_t i = 0; i < content.nbytes && i < max_nbytes; i++) {
        uint8_t byte = (uint8_t)content.bytes[i];
        if (iscntrl(byte) && !isspace(byte))
            return true;
    }
    return false;
}

bool declared_looks_like_text(struct text content)
{
    return !has_control_byte(content, TEXT_SAMPLE_NBYTES);
}

const char *declared_describe_text(sercat_context *context, struct text content)
{
    if (!content.bytes || has_control_byte(content, content.nbytes) || !text_is_utf8(content))
        return NULL;
    content = text_skip_byte_order_mark(content);
    while (content.nbytes > 0 && isspace((uint8_t)content.bytes[0]))
        content = text_skip(content, 1);
    const char *end = memchr(content.bytes, '\n', content.nbytes);
    if (!end)
        return NULL;
    sercat_node line = node_string((struct text){content.bytes, (size_t)(end - content.bytes)});
    return context_printf(context, "this is text, but no format that sercat reads begins with %s",
                          node_description(context, &line));
}

/* The highest bidder among text archives. Unlike a search of the registry, this loads no plugin. */
static const struct encoding *find_text_encoding(const sercat_input *input)
{
    const struct encoding *winner = NULL;
    int highest = SERCAT_BID_NO;

    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        const sercat_encoding *operations = offer->encoding.operations;
        if (!operations || operations->model != SERCAT_MODEL_ARCHIVE ||
            !(operations->flags & SERCAT_TEXT) || !operations->bid)
            continue;
        int bid = operations->bid(input);
        if (bid > highest) {
            highest = bid;
            winner = &offer->encoding;
        }
    }
    return winner;
}

/*
 * A short binary may well be a JSON number, or even "[]", but hardly a record with members. Where
 * the root may be shown as any value, items or a final newline are enough.
 */
static bool is_surely_text(const struct archive *archive, const sercat_node *tree)
{
    const struct type *root = archive->reading.declaration->root;
    struct text content = archive->input->content;

    if (root && (root->nviews > 0 || root->kind == TYPE_LIST))
        return node_count(tree) > 0 || content.bytes[content.nbytes - 1] == '\n';
    return node_kind(tree) == SERCAT_RECORD && node_count(tree) > 0;
}

static bool try_text(struct archive *archive, const struct encoding *text)
{
    size_t nproblems = archive->context->nproblems;

    if (decode_with(archive, text)) {
        const sercat_node *first =
            archive->reading.many ? node_parts(archive->stored) : archive->stored;
        if (is_surely_text(archive, first))
            return true;
    }
    context_forget(archive->context, nproblems);
    return false;
}

/* When no binary fits: the encoding that the input was probably meant to have, or NULL. */
static const struct encoding *find_other_encoding(const struct archive *archive,
                                                  const struct encoding *text)
{
    if (text)
        return declared_looks_like_text(archive->input->content) ? text : NULL;
    const struct encoding *other = registry_encoding_for_input(archive->context, archive->input);
    return other && other->operations->model != SERCAT_MODEL_TYPED ? other : NULL;
}

bool declared_read(struct archive *archive)
{
    sercat_context *context = archive->context;
    const struct encoding *text =
        archive->input->content.bytes ? find_text_encoding(archive->input) : NULL;

    if (text && try_text(archive, text))
        return true;
    struct trial trial = try_binaries(archive);
    if (trial.rival)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the declaration fits this file both as %s and as %s; choose with "
                             "--from %s or --from %s",
                             trial.best.encoding->name, trial.rival->name,
                             trial.best.encoding->name, trial.rival->name);
    const struct encoding *other = trial.best.stored ? NULL : find_other_encoding(archive, text);
    if (other || context_first_error(context))
        return other && decode_with(archive, other);
    return adopt(archive, &trial);
}
