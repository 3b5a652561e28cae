/* Writing to an open descriptor, and the outputs that are written in place rather than replaced. */
#ifndef SERCAT_IO_STREAM_H
#define SERCAT_IO_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct stream {
    int descriptor;
    bool is_file; /* then nothing written reaches a terminal, and progress may be shown */
    uint64_t nbytes_written;
};

/* Whether a path is "-", a device, a pipe, or a name for an open descriptor such as /dev/fd/3. */
bool stream_is_named(const char *path);
/* A new descriptor for such a path, or -1 with errno set. */
int stream_open(const char *path);

void stream_init(struct stream *stream, int descriptor);
/* A drain for an output whose sink is a stream. */
int stream_drain(void *sink, const char *bytes, size_t nbytes);

#endif
