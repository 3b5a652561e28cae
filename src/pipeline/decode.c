/* From a file to its stored tree: opening it, choosing an encoding, and reading with that. */
#include "encodings/foreign.h"
#include "infer/infer.h"
#include "io/snapshot.h"
#include "pipeline/load.h"

#include <ctype.h>

#define STANDARD_INPUT_NAME "<stdin>"

bool archive_open(struct archive *archive)
{
    sercat_context *context = archive->context;
    const char *file = snapshot_resolve(context, context->file, archive_default_extension);

    if (!file)
        return false;
    context->file = strcmp(file, "-") == 0 ? STANDARD_INPUT_NAME : file;
    archive->input = input_open(context, file);
    if (archive->input)
        context->source = archive->input->content;
    return archive->input != NULL;
}

const struct encoding *decode_encoding_named(sercat_context *context, const char *name,
                                             const char *option)
{
    const struct encoding *encoding = registry_encoding_named(context, name);

    if (!encoding && !context_first_error(context))
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "%s %s: there is no such format; sercat plugins lists them", option, name);
    return encoding;
}

static sercat_node *run_reader(struct archive *archive, const sercat_input *input, bool may_unwrap)
{
    const sercat_encoding *operations = archive->encoding->operations;

    archive->outcome =
        (sercat_reading){archive->reading.declaration, .many = archive->reading.many,
                         .is_named = archive->reading.from != NULL,
                         .may_defer = archive->expects_types, .may_unwrap = may_unwrap};
    return operations->read_with ? operations->read_with(archive->context, input, &archive->outcome)
                                 : operations->read(archive->context, input);
}

sercat_node *decode_document(struct archive *archive, const sercat_input *input)
{
    return run_reader(archive, input, false);
}

/* A wrapped binary that is declared, or that the catalogue knows, keeps its types and versions. */
static sercat_node *decode_unwrapping(struct archive *archive)
{
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;
    sercat_node *stored = run_reader(archive, archive->input, true);
    struct archive inner = {context, .reading = archive->reading, archive->outcome.wrapped};
    const char *near_miss;

    if (!inner.input)
        return stored;
    inner.reading.from = NULL;
    bool fits = inner.reading.declaration ? declared_read(&inner) && inner.is_typed
                                          : recognise_binary(&inner, &near_miss);
    if (!fits) {
        context_forget(context, nproblems);
        return decode_document(archive, archive->input);
    }
    archive->reading.entry = inner.reading.entry;
    archive->reading.declaration = inner.reading.declaration;
    archive->is_typed = true;
    return inner.stored;
}

bool decode_with(struct archive *archive, const struct encoding *encoding)
{
    sercat_context *context = archive->context;
    const sercat_encoding *operations = encoding->operations;

    if (!operations->read)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "%s can only be written",
                             encoding->name);
    if (!archive->input->content.bytes && !(operations->flags & SERCAT_DIRECTORY))
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this is a directory, but %s is a single file", encoding->name);
    context->source_is_text = operations->flags & SERCAT_TEXT;
    context->explain =
        registry_schema_named(archive_default_schema(operations->model))->operations->explain;
    archive->encoding = encoding;
    archive->is_typed = operations->model == SERCAT_MODEL_TYPED;
    archive->stored = archive->reading.many ? many_read(archive) : decode_unwrapping(archive);
    if (!archive->stored && !context_first_error(context))
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "the %s reader failed and gave no reason", encoding->name);
    return archive->stored != NULL;
}

static bool is_blank(struct text content)
{
    content = text_skip_byte_order_mark(content);
    for (size_t i = 0; i < content.nbytes; i++) {
        if (!isspace((uint8_t)content.bytes[i]))
            return false;
    }
    return true;
}

/* The end of a refusal, with the classes that a binary names. */
static const char *suggest_guess(const struct archive *archive)
{
    const char *classes = guess_class_names(archive->context, archive->input);

    return context_printf(archive->context, ", or take a first look with --guess%s%s",
                          *classes ? "; it names the classes " : "", classes);
}

static bool report_misfit(const struct archive *archive, const char *near_miss)
{
    return sercat_report(archive->context, SERCAT_INVALID, NULL, NULL, "%sno layout of %s fits",
                         near_miss, archive->reading.library->name);
}

/* The last resort, for an input on which no encoding bids. */
static bool decode_unrecognised(struct archive *archive)
{
    struct text content = archive->input->content;
    const char *message = NULL;

    if (!content.bytes)
        message = "this directory is no Zarr store, nor any other that sercat knows";
    else if (is_blank(content))
        message = "the file is empty; was it closed before its archive was destroyed and flushed?";
    if (message)
        return sercat_report(archive->context, content.bytes ? SERCAT_INVALID : SERCAT_UNSUPPORTED,
                             NULL, NULL, "%s", message);
    if (recognise_binary(archive, &message) || context_first_error(archive->context))
        return !context_first_error(archive->context);
    if (archive->reading.inferred && !archive->reading.library && !foreign_describe(content))
        return inferred_read(archive);
    const char *as_text = declared_describe_text(archive->context, content);
    if (as_text)
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the format is not recognised; %s", as_text);
    if (archive->reading.library)
        return report_misfit(archive, message);
    return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "the format is not recognised; %sif this is a binary archive, it has no "
                         "names or types of its own, so give them with --types or --like%s",
                         message, suggest_guess(archive));
}

/* Whether an input that an encoding failed on may have begun like one of its own by chance. */
static bool may_be_other_binary(const struct archive *archive, const sercat_encoding *operations)
{
    if (archive->reading.declaration || !archive->input->content.bytes)
        return false;
    if (archive->reading.from)
        return archive_framings(archive->reading.from) != 0;
    return operations->model == SERCAT_MODEL_TYPED ||
           (operations->flags & SERCAT_TEXT && !declared_looks_like_text(archive->input->content));
}

static bool decode_or_infer(struct archive *archive, const struct encoding *encoding)
{
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;
    const char *near_miss;

    if (decode_with(archive, encoding) || !may_be_other_binary(archive, encoding->operations))
        return archive->stored != NULL;
    context_forget(context, nproblems);
    if (recognise_binary(archive, &near_miss) || context_first_error(context))
        return !context_first_error(context);
    if (archive->reading.library)
        return report_misfit(archive, near_miss);
    if (archive->reading.inferred)
        return inferred_read(archive);
    /* Nothing else fits, so the encoding's own complaint stands. */
    decode_with(archive, encoding);
    struct problem *error = &context->problems[context->nproblems - 1];
    if (encoding->operations->model != SERCAT_MODEL_TYPED)
        return false;
    if (error->kind == SERCAT_UNSUPPORTED && !archive->reading.from)
        near_miss = context_printf(context, "the format is not recognised; %s", near_miss);
    error->message =
        context_printf(context, "%s%s%s%s", near_miss, *near_miss ? "as another binary: " : "",
                       error->message, suggest_guess(archive));
    return false;
}

bool decode_if_known(struct archive *archive)
{
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;
    const struct encoding *encoding = registry_encoding_for_input(context, archive->input);
    const char *near_miss;

    if (encoding &&
        (decode_with(archive, encoding) || !may_be_other_binary(archive, encoding->operations)))
        return archive->stored != NULL;
    context_forget(context, nproblems);
    return recognise_binary(archive, &near_miss);
}

static bool choose_and_decode(struct archive *archive)
{
    sercat_context *context = archive->context;
    const struct encoding *encoding;

    if (archive->reading.from) {
        encoding = decode_encoding_named(context, archive->reading.from, "--from");
        return encoding && decode_or_infer(archive, encoding);
    }
    if (archive->reading.declaration)
        return declared_read(archive);
    encoding = registry_encoding_for_input(context, archive->input);
    if (encoding)
        return decode_or_infer(archive, encoding);
    return !context_first_error(context) && decode_unrecognised(archive);
}

static bool is_surely_own(const struct archive *archive)
{
    const sercat_encoding *operations = archive->encoding ? archive->encoding->operations : NULL;

    return operations && operations->bid && operations->bid(archive->input) >= SERCAT_BID_LIKELY;
}

bool archive_decode(struct archive *archive)
{
    if (choose_and_decode(archive))
        return true;
    const struct problem *error = context_first_error(archive->context);
    const char *message = foreign_describe(archive->input->content);
    /* An encoding that has claimed the input knows better what is wrong with it. */
    if (message && error && error->kind != SERCAT_SYSTEM && !is_surely_own(archive)) {
        context_forget(archive->context, 0);
        sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL, "%s", message);
    }
    return false;
}

bool archive_read(struct archive *archive)
{
    return archive_open(archive) && archive_decode(archive);
}
