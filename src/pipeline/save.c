/* From a loaded archive to a file, of archive.h. */
#include "pipeline/archive.h"

#include "container/container.h"
#include "declaration/declaration.h"
#include "io/destination.h"
#include "io/snapshot.h"
#include "pipeline/files.h"
#include "pipeline/load.h"
#include "pipeline/reshape.h"

#include <strings.h>
#include <sys/stat.h>

struct target {
    const struct encoding *encoding;
    const char *pattern;
    const struct filter *filter; /* or NULL */
    const struct saving *saving;
};

/* The extension that tells the format, which is the one before a filter's, such as ".gz". */
static struct text format_extension(const char *name, const struct filter **filter)
{
    struct text stem = text_of(name);

    while (stem.nbytes > 1 && stem.bytes[stem.nbytes - 1] == '/')
        stem.nbytes--;
    struct text extension = snapshot_extension(stem);
    *filter = filter_for_extension(extension);
    stem.nbytes -= extension.nbytes;
    return *filter ? snapshot_extension(stem) : extension;
}

/* Whether an archive was read from a file with this extension, in any case. */
static bool has_extension(const struct archive *archive, struct text extension)
{
    const struct filter *filter;
    struct text own = format_extension(archive->context->file, &filter);

    return own.nbytes > 0 && own.nbytes == extension.nbytes &&
           strncasecmp(own.bytes, extension.bytes, own.nbytes) == 0;
}

static const struct encoding *encoding_for_extension(const struct archive *archive,
                                                     const char *operand, struct text extension)
{
    sercat_context *context = archive->context;
    const struct encoding *encoding =
        extension.nbytes > 0 ? registry_encoding_for_extension(context, extension) : NULL;

    if (encoding || context_first_error(context))
        return encoding;
    if (has_extension(archive, extension))
        return archive->encoding;
    if (archive->reading.like && has_extension(archive->reading.like, extension))
        return archive->reading.like->encoding;
    sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                  "the name %s does not say which format to write; give one with --to", operand);
    return NULL;
}

/* A program may name its portable binaries as others name their plain ones. */
static const struct encoding *as_owner_writes(const struct archive *archive,
                                              const struct encoding *encoding)
{
    const struct catalogue_entry *entry = archive->reading.entry;

    if (!encoding || !entry || !entry->encoding || !decode_takes_declaration(encoding->operations))
        return encoding;
    return decode_encoding_named(archive->context, entry->encoding, "the declaration's encoding");
}

/* Whoever names a directory, such as a model's or a store, expects that to change. */
static void warn_if_directory(sercat_context *context, const char *operand, const char *output)
{
    struct stat status;

    if (strcmp(operand, output) != 0 && stat(operand, &status) == 0 && S_ISDIR(status.st_mode))
        sercat_report(context, SERCAT_WARNING, NULL, NULL,
                      "the directory %s stays as it is: without --to, the output is %s", operand,
                      output);
}

bool archive_keeps_format(const struct archive *archive, const struct saving *saving)
{
    const struct filter *filter;
    struct text extension = format_extension(saving->operand, &filter);

    if (saving->to)
        return strcmp(saving->to, archive->encoding->name) == 0;
    return saving->prefers_own_format &&
           (extension.nbytes == 0 || has_extension(archive, extension));
}

/* An encoding that only reads may have a twin that also writes, and that has the extension. */
static const struct encoding *own_writer(const struct archive *archive, struct text extension)
{
    const sercat_encoding *own = archive->encoding->operations;
    const struct encoding *twin =
        own->write || extension.nbytes == 0
            ? NULL
            : registry_encoding_for_extension(archive->context, extension);

    return twin && own->read_with && twin->operations->read_with == own->read_with
               ? twin
               : archive->encoding;
}

static bool names_directory(const char *operand)
{
    return *operand && operand[strlen(operand) - 1] == '/';
}

static bool choose_target(const struct archive *archive, const struct saving *saving,
                          struct target *target)
{
    sercat_context *context = archive->context;
    struct text extension = format_extension(saving->operand, &target->filter);

    target->pattern = saving->operand;
    if (archive_keeps_format(archive, saving)) {
        target->encoding = own_writer(archive, extension);
    } else if (saving->to) {
        target->encoding = decode_encoding_named(context, saving->to, "--to");
    } else if (extension.nbytes == 0 && context->settings.shard_size > 0) {
        target->encoding = registry_encoding_named(context, archive_sharded_encoding);
    } else if (extension.nbytes > 0 || target->filter || names_directory(saving->operand)) {
        target->encoding =
            as_owner_writes(archive, encoding_for_extension(archive, saving->operand, extension));
    } else if (destination_is_stream(saving->operand)) {
        target->encoding = registry_encoding_named(context, archive_default_encoding);
    } else {
        target->pattern =
            snapshot_with_extension(context, saving->operand, archive_default_extension);
        warn_if_directory(context, saving->operand, target->pattern);
        target->encoding =
            registry_encoding_for_extension(context, text_of(archive_default_extension));
    }
    return target->encoding != NULL;
}

static bool check_target(sercat_context *context, const struct saving *saving,
                         const struct target *target)
{
    const sercat_encoding *operations = target->encoding->operations;
    bool is_standard_output = strcmp(target->pattern, "-") == 0;
    bool is_container =
        operations->model == SERCAT_MODEL_GROUPS || operations->model == SERCAT_MODEL_GROUP;
    const char *complaint = NULL;

    if (!operations->write)
        complaint = "can only be read; write another format, such as safetensors, torch or json";
    else if (operations->flags & SERCAT_DIRECTORY && (is_standard_output || target->filter))
        complaint = "is a directory, so it cannot go through a pipe, or be compressed as a whole";
    else if (!(operations->flags & SERCAT_TEXT) && is_standard_output && saving->to_terminal)
        complaint = "is not text, so it is not written to a terminal; redirect it, or name a file";
    else if (context->settings.shard_size > 0 && operations->leftovers != SERCAT_LEFTOVERS_APART)
        complaint = "has no shards; --shard-size goes with --to shards";
    if (complaint)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "%s %s",
                             target->encoding->name, complaint);
    if (context->settings.compress >= 0 && !target->filter && !is_container)
        sercat_report(
            context, SERCAT_WARNING, NULL, NULL,
            "--compress has no effect on %s unless the output's name ends in .gz, .zst or "
            "the like",
            target->encoding->name);
    return true;
}

/* The archive that --guess has read, if that gave this one its types; or else NULL. */
static const struct archive *guessed_origin(const struct archive *archive)
{
    const struct archive *origin = archive->reading.sample ? archive->reading.sample : archive;
    const struct inferred *inferred = origin->reading.inferred;

    return inferred && inferred->declaration && !inferred->twin && origin->is_declared ? origin
                                                                                       : NULL;
}

/* An archive in text must have the names and types that its program expects. */
static bool check_names(const struct archive *archive)
{
    return !guessed_origin(archive) ||
           sercat_report(archive->context, SERCAT_LOSS, NULL, NULL,
                         "the names and types of a guess are made up, so the binary's own program "
                         "could not load this; --to plain writes the view");
}

static const sercat_node *typed_tree(const struct archive *archive, const struct saving *saving,
                                     const sercat_encoding *target)
{
    const struct archive *origin = guessed_origin(archive);
    bool is_big_endian_guess = origin && archive_is_big_endian(origin);
    bool is_archive = registry_is_archive_model(archive->encoding->operations->model);
    const char *complaint = NULL;

    archive->context->settings.big_endian |= is_big_endian_guess;
    if (edits_exist(archive) || saving->layout)
        complaint =
            "--path, --rename, --ignore, --dtype and --layout give the plain view, and that "
            "cannot be written as a cereal binary; sercat set changes the values in one";
    else if (!archive->is_typed)
        complaint = context_printf(
            archive->context,
            "a binary needs the width of every value; give them with --types or --like%s",
            is_archive ? "" : ", or give --to torch for a PyTorch file");
    else if (is_big_endian_guess && origin->encoding->operations != target)
        complaint = "a guess leaves big-endian numbers as raw bytes, so give --to portable";
    if (complaint) {
        sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL, "%s", complaint);
        return NULL;
    }
    if (archive->reading.declaration &&
        archive->reading.declaration->size_type == SERCAT_TYPE_UINT32)
        node_mark(archive->stored, NODE_SHORT_SIZES);
    return files_report_dropped(archive) ? archive->stored : NULL;
}

/* A --like sample without types cannot give a view back its pointers and class versions. */
static bool check_bookkeeping(const struct archive *archive)
{
    const struct archive *sample = archive->reading.like;

    return !sample || archive->is_typed || archive->reading.sample ||
           !apply_finds_bookkeeping(sample->stored) || apply_finds_bookkeeping(archive->stored) ||
           sercat_report(archive->context, SERCAT_LOSS, NULL, NULL,
                         "this lacks the pointers and class versions of %s, and only --types can "
                         "put them back; sercat set needs no types",
                         sample->context->file);
}

/* Binsparse's own programs name their files such as "matrix.bsp.h5". */
static bool asks_for_tensors(const char *operand)
{
    const char *name = operand;

    for (const char *slash; (slash = strchr(name, '/')) && slash[strspn(slash, "/")];)
        name = slash + 1;
    return strcasestr(name, ".bsp.") != NULL;
}

/* Whether the stored tree means anything to an encoding of SERCAT_MODEL_ARCHIVE. */
static bool is_stored_as_archive(const struct archive *archive)
{
    const struct archive *sample = archive->reading.sample;

    return (sample && sample->hooks.lower) ||
           (archive->encoding->operations->model != SERCAT_MODEL_VIEW &&
            !archive_is_container(archive) && !input_is_folder(archive->input));
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat left_status;
    struct stat right_status;

    return stat(left, &left_status) == 0 && stat(right, &right_status) == 0 &&
           left_status.st_dev == right_status.st_dev && left_status.st_ino == right_status.st_ino;
}

/* Edits work on the view, which lacks what cereal needs to load the whole archive again. */
static bool check_edits(const struct archive *archive)
{
    return !edits_exist(archive) || archive->reading.selector || !is_stored_as_archive(archive) ||
           !apply_finds_bookkeeping(archive->stored) ||
           sercat_report(archive->context, SERCAT_LOSS, NULL, NULL,
                         "--rename, --ignore and --dtype drop the pointers and class versions that "
                         "cereal needs; give --to plain for the view, or use sercat set");
}

/* Whether another encoding than the target's is the only one that understands the stored tree. */
static bool has_foreign_tree(const struct archive *archive, const sercat_encoding *target)
{
    const struct archive *origin = archive->reading.sample ? archive->reading.sample : archive;
    const sercat_encoding *own = origin->encoding->operations;

    return own->flags & SERCAT_OWN_TREE && !archive->is_declared && own != target;
}

/* The view without what the target has no use for, or NULL if something else would be lost. */
static const sercat_node *view_for(struct archive *archive, const struct saving *saving,
                                   const sercat_encoding *target)
{
    sercat_context *context = archive->context;

    archive->wants_array =
        target->model == SERCAT_MODEL_ARRAY || target->model == SERCAT_MODEL_TENSOR;
    archive->keeps_storage = target->flags & SERCAT_KEEPS_STORAGE;
    const sercat_node *view = archive_view(archive);
    if (!view)
        return NULL;
    /* A store that is written over itself keeps its stray files, so they must not go in again. */
    if (target->owns && target->leftovers == SERCAT_LEFTOVERS_MARKED &&
        is_same_file(context->file, saving->operand))
        view = files_drop(archive, view);
    if (!container_report_unread(context, SERCAT_LOSS, view, archive->path) ||
        !container_report_details(context, archive->parted_details,
                                  path_string(context, archive->path)) ||
        (archive->is_edited && archive->keeps_storage && !container_check_links(context, view)))
        return NULL;
    return archive_fit_marker(context, view, target);
}

static const sercat_node *tree_for_model(struct archive *archive, const struct saving *saving,
                                         const sercat_encoding *target)
{
    enum sercat_model model = target->model;

    if (model == SERCAT_MODEL_TYPED)
        return typed_tree(archive, saving, target);
    if (model == SERCAT_MODEL_ARCHIVE && !edits_exist(archive) && !saving->layout &&
        !has_foreign_tree(archive, target) && is_stored_as_archive(archive))
        return check_bookkeeping(archive) && check_names(archive) ? archive->stored : NULL;
    if (model == SERCAT_MODEL_ARCHIVE && !check_edits(archive))
        return NULL;
    const sercat_node *view = view_for(archive, saving, target);
    if (view && saving->layout)
        view = reshape_layout(archive->context, view, archive->path, saving->layout);
    if (!view || model == SERCAT_MODEL_ARCHIVE || model == SERCAT_MODEL_VIEW)
        return view;
    return reshape_for_model(archive->context, view, archive->path, target,
                             asks_for_tensors(saving->operand));
}

/* Without a tree, writes the bytes that the saving has. */
static bool write_tree(const struct archive *archive, const sercat_node *tree,
                       const struct target *target, const char **numbered_name)
{
    sercat_context *context = archive->context;
    const sercat_encoding *operations = target->encoding->operations;
    const struct destination_request request = {
        .pattern = target->pattern,
        .default_extension = archive_default_extension,
        .is_directory = operations->flags & SERCAT_DIRECTORY,
        .filter = target->filter,
        .bid = operations->bid,
        .owns = operations->owns,
        .replaces_namesakes = operations->leftovers == SERCAT_LEFTOVERS_APART,
    };
    struct destination *destination = destination_open(context, &request);

    if (!destination)
        return false;
    sercat_output *output = destination_output(destination);
    for (size_t i = 0; i < target->saving->nparts; i++)
        files_write_bytes(output, target->saving->bytes[i]);
    if ((!tree || operations->write(context, tree, output)) &&
        files_copy(archive, operations, output))
        return destination_commit(destination, numbered_name);
    destination_abandon(destination);
    if (!context_first_error(context))
        sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "the %s writer failed and gave no reason",
                      target->encoding->name);
    return false;
}

bool archive_save(struct archive *archive, const struct saving *saving, const char **numbered_name)
{
    struct target target = {.saving = saving};

    if (!choose_target(archive, saving, &target) ||
        !check_target(archive->context, saving, &target))
        return false;
    if (saving->bytes)
        return write_tree(archive, NULL, &target, numbered_name);
    /* Colour is for what is printed, never for a file. */
    archive->context->settings.colour &= strcmp(target.pattern, "-") == 0;
    const sercat_node *tree = tree_for_model(archive, saving, target.encoding->operations);
    archive->context->explain = tree == archive->stored ? archive->hooks.explain : NULL;
    if (tree == archive->stored && archive->is_declared &&
        target.encoding->operations->model != SERCAT_MODEL_TYPED &&
        !apply_allows_text(archive->context, archive->reading.declaration, tree))
        return false;
    if (tree == archive->stored && archive->is_typed && archive->hooks.check_output &&
        !archive->hooks.check_output(archive->context, tree, target.encoding->name))
        return false;
    size_t nproblems = archive->context->nproblems;
    bool ok = tree &&
              container_check_details(archive->context, tree,
                                      target.encoding->operations->kept_details, NULL) &&
              write_tree(archive, tree, &target, numbered_name);
    path_prefix_problems(archive->context, nproblems, archive->path);
    return ok;
}
