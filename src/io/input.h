/* The bytes of a file, a pipe or a compressed stream, or a directory. The context owns them. */
#ifndef SERCAT_IO_INPUT_H
#define SERCAT_IO_INPUT_H

#include "base/context.h"

struct sercat_input {
    struct text content; /* bytes is NULL only for a directory */
    bool is_mapped;
    const char *compression; /* the name of the filter that was undone, or NULL */
    uint64_t file_nbytes;    /* before decompression */

    const char *name; /* as it was opened, or its path inside a directory; "" for memory */

    /* Of a directory, a ZIP archive, or a folder in either: see folder.h. */
    struct ledger *ledger; /* NULL for any other input */
    const struct zip *zip; /* or NULL */
    const char *inner;     /* the path inside the outermost directory or the archive, or "" */

    /* Of a directory on disk. */
    int directory;       /* a descriptor of the outermost directory, or -1 */
    struct watch *watch; /* on that directory */
    const char *root;    /* its absolute path, without symbolic links */
    const char *place;   /* a path without links that leads from there to this directory */
    bool is_linked;      /* inner has a link in it */
};

/*
 * Opens path, or standard input for "-". A regular file is mapped and watched for changes; a pipe
 * is read to its end, and compression is undone as by input_expand().
 */
const sercat_input *input_open(sercat_context *context, const char *path);

/* An input over some of the bytes of another, which must have them. */
const sercat_input *input_part(sercat_context *context, const sercat_input *whole, size_t offset,
                               size_t nbytes);

/*
 * What a compressed file expands to, up to --max-size; or the input itself if it is no such file.
 * Compression is undone once. A missing end, and bytes after the last stream, are errors.
 */
const sercat_input *input_expand(sercat_context *context, const sercat_input *input);

/* It fits in the processor's cache, and on a thread's stack. */
struct fetch_buffer {
    _Alignas(64) char bytes[256 << 10];
};

/*
 * The quickest way to bytes that will be used once: they themselves, or else a copy from their
 * mapped file. Any thread may call it, for any memory. Call input_pass() for the bytes afterwards.
 */
const char *input_fetch(const void *bytes, size_t nbytes, struct fetch_buffer *buffer);

/* For a caller that wants many such copies from one stretch of memory. */
struct fetcher {
    int descriptor;
    uintptr_t file_start;
};

/* False if the bytes are better used where they are. */
bool fetcher_find(const void *bytes, size_t nbytes, struct fetcher *fetcher);
/* Copies some of them, whatever fetcher_find() has answered, and passes them. */
void fetcher_copy(struct fetcher fetcher, const void *bytes, size_t nbytes, void *copy);

/*
 * Notes that some bytes have been used. If they are in a mapped file, their pages are soon
 * released. Any thread may call it, for any memory.
 */
void input_pass(const void *bytes, size_t nbytes);

/*
 * For a reader that has come to position: every few megabytes, releases what lies between there and
 * *unreleased, and tells the progress. *unreleased starts at the content's first byte.
 */
void input_leave_behind(const sercat_input *input, const char **unreleased, const char *position);

/*
 * The same for text that is read a second time, in pieces and by any thread: when the move from one
 * position to the next crosses a boundary of a few megabytes, releases what lies behind it.
 */
void input_step(const sercat_input *input, const char *from, const char *to);

#endif
