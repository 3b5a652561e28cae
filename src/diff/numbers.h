/*
 * Arithmetic over many numbers: statistics, and the size of a change.
 *
 * Numbers are taken a block at a time as doubles, by loops that the compiler vectorises. Totals are
 * long doubles, which hold every 64-bit integer and the square of every double. A block that
 * doubles would get wrong is done again number by number.
 */
#ifndef SERCAT_DIFF_NUMBERS_H
#define SERCAT_DIFF_NUMBERS_H

#include "tree/element.h"

/* ---- vector_loops.c ---- */

#define BLOCK_NITEMS 512
/* Each loop keeps this many partial results, so it gives the same bits on any processor. */
#define BLOCK_NLANES 4

/* Finite numbers agree if |old - new| <= absolute + relative * |new|. */
struct tolerance {
    double absolute;
    double relative;
};

struct block {
    size_t nitems; /* zeros follow them, up to a multiple of BLOCK_NLANES */
    _Alignas(32) double values[BLOCK_NITEMS];
};

/* Loads numbers that lie stride bytes apart. False unless doubles hold them exactly. */
bool block_load(struct block *block, enum sercat_type type, const char *data, size_t nitems,
                size_t stride);

/* The quickest test: true only if the blocks are full, and all numbers are finite and within the
 * tolerance. */
bool block_is_close(const struct block *old_block, const struct block *new_block,
                    struct tolerance tolerance);

struct block_change {
    double count; /* these three are of the pairs beyond the tolerance */
    double max_absolute;
    bool may_reach_relative;
    double gap_squares;
    double old_squares;
};

/*
 * relative is the relative distance to look out for. False if a number is not finite, or a square
 * may be out of a double's range.
 */
bool block_measure_change(const struct block *old_block, const struct block *new_block,
                          struct tolerance tolerance, double relative, struct block_change *change);

/* ---- statistics.c ---- */

/* A summary of many numbers, which starts as zeros. All but the counts are of the finite ones. */
struct statistics {
    uint64_t nfinite;
    uint64_t nnonfinite;
    bool has_floats;
    long double min;
    long double max;
    long double sum;
    long double sum_error; /* what rounding has taken from sum */
    long double squares;
    /* The variance comes from offsets to the first number, so a large mean does not cancel it. */
    long double origin;
    long double offsets;
    long double offset_squares;
};

/* Knuth's two-sum. */
static inline void statistics_add_to_sum(struct statistics *statistics, long double value)
{
    long double total = statistics->sum + value;
    long double taken = total - statistics->sum;

    statistics->sum_error += (statistics->sum - (total - taken)) + (value - taken);
    statistics->sum = total;
}

/* The statistics of a block whose length is a multiple of BLOCK_NLANES. False as above. */
bool block_measure(const struct block *block, struct statistics *statistics);

void statistics_add_number(struct statistics *statistics, const sercat_node *number);
/* Adds values of a scalar type that lie stride bytes apart. A boolean counts as 0 or 1. */
void statistics_add_values(struct statistics *statistics, enum sercat_type type, const char *data,
                           uint64_t nitems, size_t stride);
void statistics_merge(struct statistics *statistics, const struct statistics *other);

/* These need a finite number. The standard deviation is that of a population, as in NumPy. */
long double statistics_mean(const struct statistics *statistics);
long double statistics_deviation(const struct statistics *statistics);
long double statistics_norm(const struct statistics *statistics);

/* How far numbers have moved. It starts as zeros. */
struct change {
    long double gap_squares; /* these two are of all pairs that are both finite */
    long double old_squares;
    long double max_gap; /* of those that also differ */
    uint64_t nnonfinite; /* pairs of which only the new number is not finite */
};

void change_add(struct change *change, long double old_value, long double new_value, bool differs);
void change_merge(struct change *change, const struct change *other);
long double change_norm(const struct change *change);
/* Infinite if all old numbers were zero. */
long double change_relative_norm(const struct change *change);

#endif
