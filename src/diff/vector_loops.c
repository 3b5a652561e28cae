/*
 * The inner loops of statistics and of diff. Each works on BATCH_NLANES numbers side by side, so
 * that no sum is reordered. Masks stand in for conditions, so no kind of number is much slower than
 * another.
 */
#include "base/vectors.h"
#include "diff/numbers.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

/* Below this, a sum of squares may have lost some of them to underflow. */
#define MIN_SAFE_SQUARES 1e-280
/* Times this, the square of any such number is safe. Divided by it, no square overflows. */
#define MAGNIFICATION 0x1p600

typedef double lanes[BATCH_NLANES];

/* A NaN candidate is passed over. */
VECTOR_PART double larger(double candidate, double largest)
{
    return candidate > largest ? candidate : largest;
}

VECTOR_PART double smaller(double candidate, double smallest)
{
    return candidate < smallest ? candidate : smallest;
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

VECTOR_LOOP static void scale(const struct batch *restrict batch, double factor,
                              struct batch *restrict scaled)
{
    for (size_t i = 0; i < batch->nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++)
            scaled->values[i + lane] = batch->values[i + lane] * factor;
    }
    scaled->nitems = batch->nitems;
}

/* ---- Two batches ---- */

/* Doubles that are not negative are in the order of their bits, which are quicker to compare. */
VECTOR_PART int64_t larger_bits(double candidate, uint64_t mask, int64_t largest)
{
    int64_t bits = (int64_t)(bits_of(candidate) & mask);

    return bits > largest ? bits : largest;
}

struct change_sums {
    int64_t absolute[BATCH_NLANES];
    int64_t relative[BATCH_NLANES];
    uint64_t count[BATCH_NLANES];
    uint64_t nnonfinite[BATCH_NLANES];
    lanes nonfinite_gap;
    lanes gap_squares;
    lanes old_squares;
};

/* Unless is_general, the numbers are taken for finite, and the signs of zeros do not count. */
VECTOR_PART void add_pair(struct change_sums *sums, size_t lane, double old_value, double new_value,
                          double gap, struct tolerance tolerance, bool is_general)
{
    double size = fabs(new_value);
    uint64_t was_finite = mask_if(!is_general || fabs(old_value) <= DBL_MAX);
    uint64_t are_finite = was_finite & mask_if(!is_general || size <= DBL_MAX);
    uint64_t is_beyond = are_finite & mask_if(gap > tolerance.absolute + tolerance.relative * size);
    uint64_t differs = is_beyond;

    if (is_general) {
        uint64_t are_nans = mask_if(isnan(old_value)) & mask_if(isnan(new_value));
        uint64_t are_same = mask_if(old_value == new_value) | are_nans;
        uint64_t bits_count = (mask_if(gap == 0) & mask_if(tolerance.tells_zeros_apart)) |
                              (are_nans & mask_if(tolerance.tells_nans_apart));
        uint64_t changed_bits = (bits_of(old_value) ^ bits_of(new_value)) & bits_count;
        differs |= ~(are_finite | are_same) | mask_if(changed_bits != 0);
        sums->nonfinite_gap[lane] += masked(gap, ~(are_finite | are_same));
        sums->nnonfinite[lane] -= was_finite & ~are_finite;
    }
    sums->count[lane] -= differs;
    sums->absolute[lane] = larger_bits(gap, is_beyond, sums->absolute[lane]);
    sums->relative[lane] = larger_bits(gap / size, is_beyond, sums->relative[lane]);
    sums->gap_squares[lane] += masked(gap * gap, are_finite);
    sums->old_squares[lane] += masked(old_value * old_value, are_finite);
}

VECTOR_PART void add_pairs(const struct batch *old_batch, const struct batch *new_batch,
                           struct tolerance tolerance, bool is_general, struct change_sums *result)
{
    struct change_sums sums = {0};

    for (size_t i = 0; i < old_batch->nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++)
            add_pair(&sums, lane, old_batch->values[i + lane], new_batch->values[i + lane],
                     fabs(old_batch->values[i + lane] - new_batch->values[i + lane]), tolerance,
                     is_general);
    }
    *result = sums;
}

VECTOR_LOOP static void add_plain_pairs(const struct batch *old_batch,
                                        const struct batch *new_batch, struct tolerance tolerance,
                                        struct change_sums *sums)
{
    add_pairs(old_batch, new_batch, tolerance, false, sums);
}

/* As add_plain_pairs() without a tolerance. Equal numbers need no mask, since their gap is 0. */
VECTOR_LOOP static void add_exact_pairs(const struct batch *old_batch,
                                        const struct batch *new_batch, struct change_sums *result)
{
    struct change_sums sums = {0};
    lanes relative = {0};

    for (size_t i = 0; i < old_batch->nitems; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            double old_value = old_batch->values[i + lane];
            double gap = fabs(old_value - new_batch->values[i + lane]);

            sums.count[lane] -= mask_if(gap > 0);
            sums.absolute[lane] = larger_bits(gap, UINT64_MAX, sums.absolute[lane]);
            relative[lane] = larger(gap / fabs(new_batch->values[i + lane]), relative[lane]);
            sums.gap_squares[lane] += gap * gap;
            sums.old_squares[lane] += old_value * old_value;
        }
    }
    memcpy(sums.relative, relative, sizeof relative);
    *result = sums;
}

VECTOR_LOOP static void add_any_pairs(const struct batch *old_batch, const struct batch *new_batch,
                                      struct tolerance tolerance, struct change_sums *sums)
{
    add_pairs(old_batch, new_batch, tolerance, true, sums);
}

static void join_lanes(const struct change_sums *sums, struct batch_change *change)
{
    lanes largest;

    *change = (struct batch_change){.nonfinite_gap = sum_of(sums->nonfinite_gap),
                                    .gap_squares = sum_of(sums->gap_squares),
                                    .old_squares = sum_of(sums->old_squares)};
    change->max_absolute = max_of(memcpy(largest, sums->absolute, sizeof largest));
    change->max_relative = max_of(memcpy(largest, sums->relative, sizeof largest));
    for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
        change->count += sums->count[lane];
        change->nnonfinite += sums->nnonfinite[lane];
    }
}

static void measure_change(const struct batch *old_batch, const struct batch *new_batch,
                           struct tolerance tolerance, struct batch_change *change)
{
    struct change_sums sums;

    if (!tolerance.tells_zeros_apart) {
        if (tolerance.absolute == 0 && tolerance.relative == 0)
            add_exact_pairs(old_batch, new_batch, &sums);
        else
            add_plain_pairs(old_batch, new_batch, tolerance, &sums);
    }
    if (tolerance.tells_zeros_apart || !isfinite(sum_of(sums.gap_squares)))
        add_any_pairs(old_batch, new_batch, tolerance, &sums);
    join_lanes(&sums, change);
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

/* Measures the numbers times a factor, and takes it out of the sums of squares again. */
static struct batch_change measure_scaled_change(const struct batch *old_batch,
                                                 const struct batch *new_batch, double factor)
{
    struct batch old_scaled;
    struct batch new_scaled;
    struct batch_change change;

    scale(old_batch, factor, &old_scaled);
    scale(new_batch, factor, &new_scaled);
    measure_change(&old_scaled, &new_scaled, (struct tolerance){0}, &change);
    change.gap_squares = change.gap_squares / factor / factor;
    change.old_squares = change.old_squares / factor / factor;
    return change;
}

/* These two mend the sums of squares that left a double's range. False if that cannot be done. */
static bool mend_overflow(const struct batch *old_batch, const struct batch *new_batch,
                          struct batch_change *change)
{
    if (isfinite(change->gap_squares + change->old_squares))
        return true;
    struct batch_change scaled = measure_scaled_change(old_batch, new_batch, 1 / MAGNIFICATION);

    change->gap_squares = isinf(change->gap_squares) ? scaled.gap_squares : change->gap_squares;
    change->old_squares = isinf(change->old_squares) ? scaled.old_squares : change->old_squares;
    return isfinite(scaled.max_absolute * MAGNIFICATION);
}

static bool mend_underflow(const struct batch *old_batch, const struct batch *new_batch,
                           struct batch_change *change)
{
    if ((change->gap_squares > MIN_SAFE_SQUARES && change->old_squares > MIN_SAFE_SQUARES) ||
        (!has_tiny_values(old_batch->values, old_batch->nitems) &&
         !has_tiny_values(new_batch->values, new_batch->nitems)))
        return true;
    struct batch_change scaled = measure_scaled_change(old_batch, new_batch, MAGNIFICATION);

    if (change->gap_squares <= MIN_SAFE_SQUARES)
        change->gap_squares = scaled.gap_squares;
    if (change->old_squares > MIN_SAFE_SQUARES)
        return true;
    /* Beside a large new number, which has overflowed, a tiny old one was left out. */
    change->old_squares = scaled.old_squares;
    return scaled.nnonfinite == change->nnonfinite;
}

bool batch_measure_change(const struct batch *old_batch, const struct batch *new_batch,
                          struct tolerance tolerance, struct batch_change *change)
{
    measure_change(old_batch, new_batch, tolerance, change);
    return mend_overflow(old_batch, new_batch, change) &&
           mend_underflow(old_batch, new_batch, change);
}

/* ---- One batch ---- */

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

        scale(batch, factor, &scaled);
        measure(&scaled, &of_scaled);
        statistics->offset_squares = of_scaled.offset_squares / factor / factor;
    }
    derive_squares(statistics);
    return isfinite(statistics->sum + statistics->sum_error + statistics->offsets);
}

/* ---- Integers of 64 bits ---- */

/* With this bit flipped, signed integers are in the order of unsigned ones. */
VECTOR_PART uint64_t bias_of(bool is_signed)
{
    return (uint64_t)is_signed << 63;
}

VECTOR_PART double gap_between(uint64_t left, uint64_t right)
{
    uint64_t is_below = mask_if(left < right);

    return (double)(((left - right) ^ is_below) - is_below);
}

VECTOR_LOOP static void add_integer_pairs(const char *old_items, const char *new_items,
                                          uint64_t bias, struct tolerance tolerance,
                                          struct change_sums *result)
{
    struct change_sums sums = {0};

    for (size_t i = 0; i < BATCH_NITEMS; i += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            uint64_t old_bits;
            uint64_t new_bits;
            memcpy(&old_bits, old_items + (i + lane) * sizeof old_bits, sizeof old_bits);
            memcpy(&new_bits, new_items + (i + lane) * sizeof new_bits, sizeof new_bits);
            add_pair(&sums, lane, gap_between(old_bits ^ bias, bias),
                     gap_between(new_bits ^ bias, bias),
                     gap_between(old_bits ^ bias, new_bits ^ bias), tolerance, false);
        }
    }
    *result = sums;
}

VECTOR_LOOP static void truncate_all(const double *restrict values, int64_t *restrict integers)
{
    for (size_t i = 0; i < BATCH_NITEMS; i++)
        integers[i] = (int64_t)values[i];
}

VECTOR_LOOP static bool has_top_bit(const char *items)
{
    uint64_t all = 0;

    for (size_t i = 0; i < BATCH_NITEMS; i++) {
        uint64_t bits;
        memcpy(&bits, items + i * sizeof bits, sizeof bits);
        all |= bits;
    }
    return all >> 63;
}

/* The items themselves if they have 64 bits, and otherwise a copy in wide. */
static const char *widen(const sercat_element *element, const char *items, int64_t *wide)
{
    struct batch batch;

    if (element->nbytes == sizeof *wide)
        return items;
    batch_load(&batch, element->type, items, BATCH_NITEMS, element->nbytes);
    truncate_all(batch.values, wide);
    return (const char *)wide;
}

bool batch_measure_integer_change(const sercat_element *old_element, const char *old_items,
                                  const sercat_element *new_element, const char *new_items,
                                  struct tolerance tolerance, struct batch_change *change)
{
    int64_t wide[2][BATCH_NITEMS];
    bool is_signed = element_is_signed(old_element->type);
    struct change_sums sums;

    old_items = widen(old_element, old_items, wide[0]);
    new_items = widen(new_element, new_items, wide[1]);
    /* Without its top bit, a number is the same whether it is signed or not. */
    if (element_is_signed(new_element->type) != is_signed && has_top_bit(new_items)) {
        if (has_top_bit(old_items))
            return false;
        is_signed = !is_signed;
    }
    add_integer_pairs(old_items, new_items, bias_of(is_signed), tolerance, &sums);
    join_lanes(&sums, change);
    return true;
}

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
