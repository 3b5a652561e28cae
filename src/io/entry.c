/*
 * A symbolic link is followed if it ends inside the outermost directory, or among the blobs of the
 * Hugging Face cache that holds that directory.
 */
#include "base/system.h"
#include "io/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CACHE_SNAPSHOTS "/snapshots/"
#define CACHE_BLOBS "/blobs/"

/* Goes along entry->path as far as the first symbolic link. */
static int walk(int directory, struct entry *entry)
{
    char *rest = entry->path + strspn(entry->path, "/");

    entry->parent = system_open_for_lookup(directory, rest > entry->path ? "/" : ".");
    while (entry->parent >= 0) {
        char *end = strchrnul(rest, '/');
        char *next = end + strspn(end, "/");
        char separator = *end;

        *end = '\0';
        entry->name = *rest ? rest : ".";
        if (fstatat(entry->parent, entry->name, &entry->status, AT_SYMLINK_NOFOLLOW) != 0)
            return errno;
        if (!*next || S_ISLNK(entry->status.st_mode))
            return 0;
        int outer = entry->parent;
        entry->parent = system_open_for_lookup(outer, rest);
        close(outer);
        *end = separator;
        rest = next;
    }
    return errno;
}

/* Whether a path is a directory's own, or lies below it. Both are absolute and have no links. */
static bool is_within(const char *path, const char *directory)
{
    size_t nbytes = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    return strncmp(path, directory, nbytes) == 0 && (path[nbytes] == '/' || path[nbytes] == '\0');
}

/* The cache has KIND--ORG--NAME/snapshots/REVISION/FILE as a link to KIND--ORG--NAME/blobs/HASH. */
static bool is_blob_of(const char *path, const char *directory)
{
    const char *blobs = memrchr(path, '/', (size_t)(strrchr(path, '/') - path));
    size_t nbytes = blobs ? (size_t)(blobs - path) : 0;
    const char *repository = memrchr(path, '/', nbytes);

    return blobs && repository && memmem(repository, (size_t)(blobs - repository), "--", 2) &&
           text_starts_with(text_of(blobs), CACHE_BLOBS) && strncmp(path, directory, nbytes) == 0 &&
           text_starts_with(text_of(directory + nbytes), CACHE_SNAPSHOTS);
}

/* The absolute path, without links, that a name leads to. False if it leads nowhere. */
static bool resolve(const sercat_input *directory, const char *name, char target[PATH_MAX])
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%s/%s/%s", directory->root, directory->inner, name) <
               PATH_MAX &&
           realpath(path, target);
}

/*
 * A link to a directory is not followed if it leads back up, which would never end. Nor is it below
 * another such link, because a few of those could multiply the entries beyond all bounds.
 */
static bool may_follow(const sercat_input *directory, const char *target)
{
    char own[PATH_MAX];
    struct stat status;

    if (!is_within(target, directory->root) && !is_blob_of(target, directory->root))
        return false;
    if (stat(target, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    return resolve(directory, "", own) && !is_within(own, target) && !directory->is_linked;
}

int entry_find(const sercat_input *directory, const char *name, struct entry *entry)
{
    char target[PATH_MAX];

    entry->parent = -1;
    entry->is_linked = directory->is_linked;
    if (snprintf(entry->path, PATH_MAX, "%s/%s", directory->place, name) >= PATH_MAX)
        return ENAMETOOLONG;
    int error_number = walk(directory->directory, entry);
    if (error_number != 0 || !S_ISLNK(entry->status.st_mode))
        return error_number;
    if (!resolve(directory, name, target) || !may_follow(directory, target))
        return 0;
    entry_close(entry);
    entry->is_linked = true;
    memcpy(entry->path, target, strlen(target) + 1);
    return walk(directory->directory, entry);
}

void entry_close(const struct entry *entry)
{
    if (entry->parent >= 0)
        close(entry->parent);
}

int entry_open(const struct entry *entry)
{
    return openat(entry->parent, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}
