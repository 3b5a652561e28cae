#include "pipeline/declared.h"

#include "declaration/apply.h"
#include "families/cereal/binary.h"
#include "pipeline/decode.h"
#include "pipeline/reshape.h"

#include <ctype.h>

/* How much of an input is looked at to tell damaged text from a binary. */
#define TEXT_SAMPLE_NBYTES 32

/* What came of reading the input with one encoding. */
struct attempt {
    const struct encoding *encoding;
    sercat_node *stored;
    sercat_node *partial;
    struct problem error;
};

static struct attempt try_binary(struct archive *archive, const char *name)
{
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;
    struct attempt attempt = {.encoding = registry_encoding_named(context, name)};

    if (decode_with(archive, attempt.encoding)) {
        attempt.stored = archive->stored;
        return attempt;
    }
    attempt.partial = context->partial;
    attempt.error = *context_first_error(context);
    context_forget(context, nproblems);
    return attempt;
}

/* Makes an attempt the archive's own, with its tree or its error. */
static bool adopt(struct archive *archive, const struct attempt *attempt, const char *note)
{
    sercat_context *context = archive->context;
    const struct problem *error = &attempt->error;

    archive->encoding = attempt->encoding;
    archive->stored = attempt->stored;
    archive->is_typed = true;
    context->source_is_text = false;
    context->partial = attempt->partial;
    return attempt->stored ||
           sercat_report(context, error->kind,
                         error->has_offset ? context->source.bytes + error->offset : NULL,
                         error->path, "%s%s", note, error->message);
}

/* The reading that came further; a first byte of 1 is rare unless it is the portable mark. */
static bool is_likelier_portable(struct text content, const struct problem *binary,
                                 const struct problem *portable)
{
    if (binary_blames_text_mode(binary) || binary_blames_text_mode(portable))
        return !binary_blames_text_mode(binary);
    if (portable->offset == 0)
        return false;
    return portable->offset - (text_starts_with(content, "\1") ? 0 : 1) > binary->offset;
}

static bool looks_like_text(struct text content)
{
    for (size_t i = 0; i < content.nbytes && i < TEXT_SAMPLE_NBYTES; i++) {
        uint8_t byte = (uint8_t)content.bytes[i];
        if (iscntrl(byte) && !isspace(byte))
            return false;
    }
    return true;
}

/* JSON or XML if one of them bids. Unlike a search of the registry, this loads no plugin. */
static const struct encoding *find_text_encoding(const struct archive *archive)
{
    const struct encoding *json = registry_encoding_named(archive->context, "json");
    const struct encoding *xml = registry_encoding_named(archive->context, "xml");

    if (xml->operations->bid(archive->input) > SERCAT_BID_NO)
        return xml;
    return json->operations->bid(archive->input) > SERCAT_BID_NO ? json : NULL;
}

/* A short binary may well be a JSON number, or even "[]", but hardly a record with members. */
static bool try_text(struct archive *archive, const struct encoding *text)
{
    size_t nproblems = archive->context->nproblems;

    if (decode_with(archive, text) && node_kind(archive->stored) == SERCAT_RECORD &&
        node_count(archive->stored) > 0)
        return true;
    context_forget(archive->context, nproblems);
    return false;
}

/* When neither binary fits: the encoding that the input was probably meant to have, or NULL. */
static const struct encoding *find_other_encoding(const struct archive *archive,
                                                  const struct encoding *text)
{
    if (text)
        return looks_like_text(archive->input->content) ? text : NULL;
    const struct encoding *other = registry_encoding_for_input(archive->context, archive->input);
    return other && other->operations->model != SERCAT_MODEL_TYPED ? other : NULL;
}

bool declared_read(struct archive *archive)
{
    sercat_context *context = archive->context;
    struct text content = archive->input->content;
    const struct encoding *text = content.bytes ? find_text_encoding(archive) : NULL;

    if (text && try_text(archive, text))
        return true;
    struct attempt binary = try_binary(archive, "binary");
    struct attempt portable = try_binary(archive, "portable");
    if (binary.stored && portable.stored)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the declaration fits this file both as a binary and as a portable "
                             "binary; choose with --from binary or --from portable");
    if (binary.stored || portable.stored)
        return adopt(archive, binary.stored ? &binary : &portable, "");

    const struct encoding *other = find_other_encoding(archive, text);
    if (other || context_first_error(context))
        return other && decode_with(archive, other);
    if (is_likelier_portable(content, &binary.error, &portable.error))
        return adopt(archive, &portable, "read as portable: ");
    return adopt(archive, &binary, content.nbytes == 0 ? "the file is empty: " : "");
}

/* Whether the tree is a container's, or the text form of one, whose arrays are tensors. */
static bool holds_tensors(const struct archive *archive)
{
    if (archive->encoding->operations->model != SERCAT_MODEL_ARCHIVE)
        return true;
    const struct schema *schema = registry_schema_for_tree(archive->context, archive->stored);
    return schema && strcmp(schema->name, "binsparse") == 0;
}

static bool take_own_view(struct archive *archive)
{
    const sercat_node *view = decode_own_view(archive);

    view = view ? reshape_dense_as_lists(archive->context, view) : NULL;
    archive->stored = view ? node_copy_tree(archive->context, view) : NULL;
    return archive->stored != NULL;
}

bool declared_apply(struct archive *archive)
{
    const struct reading *reading = &archive->reading;

    if (archive->encoding->operations->model == SERCAT_MODEL_TYPED)
        return true;
    /* An archive without bookkeeping means the same when it is taken for a view. */
    const struct application application = {
        .declaration = reading->declaration,
        .is_xml = strcmp(archive->encoding->name, "xml") == 0,
        .is_view = !apply_finds_bookkeeping(archive->stored),
        .needs_versions =
            reading->will_save || reading->keep_stored || reading->settings.validating,
        .sample = reading->sample ? reading->sample->stored : NULL,
    };
    return declaration_has_root(archive->context, reading->declaration) &&
           (!application.is_view || !holds_tensors(archive) || take_own_view(archive)) &&
           apply_declaration(archive->context, &application, archive->stored);
}
