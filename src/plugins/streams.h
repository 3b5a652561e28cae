/*
 * The compression libraries that work on a stream, step by step, behind one interface. Like
 * codecs.h, it calls nothing in the host.
 */
#ifndef SERCAT_PLUGINS_STREAMS_H
#define SERCAT_PLUGINS_STREAMS_H

#include "sercat/filter.h"

enum stream_format {
    STREAM_BZIP2,
    STREAM_XZ,
    STREAM_LZMA, /* the older format of xz. The expander of either reads both. */
    STREAM_ZSTD,
    STREAM_LZ4 /* a frame */
};

/* The room that each step of compressing LZ4 needs. */
#define STREAM_MIN_ROOM_NBYTES (256 << 10)

/*
 * These have the types that a sercat_filter needs. They return NULL if there is no memory, or if
 * configure left the format's library out. level is on the format's own scale, or -1 for its usual
 * one. max_nbytes limits the memory for a window.
 */
void *stream_new_compressor(int format, int level);
void *stream_new_expander(int format, uint64_t max_nbytes);

/* A compressor that is given no input ends its stream, which may take several steps. */
enum sercat_step stream_step(void *state, sercat_flow *flow);

/* NULL is harmless. */
void stream_free(void *state);

#endif
