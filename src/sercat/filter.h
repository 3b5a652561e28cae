/*
 * Filters: the compression formats that a whole file may be wrapped in. See sercat-plugin(7).
 *
 * sercat itself knows the signatures and extensions of these formats, and looks for the export of
 * a format's name only when it is needed. A filter's functions report nothing.
 */
#ifndef SERCAT_FILTER_H
#define SERCAT_FILTER_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One step takes bytes from the front of in, fills the front of out, and moves both along. */
typedef struct sercat_flow {
    const uint8_t *in;
    size_t in_nbytes;
    uint8_t *out;
    size_t out_nbytes;
    const char *fault; /* set by a step that fails: what is wrong, in a string that lasts */
} sercat_flow;

enum sercat_step {
    SERCAT_STEP_MORE, /* the stream goes on: it needs more input, or more room */
    SERCAT_STEP_END,  /* one stream has ended, and in is what follows it */
    SERCAT_STEP_DAMAGED,
    SERCAT_STEP_NO_MEMORY
};

typedef struct sercat_filter {
    const char *description;
    int format; /* lets several filters share their functions, which are given this number */

    /* For one stream, whose window may take max_nbytes of memory. NULL if there is no memory. */
    void *(*new_expander)(int format, uint64_t max_nbytes);
    /* Gets at most a few megabytes of input and of room. */
    enum sercat_step (*expand)(void *expander, sercat_flow *flow);
    void (*free_expander)(void *expander);

    /* level is 0 to 9, or -1 for the format's usual one. NULL if there is no memory. */
    void *(*new_compressor)(int format, int level, sercat_output *compressed);
    /* The stream ends with a call that has no bytes. False if there is no memory. */
    bool (*compress)(void *compressor, const void *bytes, size_t nbytes);
    void (*free_compressor)(void *compressor);
} sercat_filter;

#ifdef __cplusplus
}
#endif

#endif
