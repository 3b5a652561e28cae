#include "io/directory.h"

#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_OPEN_DIRECTORIES 16

bool directory_holds(const char *path)
{
    if (path[0] == '/')
        return false;
    while (*path) {
        size_t nbytes = strcspn(path, "/");

        if (text_equals((struct text){path, nbytes}, ".."))
            return false;
        path += nbytes + strspn(path + nbytes, "/");
    }
    return true;
}

int directory_prefix_nbytes(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash + 1 - path) : 0;
}

static bool is_dot_entry(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void directory_sort(const char **names, size_t nnames)
{
    qsort(names, nnames, sizeof *names, compare_names);
}

int directory_list(sercat_context *context, int descriptor, const char *const **names)
{
    DIR *directory = fdopendir(descriptor);
    if (!directory) {
        int error_number = errno;
        close(descriptor);
        return error_number;
    }

    size_t nitems = 0;
    size_t capacity = 0;
    const char **items = memory_reserve(NULL, &capacity, 1, sizeof *items);
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(directory)); errno = 0) {
        if (is_dot_entry(entry->d_name))
            continue;
        items = memory_reserve(items, &capacity, nitems + 2, sizeof *items);
        items[nitems++] = arena_copy(&context->arena, entry->d_name, strlen(entry->d_name));
    }
    int error_number = errno;
    closedir(directory);

    directory_sort(items, nitems);
    items[nitems] = NULL;
    arena_adopt(&context->arena, items, capacity * sizeof *items);
    *names = items;
    return error_number;
}

int directory_make_parents(const char *path, size_t offset)
{
    char parent[PATH_MAX];
    size_t nbytes = strlen(path);

    if (nbytes >= sizeof parent)
        return ENAMETOOLONG;
    memcpy(parent, path, nbytes + 1);
    for (char *slash = strchr(parent + offset, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(parent, ACCESSPERMS) != 0 && errno != EEXIST)
            return errno;
        *slash = '/';
    }
    return 0;
}

int directory_sync(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;

    /* EINVAL: the file system has no such thing as syncing this. */
    int error_number = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    return error_number;
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return directory_sync(path);
}

int directory_sync_all(const char *path)
{
    int result = nftw(path, sync_entry, MAX_OPEN_DIRECTORIES, FTW_PHYS | FTW_DEPTH);

    return result < 0 ? errno : result;
}

static int remove_entry(int directory, const char *name)
{
    if (unlinkat(directory, name, 0) == 0 ||
        (errno == EISDIR && unlinkat(directory, name, AT_REMOVEDIR) == 0))
        return 0;
    return errno;
}

struct clearing {
    int directory;
    char *path;
};

/* Removes an entry. A directory with something in it is appended to the path: that is ENOTEMPTY. */
static int remove_or_descend(const char *name, void *state)
{
    const struct clearing *clearing = state;
    int error_number = is_dot_entry(name) ? 0 : remove_entry(clearing->directory, name);

    if (error_number != ENOTEMPTY)
        return error_number;
    if (strlen(clearing->path) + 1 + strlen(name) >= PATH_MAX)
        return ENAMETOOLONG;
    stpcpy(stpcpy(strchr(clearing->path, '\0'), "/"), name);
    return ENOTEMPTY;
}

/* Goes one level down, or removes path and goes one level up. */
static int remove_step(char path[PATH_MAX])
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return errno;

    int error_number =
        system_visit_directory(directory, remove_or_descend, &(struct clearing){directory, path});
    close(directory);
    if (error_number != 0)
        return error_number == ENOTEMPTY ? 0 : error_number;
    if (rmdir(path) != 0)
        return errno;
    int prefix_nbytes = directory_prefix_nbytes(path);
    path[prefix_nbytes > 0 ? prefix_nbytes - 1 : 0] = '\0';
    return 0;
}

int directory_remove_all(const char *path)
{
    char current[PATH_MAX];
    size_t nbytes = strlen(path);
    int error_number = remove_entry(AT_FDCWD, path);

    if (error_number != ENOTEMPTY || nbytes >= sizeof current)
        return error_number;
    memcpy(current, path, nbytes + 1);
    do
        error_number = remove_step(current);
    while (error_number == 0 && strlen(current) >= nbytes);
    return error_number;
}
