/* Work on directories. These report nothing; a status is 0 or an errno. */
#ifndef SERCAT_IO_DIRECTORY_H
#define SERCAT_IO_DIRECTORY_H

#include "base/context.h"

/* Whether a path is relative and has no "..". */
bool directory_holds(const char *path);

/* The length of a path up to and with its last slash. */
int directory_prefix_nbytes(const char *path);

/* Puts names in the order of their bytes. */
void directory_sort(const char **names, size_t nnames);

/*
 * Takes over an open directory, and gives its names but "." and "..", sorted, with NULL after the
 * last. They belong to the context.
 */
int directory_list(sercat_context *context, int descriptor, const char *const **names);

/* Makes the missing directories above a path, from the component at offset on. */
int directory_make_parents(const char *path, size_t offset);

/* Puts a file, or a directory but not what is in it, on the disk. */
int directory_sync(const char *path);
/* The same, with all that is in it. */
int directory_sync_all(const char *path);

/* Removes a file, or a directory with all that is in it. Safe in a signal handler. */
int directory_remove_all(const char *path);

#endif
