/*
 * The sizes at which large data is taken in parts. Tests and fuzzers make them tiny, so that small
 * inputs go the way of large ones.
 */
#ifndef SERCAT_BASE_THRESHOLDS_H
#define SERCAT_BASE_THRESHOLDS_H

#include <stddef.h>
#include <stdint.h>

struct thresholds {
    size_t block_nbytes;      /* of a block of an array */
    size_t list_piece_nbytes; /* of a binary, for one piece of a deferred list */
    size_t list_min_nitems;   /* a shorter list is never deferred */
    /*
     * A few bytes can claim an array that would take years to go through. From this size on, that
     * counts against --max-size although it takes no memory.
     */
    uint64_t endless_nbytes;
};

extern struct thresholds thresholds;

/* Call it before any input is read. */
void thresholds_make_tiny(void);

#endif
