/*
 * The inner loops of statistics and of diff. Each works on BATCH_NLANES numbers side by side, so
 * that no sum is reordered. Masks stand in for conditions, so no kind of number is slower than
 * another.
 */
#include "base/vectors.h"
#include "diff/numbers.h"

#include <float.h>
#include <math.h>

/* Below this, a sum of squares may have lost some of them to underflow. */
#define MIN_SAFE_SQUARES 1e-280

typedef double lanes[BATCH_NLANES];

/* A NaN candidate is passed over. */
VECTOR_PART double larger(double candidate, double largest)
{
    return candidate > largest ? candidate : largest;
}

VECTOR_PART uint64_t mask_if(bool condition)
{
    return -(uint64_t)condition;
}

VECTOR_PART uint64_t bits_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* value if the mask is all ones, and 0 if it is zero. */
VECTOR_PART double masked(double value, uint64_t mask)
{
    uint64_t bits = bits_of(value) & mask;

    memcpy(&value, &bits, sizeof bits);
    return value;
}

VECTOR_PART double sum_of(const lanes values)
{
    double sum = 0;

    for (size_t lane = 0; lane < BATCH_NLANES; lane++)
        sum += values[lane];
    return sum;
}

VECTOR_PART double max_of(const lanes values)
{
    double max = values[0];

    for (size_t lane = 0; lane < BATCH_NLANES; lane++)
        max = larger(values[lane], max);
    return max;
}

static bool are_safe_squares(double squares, bool are_all_zero)
{
    return isfinite(squares) && (are_all_zero || squares > MIN_SAFE_SQUARES);
}

/* ---- Two batches ---- */

VECTOR_LOOP static void measure_change(const double *old_values, const double *new_values,
                                       size_t nitems, struct tolerance tolerance,
                                       struct batch_change *change)
{
    uint64_t zero_bits = mask_if(tolerance.tells_zeros_apart);
    lanes count = {0};
    lanes absolute = {0};
    lanes relative = {0};
    lanes nonfinite_gap = {0};
    lanes nnonfinite = {0};
    lanes gap_squares = {0};
    lanes old_squares = {0};

    for (size_t i = 0; i < nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            double old_value = old_values[i + lane];
            double new_value = new_values[i + lane];
            double size = fabs(new_value);
            double gap = fabs(old_value - new_value);
            uint64_t was_finite = mask_if(fabs(old_value) <= DBL_MAX);
            uint64_t are_finite = was_finite & mask_if(size <= DBL_MAX);
            uint64_t are_same = mask_if(old_value == new_value) |
                                (mask_if(isnan(old_value)) & mask_if(isnan(new_value)));
            uint64_t is_beyond =
                are_finite & mask_if(gap > tolerance.absolute + tolerance.relative * size);
            uint64_t is_other_zero =
                mask_if(gap == 0) &
                mask_if(((bits_of(old_value) ^ bits_of(new_value)) & zero_bits) != 0);
            count[lane] += masked(1, is_beyond | is_other_zero | ~(are_finite | are_same));
            absolute[lane] = larger(masked(gap, is_beyond), absolute[lane]);
            relative[lane] = larger(masked(gap / size, is_beyond), relative[lane]);
            nonfinite_gap[lane] += masked(gap, ~(are_finite | are_same));
            nnonfinite[lane] += masked(1, was_finite & ~are_finite);
            gap_squares[lane] += masked(gap * gap, are_finite);
            old_squares[lane] += masked(old_value * old_value, are_finite);
        }
    }
    *change = (struct batch_change){sum_of(count),         max_of(absolute),   max_of(relative),
                                    sum_of(nonfinite_gap), sum_of(nnonfinite), sum_of(gap_squares),
                                    sum_of(old_squares)};
}

VECTOR_LOOP static bool has_tiny_values(const double *values, size_t nitems)
{
    lanes count = {0};

    for (size_t i = 0; i < nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            double size = fabs(values[i + lane]);
            count[lane] += masked(1, mask_if(size > 0) & mask_if(size < 1e-120));
        }
    }
    return sum_of(count) > 0;
}

bool batch_measure_change(const struct batch *old_batch, const struct batch *new_batch,
                          struct tolerance tolerance, struct batch_change *change)
{
    size_t nitems = old_batch->nitems;

    measure_change(old_batch->values, new_batch->values, nitems, tolerance, change);
    if (!isfinite(change->gap_squares + change->old_squares))
        return false;
    return (change->gap_squares > MIN_SAFE_SQUARES && change->old_squares > MIN_SAFE_SQUARES) ||
           (!has_tiny_values(old_batch->values, nitems) &&
            !has_tiny_values(new_batch->values, nitems));
}

/* ---- One batch ---- */

struct sums {
    lanes count;
    lanes highest;
    lanes negated_lowest;
    lanes sum;
    lanes sum_error;
    lanes offsets;
    lanes offset_squares;
};

VECTOR_LOOP static void add_up(const double *values, size_t nitems, double origin,
                               struct sums *result)
{
    struct sums sums = {0};

    for (size_t lane = 0; lane < BATCH_NLANES; lane++)
        sums.highest[lane] = sums.negated_lowest[lane] = -INFINITY;
    for (size_t i = 0; i < nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            uint64_t is_finite = mask_if(fabs(values[i + lane]) <= DBL_MAX);
            double value = masked(values[i + lane], is_finite);
            double value_or_nan = values[i + lane] + values[i + lane] * 0;
            double offset = masked(value - origin, is_finite);
            double total = sums.sum[lane] + value;
            double taken = total - sums.sum[lane];
            sums.count[lane] += masked(1, is_finite);
            sums.sum_error[lane] += (sums.sum[lane] - (total - taken)) + (value - taken);
            sums.sum[lane] = total;
            sums.highest[lane] = larger(value_or_nan, sums.highest[lane]);
            sums.negated_lowest[lane] = larger(-value_or_nan, sums.negated_lowest[lane]);
            sums.offsets[lane] += offset;
            sums.offset_squares[lane] += offset * offset;
        }
    }
    *result = sums;
}

static void derive_squares(struct statistics *statistics)
{
    long double origins = statistics->origin * (long double)statistics->nfinite;

    statistics->squares =
        statistics->offset_squares + statistics->origin * (2 * statistics->offsets + origins);
}

bool batch_measure(const struct batch *batch, struct statistics *statistics)
{
    size_t first = 0;
    struct sums sums;

    while (first + 1 < batch->nitems && !isfinite(batch->values[first]))
        first++;
    add_up(batch->values, batch->nitems, batch->values[first], &sums);
    uint64_t nfinite = (uint64_t)sum_of(sums.count);
    *statistics = (struct statistics){
        .nfinite = nfinite,
        .nnonfinite = batch->nitems - nfinite,
        .min = -max_of(sums.negated_lowest),
        .max = max_of(sums.highest),
        .sum_error = sum_of(sums.sum_error),
        .origin = batch->values[first],
        .offsets = sum_of(sums.offsets),
        .offset_squares = sum_of(sums.offset_squares),
    };
    for (size_t lane = 0; lane < BATCH_NLANES; lane++)
        statistics_add_to_sum(statistics, sums.sum[lane]);
    derive_squares(statistics);
    return isfinite(sum_of(sums.sum)) &&
           are_safe_squares(sum_of(sums.offset_squares), statistics->min >= statistics->max);
}

/* ---- Integers of 64 bits ---- */

VECTOR_LOOP static void load_offsets(double *restrict values, const uint64_t *restrict integers,
                                     uint64_t range[restrict 2])
{
    uint64_t origin = integers[0];
    uint64_t lowest = origin;
    uint64_t highest = origin;

    for (size_t i = 0; i < BATCH_NITEMS; i++) {
        uint64_t is_below = mask_if(integers[i] < origin);
        double distance = (double)(((integers[i] - origin) ^ is_below) - is_below);
        values[i] = distance - masked(2 * distance, is_below);
        lowest = integers[i] < lowest ? integers[i] : lowest;
        highest = integers[i] > highest ? integers[i] : highest;
    }
    range[0] = lowest;
    range[1] = highest;
}

void batch_measure_integers(const char *items, bool is_signed, struct statistics *statistics)
{
    /* With the top bit flipped, signed integers are in the order of unsigned ones. */
    uint64_t bias = (uint64_t)is_signed << 63;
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
