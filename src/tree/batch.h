/* Loading and storing numbers of any type a batch at a time, by vector loops. */
#ifndef SERCAT_TREE_BATCH_H
#define SERCAT_TREE_BATCH_H

#include "io/input.h"
#include "tree/element.h"

#define BATCH_NITEMS 1024
/* A loop keeps this many partial results, whatever the width of the processor's vectors. */
#define BATCH_NLANES 8

/*
 * How many numbers of a size a thread takes at a time: those that fill a struct fetch_buffer. That
 * is fixed, so that sums do not depend on the threads.
 */
#define BATCH_SLICE_NITEMS(item_nbytes) (sizeof(struct fetch_buffer) / (item_nbytes))

struct batch {
    size_t nitems; /* NaNs follow them, up to a multiple of BATCH_NLANES */
    _Alignas(64) double values[BATCH_NITEMS];
};

/*
 * Loads at most BATCH_NITEMS values of a scalar type, which lie stride bytes apart. A boolean is 0
 * or 1. False unless doubles hold them exactly.
 */
bool batch_load(struct batch *batch, enum sercat_type type, const void *items, size_t nitems,
                size_t stride);

/* Multiplies each number by a factor, into another batch. */
void batch_scale(const struct batch *batch, double factor, struct batch *scaled);

/* Replaces each NaN and infinity with zero, and lists their indices. Returns how many there are. */
size_t batch_take_out_nonfinite(struct batch *batch, uint16_t indices[BATCH_NITEMS]);

/* Whether a type is a float that the next two functions can store. */
bool batch_can_store(enum sercat_type type);
/* Stores finite numbers as adjacent floats, as element_store() would. False if one is too large. */
bool batch_store(const struct batch *batch, enum sercat_type type, void *items);
/* The same for at most BATCH_NITEMS adjacent float32 of any value, and a narrower type. */
bool batch_store_singles(const void *singles, size_t nitems, enum sercat_type type, void *items);

/* Counts NaNs and infinities among adjacent values of a scalar type, of at most one slice. */
size_t batch_count_nonfinite(enum sercat_type type, const void *items, size_t nitems);

#endif
