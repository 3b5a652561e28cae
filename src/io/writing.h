/* The parts that a destination is made of. Private to io/. */
#ifndef SERCAT_IO_WRITING_H
#define SERCAT_IO_WRITING_H

#include "io/destination.h"

#include <sys/stat.h>

/* ---- Writing to an open descriptor ---- */

struct file_sink {
    int descriptor;
    bool is_file; /* then nothing written reaches a terminal, and progress may be shown */
    uint64_t nbytes_written;
};

/* A new descriptor for a path that destination_is_stream() accepts, or -1 with errno set. */
int stream_open(const char *path);

void stream_init(struct file_sink *stream, int descriptor);
/* A drain for an output whose sink is a stream. */
int stream_drain(void *sink, const char *bytes, size_t nbytes);
/* Only a regular file that does not append can move. */
bool stream_can_move(const struct file_sink *stream);
int stream_move(void *sink, int64_t nbytes);

/* ---- Compressing ---- */

/* Adds to a deflate stream that has no header of its own. level is 0 to 9, or -1. */
void deflate_write(sercat_output *output, struct text bytes, int level);
void deflate_finish(sercat_output *output);

/* These never fail for want of memory: as elsewhere in sercat, that ends the program. */
extern const sercat_filter gzip_filter;
extern const sercat_filter zlib_filter;

/*
 * A file or a directory that is prepared out of sight, in the directory where it will appear, and
 * then published in one step. At most one exists at a time.
 *
 * Life cycle: staging_init(), one of the two create functions, writing, staging_seal(),
 * staging_replace() or staging_claim(), and always staging_discard().
 *
 * These functions return 0 or an errno, and report nothing.
 */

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
int staging_copy_access(const struct staging *staging, int descriptor, const struct stat *old);

/*
 * Links every entry of the directory old that the request does not replace into the staged one.
 * Unlike the other functions, it reports.
 */
bool staging_keep_others(const struct staging *staging, sercat_context *context, const char *old,
                         const struct destination_request *request);

/* Puts everything on the disk. descriptor is that of a staged file, and unused for a directory. */
int staging_seal(struct staging *staging, int descriptor);

/* Takes the place of a file, or of a directory that exists. */
int staging_replace(struct staging *staging, const char *final_path);
/* Takes a name that is free, or returns EEXIST. Of several processes, one succeeds. */
int staging_claim(struct staging *staging, const char *final_path);

/* Removes what is left out of sight. A zeroed staging is harmless. */
void staging_discard(struct staging *staging);

#endif
