/* From a file to its stored tree: opening it, and reading it with one encoding. */
#include "io/snapshot.h"
#include "pipeline/load.h"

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
        archive->input = folder_enter_snapshot(context, archive->input);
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

sercat_node *decode_document(struct archive *archive, const sercat_input *input)
{
    const sercat_encoding *operations = archive->encoding->operations;
    struct decoding *decoding = &archive->outcome;

    *decoding = (struct decoding){
        .reading = {.many = archive->reading.many, .is_named = archive->reading.from != NULL},
        .declaration = archive->reading.declaration,
        .may_defer = archive->expects_types,
        .may_wrap = true,
    };
    sercat_node *stored = operations->read_with
                              ? operations->read_with(archive->context, input, &decoding->reading)
                              : operations->read(archive->context, input);
    return stored && decoding->has_wrappers ? wrappers_open(archive, stored) : stored;
}

bool decode_with(struct archive *archive, const struct encoding *encoding)
{
    sercat_context *context = archive->context;
    const sercat_encoding *operations = encoding->operations;

    if (!registry_can_read(operations))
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
    archive->stored =
        archive->reading.many ? many_read(archive) : decode_document(archive, archive->input);
    if (!archive->stored && !context_first_error(context))
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "the %s reader failed and gave no reason", encoding->name);
    return archive->stored != NULL;
}

bool archive_read(struct archive *archive)
{
    return archive_open(archive) && archive_decode(archive);
}
