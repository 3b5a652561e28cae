/* Whether two values differ by more than a tolerance, and by how much. */
#ifndef SERCAT_DIFF_DISTANCE_H
#define SERCAT_DIFF_DISTANCE_H

#include "tree/node.h"

#include <math.h>

/* Finite numbers agree if |old - new| <= absolute + relative * |new|. */
struct tolerance {
    double absolute;
    double relative;
};

/* Between values that are not numbers. */
#define DISTANCE_NONE (-1.0)

/* Both are NaN between a number and NaN. */
struct distance {
    double absolute;
    double relative; /* to the new value */
};

/* NaN is further than anything. */
static inline bool distance_exceeds(double distance, double other)
{
    return !(distance <= other) && !isnan(other);
}

/* These two return whether the values differ, and only then set *distance. */
static inline bool distance_of_doubles(const struct tolerance *tolerance, double old_value,
                                       double new_value, struct distance *distance)
{
    double gap = fabs(old_value - new_value);

    if (old_value == new_value || (isnan(old_value) && isnan(new_value)))
        return false;
    if (isfinite(gap) && gap <= tolerance->absolute + tolerance->relative * fabs(new_value))
        return false;
    *distance = (struct distance){gap, isfinite(gap) ? gap / fabs(new_value) : gap};
    return true;
}

/* For any values but two lists or records. It may run on any thread. */
bool distance_of_values(const struct tolerance *tolerance, const sercat_node *old_value,
                        const sercat_node *new_value, struct distance *distance);

#endif
