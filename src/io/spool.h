/*
 * Collecting input whose length shows only at its end. A little is kept in memory. More is spooled
 * to a temporary file without a name, which can be mapped and released like any other input.
 */
#ifndef SERCAT_IO_SPOOL_H
#define SERCAT_IO_SPOOL_H

#include "io/input.h"

#include <stdio.h>

#define SPOOL_MAX_HELD_NBYTES ((size_t)8 << 20)

/* A zeroed struct spool is empty and ready. The caller fills bytes, and adds to nbytes. */
struct spool {
    char *bytes;
    size_t nbytes;
    size_t capacity;

    /* Private. */
    FILE *file;
    uint64_t nbytes_spooled;
};

static inline uint64_t spool_total_nbytes(const struct spool *spool)
{
    return spool->nbytes_spooled + spool->nbytes;
}

/* Makes room for at least one more byte. Fails once the total passes --max-size. */
bool spool_make_room(sercat_context *context, struct spool *spool);

/* Makes all that was collected the content of an input, which the context owns. */
bool spool_finish(sercat_context *context, struct spool *spool, sercat_input *input);

void spool_free(struct spool *spool);

#endif
