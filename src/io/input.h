/* The bytes of a file, a pipe or a gzip stream, or a directory. The context owns every input. */
#ifndef SERCAT_IO_INPUT_H
#define SERCAT_IO_INPUT_H

#include "base/context.h"

struct sercat_input {
    struct text content; /* bytes is NULL only for a directory */
    bool is_mapped;
    bool was_compressed;
    int directory;        /* a descriptor, or -1 */
    const char *inner;    /* of a directory: its path below that descriptor, or "" */
    uint64_t file_nbytes; /* before decompression */
};

/*
 * Opens path, or standard input for "-". A regular file is mapped and watched for changes; a pipe
 * is read to its end, and gzip is undone once, up to --max-size.
 */
const sercat_input *input_open(sercat_context *context, const char *path);

/*
 * The bytes of an open file as they are, from its position on. name is for messages, and must live
 * as long as the context. The caller closes the descriptor.
 */
sercat_input *input_load(sercat_context *context, int descriptor, const char *name, bool may_map);

/* Lets the system drop the pages of a part that has been read. They come back if touched. */
void input_release(const sercat_input *input, const char *start, const char *end);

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
