/*
 * Collecting input whose length shows only at its end. A little is kept in memory. More is spooled
 * to a temporary file without a name, which can be mapped and released like any other input.
 */
#ifndef SERCAT_BASE_INTAKE_H
#define SERCAT_BASE_INTAKE_H

#include "base/input.h"

#include <stdio.h>

#define INTAKE_MAX_HELD_NBYTES ((size_t)8 << 20)

/* A zeroed struct intake is empty and ready. The caller fills bytes, and adds to nbytes. */
struct intake {
    char *bytes;
    size_t nbytes;
    size_t capacity;

    /* Private. */
    FILE *spool;
    uint64_t nbytes_spooled;
};

static inline uint64_t intake_total_nbytes(const struct intake *intake)
{
    return intake->nbytes_spooled + intake->nbytes;
}

/* Makes room for at least one more byte. Fails once the total passes --max-size. */
bool intake_make_room(sercat_context *context, struct intake *intake);

/* Makes all that was collected the content of an input, which the context owns. */
bool intake_finish(sercat_context *context, struct intake *intake, sercat_input *input);

void intake_free(struct intake *intake);

#endif
