/*
 * A file or a directory that is prepared out of sight, in the directory where it will appear, and
 * then published in one step. At most one exists at a time.
 *
 * Life cycle: staging_init(), one of the two create functions, writing, staging_seal(),
 * staging_replace() or staging_claim(), and always staging_discard().
 *
 * These functions return 0 or an errno, and report nothing.
 */
#ifndef SERCAT_IO_STAGING_H
#define SERCAT_IO_STAGING_H

#include "base/context.h"

#include <sys/stat.h>

struct staging {
    const char *parent; /* the directory of the final name, with its slash */
    const char *path;   /* hidden; a file may have no name at all until it is sealed */
    bool is_directory;
    bool is_at_path;
};

void staging_init(struct staging *staging, sercat_context *context, const char *final_path);

/* The caller closes the descriptor, after sealing. */
int staging_create_file(struct staging *staging, int *descriptor);
int staging_create_directory(struct staging *staging);

/* Gives it the mode, and if allowed the owner, of what it will replace. */
int staging_imitate(const struct staging *staging, int descriptor, const struct stat *old);

/* Puts everything on the disk. descriptor is that of a staged file, and unused for a directory. */
int staging_seal(struct staging *staging, int descriptor);

/* Takes the place of a file, or of a directory that exists. */
int staging_replace(struct staging *staging, const char *final_path);
/* Takes a name that is free, or returns EEXIST. Of several processes, one succeeds. */
int staging_claim(struct staging *staging, const char *final_path);

/* Removes what is left out of sight. A zeroed staging is harmless. */
void staging_discard(struct staging *staging);

#endif
