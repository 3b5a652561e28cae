/*
 * What is inside a directory or a ZIP archive that was given as input. Inner directories share the
 * outermost one's descriptor, so that a store of any size keeps one open.
 */
#include "io/directory.h"
#include "io/reading.h"
#include "io/zip.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anything smaller is cheaper to read. */
#define MIN_MAPPED_NBYTES (64 << 10)

/* An entry that was found, but not opened: opening a device or a pipe has effects. */
struct found_entry {
    char path[PATH_MAX]; /* cut up into its components */
    const char *name;    /* the last of them */
    int parent;          /* to be closed */
    struct stat status;
};

/* Follows no symbolic link: status describes the first one on the way. Returns 0 or an errno. */
static int find(const sercat_input *directory, const char *name, struct found_entry *entry)
{
    char *rest;

    entry->parent = -1;
    entry->name = ".";
    if (snprintf(entry->path, PATH_MAX, "./%s/%s", directory->inner, name) >= PATH_MAX)
        return ENAMETOOLONG;
    for (const char *next = strtok_r(entry->path, "/", &rest);;) {
        int outer = entry->parent < 0 ? directory->directory : entry->parent;
        int inner = openat(outer, entry->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (inner < 0)
            return errno;
        if (entry->parent >= 0)
            close(entry->parent);
        entry->parent = inner;
        entry->name = next;
        if (fstatat(inner, next, &entry->status, AT_SYMLINK_NOFOLLOW) != 0)
            return errno;
        next = strtok_r(NULL, "/", &rest);
        if (!next || S_ISLNK(entry->status.st_mode))
            return 0;
    }
}

static void entry_close(const struct found_entry *entry)
{
    if (entry->parent >= 0)
        close(entry->parent);
}

static int entry_open(const struct found_entry *entry)
{
    return openat(entry->parent, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool has_member(const sercat_input *folder, const char *name)
{
    struct buffer path = {0};

    buffer_printf(&path, "%s%s%s", folder->inner, *folder->inner ? "/" : "", name);
    bool is_there = zip_find(folder->zip, path.bytes) || zip_has_folder(folder->zip, path.bytes);
    buffer_free(&path);
    return is_there;
}

bool sercat_input_has(const sercat_input *directory, const char *name)
{
    struct found_entry entry;

    if (directory->zip)
        return has_member(directory, name);
    if (directory->directory < 0 || !directory_holds(name))
        return false;
    int error_number = find(directory, name, &entry);
    entry_close(&entry);
    /* An entry that cannot be reached must not pass for a missing one: opening it will say why. */
    return error_number != ENOENT && error_number != ENOTDIR;
}

static const char *inner_path(sercat_context *context, const sercat_input *directory,
                              const char *name)
{
    const char *inner = directory->inner ? directory->inner : "";

    return context_printf(context, "%s%s%s", inner, *inner && *name ? "/" : "", name);
}

static void *report_errno(sercat_context *context, const char *path, int error_number)
{
    sercat_report(context, error_number == ENOENT ? SERCAT_INVALID : SERCAT_SYSTEM, NULL, NULL,
                  "cannot open %s: %s", *path ? path : "the directory", strerror(error_number));
    return NULL;
}

static const sercat_input *inner_directory(sercat_context *context, const sercat_input *outer,
                                           const char *path)
{
    sercat_input *inner = input_new(context, (struct text){NULL, 0});

    inner->directory = outer->directory;
    inner->watch = outer->watch;
    inner->zip = outer->zip;
    inner->inner = path;
    return inner;
}

static const sercat_input *open_member(sercat_context *context, const sercat_input *folder,
                                       const char *path)
{
    const struct zip_member *member = zip_find(folder->zip, path);

    if (member)
        return input_index(context, zip_open(context, folder->zip, member));
    if (zip_has_folder(folder->zip, path))
        return inner_directory(context, folder, path);
    return zip_check(context, folder->zip) ? report_errno(context, path, ENOENT) : NULL;
}

static const sercat_input *load_entry(sercat_context *context, const sercat_input *directory,
                                      const struct found_entry *entry, const char *path)
{
    if (S_ISDIR(entry->status.st_mode))
        return inner_directory(context, directory, path);
    if (!S_ISREG(entry->status.st_mode)) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "%s %s", path,
                      S_ISLNK(entry->status.st_mode)
                          ? "is reached by a symbolic link, which is not followed; copy with cp -rL"
                          : "is neither a regular file nor a directory");
        return NULL;
    }

    int descriptor = entry_open(entry);
    if (descriptor < 0)
        return report_errno(context, path, errno);
    watch_entry(directory->watch, path, &entry->status);
    sercat_input *input =
        input_load(context, descriptor, path, entry->status.st_size >= MIN_MAPPED_NBYTES);
    close(descriptor);
    return input_index(context, input);
}

const sercat_input *sercat_input_open(sercat_context *context, const sercat_input *directory,
                                      const char *name)
{
    const char *path = inner_path(context, directory, name);
    struct found_entry entry;

    if (directory->zip)
        return open_member(context, directory, path);
    if (directory->directory < 0)
        return report_errno(context, path, ENOTDIR);
    if (!directory_holds(name)) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s lies outside the directory", name);
        return NULL;
    }
    int error_number = find(directory, name, &entry);
    const sercat_input *input = error_number == 0 ? load_entry(context, directory, &entry, path)
                                                  : report_errno(context, path, error_number);
    entry_close(&entry);
    return input;
}

const char *const *sercat_input_list(sercat_context *context, const sercat_input *directory)
{
    const char *const *names = NULL;
    struct found_entry entry;

    if (directory->zip)
        return zip_check(context, directory->zip)
                   ? zip_list(context, directory->zip, directory->inner)
                   : NULL;
    if (directory->directory < 0)
        return report_errno(context, "", ENOTDIR);
    int error_number = find(directory, "", &entry);
    if (error_number == 0) {
        int descriptor = entry_open(&entry);

        error_number = descriptor < 0 ? errno : directory_list(context, descriptor, &names);
        /* The outermost directory may be where sercat's own output goes. */
        if (*directory->inner)
            watch_entry(directory->watch, directory->inner, &entry.status);
    }
    entry_close(&entry);
    return error_number == 0 ? names : report_errno(context, directory->inner, error_number);
}
