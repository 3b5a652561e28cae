/* The differences between two arrays: their shape, how far values lie apart, and a tally. */
#ifndef SERCAT_DIFF_TALLY_H
#define SERCAT_DIFF_TALLY_H

#include "diff/numbers.h"
#include "tensor/descriptor.h"

#include <math.h>

/* ---- shapes.c: the extents of an array of numbers, whether it is packed or nested lists ---- */

struct array_shape {
    size_t rank;
    uint64_t extents[SERCAT_MAX_RANK];
    enum sercat_type type; /* that all numbers share, if shape_measure() found one */
};

/* rank is at most SERCAT_MAX_RANK. */
struct array_shape shape_make(size_t rank, const uint64_t *extents);

/* Whether a node is an array to pack_plan_as_shown(), so that complex numbers add an axis. */
bool shape_measure(const sercat_node *node, struct array_shape *shape);

/* The array of a node that is packed numbers or booleans, real or complex; otherwise NULL. */
const sercat_array *shape_packed_numbers(const sercat_node *node);

/*
 * Whether a node is a tensor, or an array to pack_plan(). Then appends the name of its stored type,
 * if it has one.
 */
bool shape_describe(sercat_context *context, const sercat_node *node, struct array_shape *shape,
                    struct buffer *type);

/* Text shows no axis after one of length zero. */
void shape_cut_at_zero(struct array_shape *shape);

bool shape_equals(const struct array_shape *left, const struct array_shape *right);

/* The product of the extents from one axis on, or UINT64_MAX if it overflows. */
uint64_t shape_nitems(const struct array_shape *shape, size_t first_axis);

/* ---- distance.c: whether two values differ by more than a tolerance, and by how much ---- */

/* The distance between values that are not both numbers. */
#define DISTANCE_NONE (-1.0)

/* Both are NaN between a number and NaN. */
struct distance {
    double absolute;
    double relative; /* to the new value */
};

/* Whether a distance is larger than another. NaN counts as the largest. */
static inline bool distance_exceeds(double distance, double other)
{
    return !(distance <= other) && !isnan(other);
}

static inline void distance_widen(struct distance *largest, struct distance distance)
{
    if (distance_exceeds(distance.absolute, largest->absolute))
        largest->absolute = distance.absolute;
    if (distance_exceeds(distance.relative, largest->relative))
        largest->relative = distance.relative;
}

static inline bool distance_of_equals(const struct tolerance *tolerance, double old_value,
                                      double new_value, struct distance *distance)
{
    *distance = (struct distance){0, 0};
    if (isnan(old_value))
        return tolerance->tells_nans_apart &&
               memcmp((const char *)&old_value, (const char *)&new_value, sizeof old_value) != 0;
    return tolerance->tells_zeros_apart && old_value == 0 &&
           !signbit(old_value) != !signbit(new_value);
}

/* Whether two values differ, and if so by how much. */
static inline bool distance_of_doubles(const struct tolerance *tolerance, double old_value,
                                       double new_value, struct distance *distance)
{
    double gap = fabs(old_value - new_value);

    if (old_value == new_value || (isnan(old_value) && isnan(new_value)))
        return distance_of_equals(tolerance, old_value, new_value, distance);
    if (isfinite(gap) && gap <= tolerance->absolute + tolerance->relative * fabs(new_value))
        return false;
    *distance = (struct distance){gap, isfinite(gap) ? gap / fabs(new_value) : gap};
    return true;
}

/* The same for any values but two lists or records. It may run on any thread. */
bool distance_of_values(const struct tolerance *tolerance, const sercat_node *old_value,
                        const sercat_node *new_value, struct distance *distance);

/* Adds two values to a change, if they are numbers or booleans. */
void distance_add_change(struct change *change, const sercat_node *old_value,
                         const sercat_node *new_value, bool differs);

/* ---- tally.c: how many differ, the largest and the first few, in whatever order they come ---- */

struct difference {
    uint64_t index; /* rises in row-major order: see tally_position() */
    struct distance distance;
    sercat_node old_value;
    sercat_node new_value;
};

/* Starts as {.shape = ..., .max_listed = ...}. */
struct tally {
    const struct array_shape *shape;
    size_t max_listed;
    uint64_t count;                  /* UINT64_MAX means at least that many */
    struct difference most_absolute; /* these two are valid if count is not 0 */
    struct difference most_relative;
    struct change change;      /* complete only if the rules ask for it */
    struct difference *listed; /* in order after tally_sort() */
    size_t nlisted;
    /* NULL, or one position for each index, where a shape has too many to number them all. */
    const uint64_t *positions;

    /* Private. */
    size_t capacity;
    size_t last_listed;
};

/* Whether a distance replaces the largest so far. Of two equal ones, the lower index wins. */
static inline bool tally_is_largest(double distance, uint64_t index, double largest,
                                    uint64_t largest_index)
{
    return distance_exceeds(distance, largest) ||
           (index < largest_index && !distance_exceeds(largest, distance));
}

/* Whether tally_add() would keep a difference. If not, it is enough to add one to count. */
static inline bool tally_wants(const struct tally *tally, uint64_t index, struct distance distance)
{
    const struct difference *absolute = &tally->most_absolute;
    const struct difference *relative = &tally->most_relative;

    return tally->count == 0 || tally->nlisted < tally->max_listed ||
           (tally->nlisted > 0 && index < tally->listed[tally->last_listed].index) ||
           tally_is_largest(distance.absolute, index, absolute->distance.absolute,
                            absolute->index) ||
           tally_is_largest(distance.relative, index, relative->distance.relative, relative->index);
}

void tally_add(struct tally *tally, const struct difference *difference);
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

/* Fills in one coordinate for each axis of the shape. */
void tally_position(const struct tally *tally, const struct difference *difference,
                    uint64_t *position);

#endif
