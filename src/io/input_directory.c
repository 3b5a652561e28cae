/*
 * What is inside a directory or a ZIP archive that was given as input. Inner directories share the
 * outermost one's descriptor, so that a store of any size keeps one open.
 */
#include "io/directory.h"
#include "io/folder.h"
#include "io/reading.h"
#include "io/zip.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Anything smaller is cheaper to read. */
#define MIN_MAPPED_NBYTES (64 << 10)

/* A repository in Hugging Face's cache. */
#define CACHE_PREFIX "models--"
#define CACHE_REFERENCE "refs/main"

static bool has_member(const sercat_input *folder, const char *name)
{
    struct buffer path = {0};
    bool names_folder = text_ends_with(text_of(name), "/");

    buffer_printf(&path, "%s%s%s", folder->inner, *folder->inner ? "/" : "", name);
    path.bytes[path.nbytes - names_folder] = '\0';
    bool is_there = (!names_folder && zip_find(folder->zip, path.bytes)) ||
                    zip_has_folder(folder->zip, path.bytes);
    buffer_free(&path);
    return is_there;
}

bool sercat_input_has(const sercat_input *directory, const char *name)
{
    struct entry entry;

    if (directory->zip)
        return has_member(directory, name);
    if (directory->directory < 0 || !directory_holds(name))
        return false;
    int error_number = entry_find(directory, name, &entry);
    entry_close(&entry);
    if (error_number == 0 && text_ends_with(text_of(name), "/") && S_ISREG(entry.status.st_mode))
        return false;
    /* An entry that cannot be reached must not pass for a missing one: opening it will say why. */
    return error_number != ENOENT && error_number != ENOTDIR;
}

const char *folder_path(sercat_context *context, const sercat_input *folder, const char *name)
{
    const char *inner = folder->inner ? folder->inner : "";

    return context_printf(context, "%s%s%s", inner, *inner && *name ? "/" : "", name);
}

static void *report_errno(sercat_context *context, const char *path, int error_number)
{
    sercat_report(context, error_number == ENOENT ? SERCAT_INVALID : SERCAT_SYSTEM, NULL, NULL,
                  "cannot open %s: %s", *path ? path : "the directory", strerror(error_number));
    return NULL;
}

static sercat_input *inner_folder(sercat_context *context, const sercat_input *outer,
                                  const char *path)
{
    sercat_input *inner = input_new(context, (struct text){NULL, 0});

    inner->directory = outer->directory;
    inner->root = outer->root;
    inner->watch = outer->watch;
    inner->zip = outer->zip;
    inner->ledger = outer->ledger;
    inner->inner = path;
    return inner;
}

static sercat_input *open_member(sercat_context *context, const sercat_input *folder,
                                 const char *path)
{
    const struct zip_member *member = zip_find(folder->zip, path);

    if (member)
        return zip_open(context, folder->zip, member);
    if (zip_has_folder(folder->zip, path))
        return inner_folder(context, folder, path);
    return zip_check(context, folder->zip) ? report_errno(context, path, ENOENT) : NULL;
}

static sercat_input *load_entry(sercat_context *context, const sercat_input *directory,
                                const struct entry *entry, const char *path)
{
    if (S_ISDIR(entry->status.st_mode)) {
        sercat_input *inner = inner_folder(context, directory, path);

        inner->place = context_printf(context, "%s", entry->path);
        inner->is_linked = entry->is_linked;
        return inner;
    }
    if (!S_ISREG(entry->status.st_mode)) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "%s %s", path,
                      S_ISLNK(entry->status.st_mode)
                          ? "is reached by a symbolic link that is broken, loops or leaves the "
                            "directory; copy with cp -rL"
                          : "is neither a regular file nor a directory");
        return NULL;
    }

    int descriptor = entry_open(entry);
    if (descriptor < 0)
        return report_errno(context, path, errno);
    watch_entry(directory->watch, entry->path, &entry->status);
    sercat_input *input =
        input_load(context, descriptor, path, entry->status.st_size >= MIN_MAPPED_NBYTES);
    close(descriptor);
    return input;
}

static sercat_input *open_on_disk(sercat_context *context, const sercat_input *directory,
                                  const char *name, const char *path)
{
    struct entry entry;

    if (directory->directory < 0)
        return report_errno(context, path, ENOTDIR);
    if (!directory_holds(name)) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s lies outside the directory", name);
        return NULL;
    }
    int error_number = entry_find(directory, name, &entry);
    sercat_input *input = error_number == 0 ? load_entry(context, directory, &entry, path)
                                            : report_errno(context, path, error_number);
    entry_close(&entry);
    return input;
}

static sercat_input *open_entry(sercat_context *context, const sercat_input *folder,
                                const char *name)
{
    const char *path = folder_path(context, folder, name);
    sercat_input *input = folder->zip ? open_member(context, folder, path)
                                      : open_on_disk(context, folder, name, path);

    if (!input)
        return NULL;
    input->name = path;
    return input->content.bytes ? input_index(context, input) : input;
}

const sercat_input *sercat_input_open(sercat_context *context, const sercat_input *directory,
                                      const char *name)
{
    const sercat_input *input = open_entry(context, directory, name);

    if (input && input->content.bytes)
        ledger_add(directory->ledger, context, input->name);
    return input;
}

void sercat_input_account(sercat_context *context, const sercat_input *directory, const char *name)
{
    if (input_is_folder(directory))
        ledger_add(directory->ledger, context, folder_path(context, directory, name));
}

const sercat_input *folder_open_archive(sercat_context *context, const sercat_input *folder,
                                        const char *name)
{
    sercat_input *input = open_entry(context, folder, name);

    if (input && !input->content.bytes)
        input->ledger = ledger_new(context);
    return input;
}

const char *folder_broken_link(sercat_context *context, const sercat_input *folder,
                               const char *name)
{
    char text[PATH_MAX];
    struct entry entry;
    ssize_t nbytes = -1;

    if (folder->zip)
        return NULL;
    if (entry_find(folder, name, &entry) == 0 && S_ISLNK(entry.status.st_mode))
        nbytes = readlinkat(entry.parent, entry.name, text, sizeof text);
    entry_close(&entry);
    return nbytes < 0 ? NULL : arena_copy(&context->arena, text, (size_t)nbytes);
}

/* The result is the outermost directory, just as if it had been named. */
static const sercat_input *open_snapshot(sercat_context *context, const sercat_input *repository,
                                         const char *name)
{
    sercat_input *snapshot = open_entry(context, repository, name);

    if (!snapshot)
        return NULL;
    if (snapshot->content.bytes)
        return report_errno(context, name, ENOTDIR);
    snapshot->ledger = ledger_new(context);
    snapshot->inner = "";
    snapshot->is_linked = false;
    snapshot->root = realpath(context_printf(context, "%s/%s", repository->root, name),
                              sercat_allocate(context, PATH_MAX));
    return snapshot->root ? snapshot : report_errno(context, name, errno);
}

const sercat_input *folder_enter_snapshot(sercat_context *context, const sercat_input *input)
{
    if (!input->root || !text_starts_with(text_of(strrchr(input->root, '/') + 1), CACHE_PREFIX) ||
        !sercat_input_has(input, CACHE_REFERENCE))
        return input;

    const sercat_input *reference = sercat_input_open(context, input, CACHE_REFERENCE);
    if (!reference)
        return NULL;
    struct text revision = text_trim_end(text_skip_byte_order_mark(reference->content));
    if (revision.nbytes == 0 || revision.nbytes > NAME_MAX) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL, CACHE_REFERENCE " names no snapshot");
        return NULL;
    }
    return open_snapshot(
        context, input,
        context_printf(context, "snapshots/%.*s", (int)revision.nbytes, revision.bytes));
}

const char *const *sercat_input_list(sercat_context *context, const sercat_input *directory)
{
    const char *const *names = NULL;
    struct entry entry;

    if (directory->zip)
        return zip_check(context, directory->zip)
                   ? zip_list(context, directory->zip, directory->inner)
                   : NULL;
    if (directory->directory < 0)
        return report_errno(context, "", ENOTDIR);
    int error_number = entry_find(directory, "", &entry);
    if (error_number == 0) {
        int descriptor = entry_open(&entry);

        error_number = descriptor < 0 ? errno : directory_list(context, descriptor, &names);
        /* A running program may add files to the outermost directory, such as a log. */
        if (!input_is_outermost(directory))
            watch_entry(directory->watch, directory->place, &entry.status);
    }
    entry_close(&entry);
    return error_number == 0 ? names : report_errno(context, directory->inner, error_number);
}
