/*
 * Finding an entry inside a directory on disk, without ever leaving that directory. Private to io/.
 *
 * A symbolic link is followed if it ends inside the outermost directory, or among the blobs of the
 * Hugging Face cache that holds that directory.
 */
#ifndef SERCAT_IO_ENTRY_H
#define SERCAT_IO_ENTRY_H

#include "io/input.h"

#include <limits.h>
#include <sys/stat.h>

/* An entry that was found, but not opened: opening a device or a pipe has effects. */
struct entry {
    char path[PATH_MAX]; /* without links: from the outermost directory, or absolute */
    const char *name;    /* its last component */
    int parent;
    struct stat status; /* that of a link only if the link is not followed */
    bool is_linked;     /* a link was followed on the way */
};

/* Returns 0 or an errno. Call entry_close() in either case. */
int entry_find(const sercat_input *directory, const char *name, struct entry *entry);
void entry_close(const struct entry *entry);

/* A descriptor for reading, or -1. */
int entry_open(const struct entry *entry);

#endif
