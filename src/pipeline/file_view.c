/* What one file of a directory or a ZIP archive is shown as, of files.h. */
#include "container/container.h"
#include "io/filter.h"
#include "io/snapshot.h"
#include "pipeline/files.h"
#include "pipeline/load.h"

#define MAX_NESTED_FOLDERS 128
#define MAX_NESTED_ZIPS 8
/* No one ZIP archive compresses better, and layers of them could multiply the work without end. */
#define MAX_ZIP_RATIO 1032
#define MAX_TRIED_TWICE_NBYTES (1 << 20)

struct file {
    sercat_context *context;
    const sercat_input *input;
    const sercat_encoding *named; /* the encoding that its extension stands for, or NULL */
    bool is_text;
};

static bool is_text(struct text content)
{
    return content.bytes && !memchr(content.bytes, '\0', content.nbytes) && text_is_utf8(content);
}

sercat_node file_as_it_is(sercat_context *context, struct text content)
{
    if (content.nbytes > NODE_MAX_LENGTH)
        return array_vector(context, sercat_element_of(SERCAT_TYPE_UINT8), content.bytes,
                            content.nbytes);
    return is_text(content) ? node_string(content) : node_bytes(content);
}

/* The extension that names the format, which comes before that of a compression. */
static struct text extension_of(const sercat_input *input)
{
    struct text name = text_of(input->name);

    if (input->compression) {
        struct text stem = {name.bytes, name.nbytes - snapshot_extension(name).nbytes};
        name = snapshot_extension(stem).nbytes > 0 ? stem : name;
    }
    return snapshot_extension(name);
}

static bool has_document_per_line(const sercat_input *input)
{
    return input->content.bytes && registry_lists_extension(".jsonl .ndjson", extension_of(input));
}

static const sercat_encoding *encoding_by_extension(sercat_context *context,
                                                    const sercat_input *input)
{
    struct text extension = has_document_per_line(input) ? text_of(".json") : extension_of(input);
    const struct encoding *encoding =
        extension.nbytes > 0 ? registry_encoding_for_extension(context, extension) : NULL;
    /* If the plugin is missing, reading the file will say so. */
    context_forget(context, 0);
    return encoding ? encoding->operations : NULL;
}

/* Whether the name says that the file is an archive. Many binaries that are none end in .bin. */
static bool is_named_archive(const struct file *file)
{
    return file->named && file->named->model != SERCAT_MODEL_TYPED;
}

static bool is_surely_of(const struct file *file, const struct encoding *encoding)
{
    return encoding && encoding->operations->bid &&
           encoding->operations->bid(file->input) >= SERCAT_BID_LIKELY;
}

/*
 * Whether a file is worth reading as an archive. A word or a number in a text file is not taken for
 * JSON. Trying the catalogue takes memory, so a small binary is first tried in a scratch context.
 */
static bool may_be_archive(const struct file *file, const struct reading *reading)
{
    if (is_named_archive(file) || input_is_folder(file->input) ||
        is_surely_of(file, registry_encoding_for_input(file->context, file->input)))
        return true;
    if (file->is_text || file->input->content.nbytes > MAX_TRIED_TWICE_NBYTES)
        return !file->is_text;

    struct archive trial = {context_new_scratch(file->context), *reading, .input = file->input};
    bool is_known = detect_if_known(&trial);
    archive_close(&trial);
    return is_known;
}

/* Whether a failure to read the file is its fault, and no mere sign that it is no archive. */
static bool is_damaged(const struct file *file, const struct archive *archive)
{
    const struct problem *error = context_first_error(file->context);

    if (!error || error->kind == SERCAT_LIMIT || error->kind == SERCAT_SYSTEM)
        return error != NULL;
    if (file->is_text)
        return is_named_archive(file) &&
               (error->kind == SERCAT_INVALID || !(file->named->flags & SERCAT_TEXT));
    return is_named_archive(file) || input_is_folder(file->input) ||
           (is_surely_of(file, archive->encoding) &&
            !(archive->encoding->operations->flags & SERCAT_TEXT));
}

static bool view_untyped(const struct file *file, struct archive *result)
{
    struct archive archive = *result;

    archive.reading.declaration = NULL;
    archive.reading.entry = NULL;
    archive.reading.library = NULL;
    archive.reading.sample = NULL;
    if (may_be_archive(file, &archive.reading) &&
        (is_named_archive(file) ? archive_decode(&archive) : detect_if_known(&archive)) &&
        archive_check(&archive) && archive_view(&archive)) {
        *result = archive;
        return true;
    }
    if (is_damaged(file, &archive))
        return false;
    context_forget(file->context, 0);
    sercat_node content = file_as_it_is(file->context, file->input->content);
    result->view = node_keep(file->context, &content);
    return true;
}

/*
 * --types is meant for the files that it fits. Any other is read without it, unless its name says
 * that it is a binary archive and nothing else reads it.
 */
static bool view_typed(const struct file *file, struct archive *result)
{
    sercat_context *context = file->context;
    struct archive archive = *result;

    if (archive_decode(&archive) && archive_check(&archive) && archive_view(&archive)) {
        *result = archive;
        return true;
    }
    sercat_context *misfit = context_new_scratch(context);
    context_copy_problems(misfit, context);
    context_forget(context, 0);
    bool ok = view_untyped(file, result);
    if (ok && file->named && !is_named_archive(file) && !result->encoding) {
        context_copy_problems(context, misfit);
        ok = false;
    } else if (ok && archive.stored && file->named) {
        sercat_report(context, SERCAT_DEPARTURE, NULL, NULL, "this file does not fit the types");
    }
    context_free(misfit);
    return ok;
}

/* Counts a folder into the reading of what it holds. */
static bool enter_folder(sercat_context *context, const sercat_input *folder,
                         struct reading *reading)
{
    if (folder->content.bytes && ++reading->nzips > MAX_NESTED_ZIPS)
        return sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                             "ZIP archives are nested more than %d deep", MAX_NESTED_ZIPS);
    if (reading->nzips > 1 && folder->content.nbytes / MAX_ZIP_RATIO > folder->file_nbytes)
        return sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                             "nested ZIP archives expand more than %d-fold; unpack the outer one",
                             MAX_ZIP_RATIO);
    return ++reading->nfolders <= MAX_NESTED_FOLDERS ||
           sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                         "directories are nested more than %d deep", MAX_NESTED_FOLDERS);
}

/* A file that merely begins like a compressed one, and is not named so, stays as it is. */
static const sercat_input *expand(sercat_context *context, const sercat_input *input)
{
    bool is_named = filter_for_extension(snapshot_extension(text_of(input->name))) ||
                    encoding_by_extension(context, input);
    const sercat_input *expanded = input_expand(context, input);

    if (expanded || is_named || context_first_error(context)->kind != SERCAT_INVALID)
        return expanded;
    context_forget(context, 0);
    return input;
}

static bool view_input(struct archive *archive, const sercat_input *input)
{
    sercat_context *context = archive->context;
    const struct file file = {context, input,
                              input->content.bytes ? encoding_by_extension(context, input) : NULL,
                              is_text(input->content)};

    if (input_is_folder(input) && !enter_folder(context, input, &archive->reading))
        return false;
    archive->reading.many = has_document_per_line(input);
    if (archive->reading.many &&
        text_trim_start(text_skip_byte_order_mark(input->content)).nbytes == 0) {
        archive->view = &node_empty_list;
        return true;
    }
    archive->input = input;
    context->source = input->content;
    context->line_cache = (struct line_cache){0};
    return archive->reading.declaration || archive->reading.library ? view_typed(&file, archive)
                                                                    : view_untyped(&file, archive);
}

bool file_view(struct archive *archive, const sercat_input *folder, const char *name)
{
    sercat_context *context = archive->context;
    const sercat_input *input = folder_open_archive(context, folder, name);
    const char *link = input ? NULL : folder_broken_link(context, folder, name);

    if (link) {
        context_forget(context, 0);
        sercat_node placeholder = container_placeholder(
            context, &(sercat_storage){.link = SERCAT_SOFT_LINK, .target = link});
        archive->view = node_keep(context, &placeholder);
        return true;
    }
    /* Every format would claim a directory whose entries cannot be looked at. */
    if (!input || (!input->content.bytes && !sercat_input_list(context, input)))
        return false;
    if (filter_for_input(input))
        input = expand(context, input);
    return input && view_input(archive, input) && context_has_room(context, 0);
}
