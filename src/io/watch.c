/*
 * A mapping shows another program's write at once, and shows zeros where its last page was cut, so
 * the values read from a file that has changed may never have been saved.
 */
#include "io/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What tells one state of a file from another. */
struct file_version {
    ino_t inode;
    off_t nbytes;
    struct timespec modified;
};

struct watched_entry {
    struct watched_entry *next;
    struct file_version version;
    char path[];
};

struct watch {
    int descriptor;
    const char *name;
    bool is_directory;
    struct file_version version;
    struct watched_entry *entries; /* that were read since the last look */
    struct watch *next;
};

static struct watch *watches;
/* The first input that was found changed and is not yet reported, or "". */
static char changed_name[PATH_MAX];
static const char *changed_kind;
/* The directory that sercat's own output goes into, or zeros. */
static struct stat output_directory;

static struct file_version version_of(const struct stat *status)
{
    return (struct file_version){status->st_ino, status->st_size, status->st_mtim};
}

static bool has_version(const struct stat *status, const struct file_version *version)
{
    return status->st_ino == version->inode && status->st_size == version->nbytes &&
           status->st_mtim.tv_sec == version->modified.tv_sec &&
           status->st_mtim.tv_nsec == version->modified.tv_nsec;
}

static bool has_file_changed(struct watch *watch)
{
    struct stat now;

    if (fstat(watch->descriptor, &now) != 0 || has_version(&now, &watch->version))
        return false;
    watch->version = version_of(&now);
    return true;
}

static bool has_entry_changed(const struct watch *watch, const struct watched_entry *entry)
{
    struct stat now;

    if (fstatat(watch->descriptor, entry->path, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    if (now.st_dev == output_directory.st_dev && now.st_ino == output_directory.st_ino)
        return now.st_ino != entry->version.inode;
    return !has_version(&now, &entry->version);
}

/* Forgets the entries: once they are confirmed, sercat itself may replace the directory. */
static bool has_directory_changed(struct watch *watch)
{
    struct stat now;
    bool has_changed =
        watch->entries && (stat(watch->name, &now) != 0 || now.st_ino != watch->version.inode);

    while (watch->entries) {
        struct watched_entry *entry = watch->entries;

        has_changed = has_changed || has_entry_changed(watch, entry);
        watch->entries = entry->next;
        free(entry);
    }
    return has_changed;
}

static void look_for_change(struct watch *watch)
{
    bool has_changed = watch->is_directory ? has_directory_changed(watch) : has_file_changed(watch);

    if (!has_changed || changed_name[0])
        return;
    (void)snprintf(changed_name, sizeof changed_name, "%s", watch->name);
    changed_kind = watch->is_directory ? "directory" : "file";
}

static void stop_watching(void *resource)
{
    struct watch *watch = resource;
    struct watch **link = &watches;

    look_for_change(watch);
    close(watch->descriptor);
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
}

struct watch *watch_start(sercat_context *context, int descriptor, const char *name)
{
    struct watch *watch = arena_allocate(&context->arena, sizeof *watch);
    struct stat status;

    if (fstat(descriptor, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return watch;
    watch->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (watch->descriptor < 0) {
        context_report_errno(context, name, "open", errno);
        return NULL;
    }
    watch->name = name;
    watch->is_directory = S_ISDIR(status.st_mode);
    watch->version = version_of(&status);
    watch->next = watches;
    watches = watch;
    arena_defer(&context->arena, stop_watching, watch);
    return watch;
}

void watch_entry(struct watch *watch, const char *path, const struct stat *status)
{
    size_t nbytes = strlen(path) + 1;
    struct watched_entry *entry = memory_allocate(1, sizeof *entry + nbytes);

    entry->next = watch->entries;
    entry->version = version_of(status);
    memcpy(entry->path, path, nbytes);
    watch->entries = entry;
}

void watch_expect_output(const char *directory)
{
    if (stat(directory, &output_directory) != 0)
        output_directory = (struct stat){0};
}

bool watch_confirm(sercat_context *context)
{
    for (struct watch *watch = watches; watch; watch = watch->next)
        look_for_change(watch);
    if (!changed_name[0])
        return true;
    context_report_about(
        context, changed_name,
        context_printf(context,
                       "the %s changed while it was being read; try again when it is complete",
                       changed_kind));
    changed_name[0] = '\0';
    return false;
}
