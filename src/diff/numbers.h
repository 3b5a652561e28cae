/*
 * Arithmetic over many numbers: statistics, and the size of a change.
 *
 * Numbers are taken a batch at a time as doubles, by loops that the compiler vectorises. Totals are
 * long doubles, which hold every 64-bit integer and the square of every double. A batch that
 * doubles would get wrong is done again number by number.
 */
#ifndef SERCAT_DIFF_NUMBERS_H
#define SERCAT_DIFF_NUMBERS_H

#include "tree/batch.h"
#include "tree/path.h"

/* ---- batch_change.c ---- */

/* Finite numbers agree if |old - new| <= absolute + relative * |new|. */
struct tolerance {
    double absolute;
    double relative;
    bool tells_zeros_apart; /* 0 differs from -0 */
    bool tells_nans_apart;  /* then also: NaNs differ by their sign and payload */
};

struct batch_change {
    uint64_t count;      /* of the pairs that differ */
    double max_absolute; /* these two are of those that are both finite */
    double max_relative;
    double nonfinite_gap; /* of the others: NaN, or else infinity, or 0 if there are none */
    uint64_t nnonfinite;  /* these three are as in struct change */
    long double gap_squares;
    long double old_squares;
};

/* False if doubles cannot hold a gap, or the squares at any one scale. */
bool batch_measure_change(const struct batch *old_batch, const struct batch *new_batch,
                          struct tolerance tolerance, struct batch_change *change);
/*
 * The same for BATCH_NITEMS adjacent integers on each side, which need not fit doubles. False if
 * neither int64 nor uint64 holds them all.
 */
bool batch_measure_integer_change(const sercat_element *old_element, const char *old_items,
                                  const sercat_element *new_element, const char *new_items,
                                  struct tolerance tolerance, struct batch_change *change);

/* ---- finite.c ---- */

/* Returns whether to go on. index counts the numbers of the block; a complex one is two. */
typedef bool finite_visitor(const sercat_block *block, size_t index, double value, void *state);

/* Counts the NaNs and infinities of an array of numbers. This is much quicker than a visit. */
uint64_t finite_count_in_array(sercat_context *context, const sercat_array *array);
/* The same for any value. */
uint64_t finite_count(sercat_context *context, const sercat_node *node);
/* Visits each of them in an array, in row-major order. False if stopped. */
bool finite_visit(const sercat_array *array, finite_visitor *visit, void *state);

/* Reports each number of a view that is not finite; of an array, the first and how many more. */
void finite_check(sercat_context *context, const sercat_node *view, const struct path *path);

/* ---- statistics.c and batch_statistics.c ---- */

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

/* The statistics of a batch. False if a sum is out of a double's range. */
bool batch_measure(const struct batch *batch, struct statistics *statistics);
/* Those of BATCH_NITEMS adjacent integers of 64 bits, of any size. */
void batch_measure_integers(const char *items, bool is_signed, struct statistics *statistics);

void statistics_add_number(struct statistics *statistics, const sercat_node *number);
/* Adds values of a scalar type that lie stride bytes apart. A boolean counts as 0 or 1. */
void statistics_add_values(struct statistics *statistics, enum sercat_type type, const char *data,
                           uint64_t nitems, size_t stride);
/* The same on several threads, with the same result on any number. Releases the input's pages. */
void statistics_add_many(struct statistics *statistics, unsigned nthreads, enum sercat_type type,
                         const char *data, uint64_t nitems, size_t stride);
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
