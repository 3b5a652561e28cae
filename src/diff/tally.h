/*
 * The differences between two arrays, summed up: how many, the largest, and the first few. The
 * result does not depend on the order in which they are added.
 */
#ifndef SERCAT_DIFF_TALLY_H
#define SERCAT_DIFF_TALLY_H

#include "diff/distance.h"
#include "diff/shape.h"

struct difference {
    uint64_t index; /* rises in row-major order: see tally_position() */
    struct distance distance;
    sercat_node old_value;
    sercat_node new_value;
};

/* Starts as {.shape = ..., .max_listed = ...}. */
struct tally {
    const struct shape *shape;
    size_t max_listed;
    uint64_t count;                  /* UINT64_MAX stands for any more as well */
    struct difference most_absolute; /* these two need a count */
    struct difference most_relative;
    struct difference *listed; /* in order after tally_sort() */
    size_t nlisted;
    /* NULL, or one position for each index, where a shape has too many to number them all. */
    const uint64_t *positions;

    /* Private. */
    size_t capacity;
    size_t last_listed;
};

/* Whether a distance takes the place of the largest so far. Of two alike, the earlier is kept. */
static inline bool tally_is_record(double distance, uint64_t index, double largest,
                                   uint64_t largest_index)
{
    return distance_exceeds(distance, largest) ||
           (index < largest_index && !distance_exceeds(largest, distance));
}

/* Whether tally_add() would keep a difference. If not, adding one to count does as well. */
static inline bool tally_wants(const struct tally *tally, uint64_t index, struct distance distance)
{
    const struct difference *absolute = &tally->most_absolute;
    const struct difference *relative = &tally->most_relative;

    return tally->count == 0 || tally->nlisted < tally->max_listed ||
           (tally->nlisted > 0 && index < tally->listed[tally->last_listed].index) ||
           tally_is_record(distance.absolute, index, absolute->distance.absolute,
                           absolute->index) ||
           tally_is_record(distance.relative, index, relative->distance.relative, relative->index);
}

void tally_add(struct tally *tally, const struct difference *difference);
/* Adds all that another tally of the same shape has counted. */
void tally_merge(struct tally *tally, const struct tally *other);
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

/* Fills in one coordinate for each axis of the shape. */
void tally_position(const struct tally *tally, const struct difference *difference,
                    uint64_t *position);

#endif
