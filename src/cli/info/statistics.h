/* A summary of many numbers. A zeroed struct statistics has seen none. */
#ifndef SERCAT_CLI_INFO_STATISTICS_H
#define SERCAT_CLI_INFO_STATISTICS_H

#include "tree/node.h"

/* A long double holds every 64-bit integer, and a sum of doubles without overflow. */
struct statistics {
    uint64_t nfinite;
    uint64_t nnonfinite;
    long double min; /* these three are of the finite numbers */
    long double max;
    long double sum;
    bool has_floats;
};

void statistics_add_number(struct statistics *statistics, const sercat_node *number);

/* Adds values of a scalar type that lie stride bytes apart. A boolean counts as 0 or 1. */
void statistics_add_values(struct statistics *statistics, enum sercat_type type, const char *data,
                           uint64_t nitems, size_t stride);

static inline long double statistics_mean(const struct statistics *statistics)
{
    return statistics->sum / (long double)statistics->nfinite;
}

#endif
