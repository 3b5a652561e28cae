/* The inner loops of statistics: the range and the sums of a batch of numbers. */
#include "diff/lanes.h"
#include "diff/numbers.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

/* ---- Doubles ---- */

struct sums {
    uint64_t nnonfinite[BATCH_NLANES];
    lanes highest;
    lanes lowest;
    lanes sum;
    lanes sum_error;
    lanes offsets;
    lanes offset_squares;
};

/* Knuth's two-sum. */
VECTOR_PART void add_with_error(double *sum, double *error, double value)
{
    double total = *sum + value;
    double taken = total - *sum;

    *error += (*sum - (total - taken)) + (value - taken);
    *sum = total;
}

/* Unless is_general, the numbers are taken for finite, and are not counted. */
VECTOR_PART void add_numbers(const double *values, size_t nitems, double origin, bool is_general,
                             struct sums *result)
{
    struct sums sums = {0};

    for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
        sums.highest[lane] = -INFINITY;
        sums.lowest[lane] = INFINITY;
    }
    for (size_t i = 0; i < nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            double value = values[i + lane];
            uint64_t is_finite = mask_if(!is_general || fabs(value) <= DBL_MAX);
            double value_or_nan = is_general ? value + value * 0 : value;
            double offset = masked(value - origin, is_finite);
            sums.nnonfinite[lane] -= ~is_finite;
            add_with_error(&sums.sum[lane], &sums.sum_error[lane], masked(value, is_finite));
            sums.highest[lane] = larger(value_or_nan, sums.highest[lane]);
            sums.lowest[lane] = smaller(value_or_nan, sums.lowest[lane]);
            sums.offsets[lane] += offset;
            sums.offset_squares[lane] += offset * offset;
        }
    }
    *result = sums;
}

VECTOR_LOOP static void add_plain_numbers(const struct batch *batch, double origin,
                                          struct sums *sums)
{
    add_numbers(batch->values, batch->nitems, origin, false, sums);
}

VECTOR_LOOP static void add_any_numbers(const struct batch *batch, double origin, struct sums *sums)
{
    add_numbers(batch->values, batch->nitems, origin, true, sums);
}

static void derive_squares(struct statistics *statistics)
{
    long double origins = statistics->origin * (long double)statistics->nfinite;

    statistics->squares =
        statistics->offset_squares + statistics->origin * (2 * statistics->offsets + origins);
}

static void measure(const struct batch *batch, struct statistics *statistics)
{
    size_t first = 0;
    struct sums sums;

    while (first + 1 < batch->nitems && !isfinite(batch->values[first]))
        first++;
    double origin = batch->values[first];
    add_plain_numbers(batch, origin, &sums);
    if (!isfinite(sum_of(sums.sum)))
        add_any_numbers(batch, origin, &sums);
    for (size_t lane = 1; lane < BATCH_NLANES; lane++) {
        sums.nnonfinite[0] += sums.nnonfinite[lane];
        sums.lowest[0] = smaller(sums.lowest[lane], sums.lowest[0]);
        add_with_error(&sums.sum[0], &sums.sum_error[0], sums.sum[lane]);
    }
    /* The NaNs that follow the numbers have been counted too. */
    uint64_t nfinite = roundup(batch->nitems, BATCH_NLANES) - sums.nnonfinite[0];
    *statistics = (struct statistics){
        .nfinite = nfinite,
        .nnonfinite = batch->nitems - nfinite,
        .min = sums.lowest[0],
        .max = max_of(sums.highest),
        .sum = sums.sum[0],
        .sum_error = sum_of(sums.sum_error),
        .origin = origin,
        .offsets = sum_of(sums.offsets),
        .offset_squares = sum_of(sums.offset_squares),
    };
}

bool batch_measure(const struct batch *batch, struct statistics *statistics)
{
    measure(batch, statistics);
    bool is_huge = isinf(statistics->offset_squares);

    if (is_huge ||
        (statistics->offset_squares <= MIN_SAFE_SQUARES && statistics->min < statistics->max)) {
        double factor = is_huge ? 1 / MAGNIFICATION : MAGNIFICATION;
        struct batch scaled;
        struct statistics of_scaled;

        batch_scale(batch, factor, &scaled);
        measure(&scaled, &of_scaled);
        statistics->offset_squares = of_scaled.offset_squares / factor / factor;
    }
    derive_squares(statistics);
    return isfinite(statistics->sum + statistics->sum_error + statistics->offsets);
}

/* ---- Integers of 64 bits ---- */

VECTOR_LOOP static void load_offsets(double *restrict values, const uint64_t *restrict integers,
                                     uint64_t range[restrict 2])
{
    uint64_t origin = integers[0];
    uint64_t lowest = origin;
    uint64_t highest = origin;

    for (size_t i = 0; i < BATCH_NITEMS; i++) {
        double gap = gap_between(integers[i], origin);
        values[i] = gap - masked(2 * gap, mask_if(integers[i] < origin));
        lowest = integers[i] < lowest ? integers[i] : lowest;
        highest = integers[i] > highest ? integers[i] : highest;
    }
    range[0] = lowest;
    range[1] = highest;
}

void batch_measure_integers(const char *items, bool is_signed, struct statistics *statistics)
{
    uint64_t bias = bias_of(is_signed);
    uint64_t integers[BATCH_NITEMS];
    uint64_t range[2];
    struct batch batch;

    memcpy(integers, items, sizeof integers);
    for (size_t i = 0; i < BATCH_NITEMS; i++)
        integers[i] ^= bias;
    batch.nitems = BATCH_NITEMS;
    load_offsets(batch.values, integers, range);
    batch_measure(&batch, statistics);
    statistics->origin = (long double)integers[0] - (long double)bias;
    statistics->min = (long double)range[0] - (long double)bias;
    statistics->max = (long double)range[1] - (long double)bias;
    statistics_add_to_sum(statistics, statistics->origin * BATCH_NITEMS);
    derive_squares(statistics);
}
