/* The inner loops of diff: how a batch of numbers differs from another. */
#include "diff/lanes.h"
#include "diff/numbers.h"

#include <float.h>
#include <math.h>

/* ---- Doubles ---- */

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

    batch_scale(old_batch, factor, &old_scaled);
    batch_scale(new_batch, factor, &new_scaled);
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

/* ---- Integers of 64 bits ---- */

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
