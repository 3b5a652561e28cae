/* Writing a ZIP archive, also to a pipe. The bytes do not depend on the time or the threads. */
#ifndef SERCAT_IO_ZIP_WRITER_H
#define SERCAT_IO_ZIP_WRITER_H

#include "io/output.h"

struct zip_writer;

struct zip_content {
    const char *name; /* at most 65,535 bytes */
    int level;        /* 0 stores it, and -1 is zlib's default */
    size_t alignment; /* if not 0, the bytes begin at a multiple of this in the archive */
    uint64_t nbytes;
    /* Writes the bytes, or reports. A stored member's CRC precedes it, so that takes two calls. */
    bool (*write)(sercat_output *output, const void *state);
    const void *state;
};

/* The context owns the writer. */
struct zip_writer *zip_writer_new(sercat_context *context, sercat_output *output);
/* Fails if content->write does. */
bool zip_writer_add(struct zip_writer *writer, const struct zip_content *content);
void zip_writer_finish(struct zip_writer *writer);

#endif
