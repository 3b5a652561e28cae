/* From a file to its view, of archive.h. */
#include "pipeline/archive.h"

#include "families/shogun/shogun.h"
#include "io/snapshot.h"
#include "pipeline/declared.h"
#include "pipeline/decode.h"
#include "pipeline/reshape.h"

#include <ctype.h>

#define STANDARD_INPUT_NAME "<stdin>"

void archive_init(struct archive *archive, const struct reading *reading, const char *operand)
{
    *archive = (struct archive){context_new(&reading->settings, operand), .reading = *reading};
    archive->context->declaration = reading->declaration;
}

void archive_close(struct archive *archive)
{
    context_free(archive->context);
    *archive = (struct archive){0};
}

static bool open_input(struct archive *archive)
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

static bool is_blank(struct text content)
{
    content = text_skip_byte_order_mark(content);
    for (size_t i = 0; i < content.nbytes; i++) {
        if (!isspace((uint8_t)content.bytes[i]))
            return false;
    }
    return true;
}

static bool report_unrecognised(const struct archive *archive)
{
    struct text content = archive->input->content;
    const char *message = "the format is not recognised; if this is a cereal binary, it has no "
                          "names or types of its own, so give them with --types or --like";

    if (!content.bytes)
        message = "this directory is no Zarr store, nor any other that sercat knows";
    else if (is_blank(content))
        message = "the file is empty; was it closed before its archive was destroyed and flushed?";
    return sercat_report(archive->context, SERCAT_INVALID, NULL, NULL, "%s", message);
}

static bool choose_and_decode(struct archive *archive)
{
    sercat_context *context = archive->context;
    const struct encoding *encoding;

    if (archive->reading.from) {
        encoding = decode_encoding_named(context, archive->reading.from, "--from");
        return encoding && decode_with(archive, encoding);
    }
    if (archive->reading.declaration)
        return declared_read(archive);
    encoding = registry_encoding_for_input(context, archive->input);
    if (encoding)
        return decode_with(archive, encoding);
    return !context_first_error(context) && report_unrecognised(archive);
}

/* A byte order mark and then an ASCII character, in either byte order. */
static bool is_utf16(struct text content)
{
    const char *bytes = content.bytes;

    return content.nbytes >= 4 &&
           ((text_starts_with(content, "\xFF\xFE") && bytes[2] && !bytes[3]) ||
            (text_starts_with(content, "\xFE\xFF") && !bytes[2] && bytes[3]));
}

bool archive_read(struct archive *archive)
{
    if (!open_input(archive))
        return false;
    if (choose_and_decode(archive))
        return true;
    if (is_utf16(archive->input->content)) {
        context_forget(archive->context, 0);
        sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "the text is UTF-16; turn it into UTF-8 with iconv -f UTF-16 -t UTF-8");
    }
    return false;
}

/* Gives a checked archive the names, types and bookkeeping of the --like sample. */
static bool follow_sample(struct archive *archive, const struct archive *sample)
{
    const sercat_schema *schema = sample->schema->operations;

    if (archive->schema == sample->schema && schema == shogun_schema() &&
        !shogun_has_names(archive->stored))
        return shogun_take_names(archive->context, archive->stored, sample->stored);
    const sercat_node *view = decode_raise(archive, false);
    view = view ? reshape_dense_as_lists(archive->context, view) : NULL;
    archive->stored = view ? schema->lower(archive->context, view, sample->stored) : NULL;
    archive->schema = sample->schema;
    archive->is_typed = sample->is_typed;
    return archive->stored != NULL;
}

bool archive_check(struct archive *archive)
{
    if (archive->reading.declaration) {
        bool ok = declared_apply(archive);
        archive->schema = registry_schema_named("cereal");
        archive->is_typed = ok;
        return ok;
    }
    return decode_own_schema(archive) &&
           (!archive->reading.sample || follow_sample(archive, archive->reading.sample));
}

bool archive_load(struct archive *archive)
{
    return archive_read(archive) && archive_check(archive);
}

const sercat_node *archive_view(struct archive *archive)
{
    const struct selector *selector = archive->reading.selector;

    if (archive->view)
        return archive->view;
    archive->view = decode_raise(archive, archive->reading.keep_stored);
    if (archive->view && selector)
        archive->view = selector_apply(archive->context, selector, archive->view, &archive->path);
    return archive->view;
}
