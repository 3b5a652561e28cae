/*
 * The inner loops. Each has no branch, and works on BLOCK_NLANES numbers side by side, which is the
 * form that compilers vectorise at -O2 without reordering any sum.
 */
#include "diff/numbers.h"

#include <float.h>
#include <math.h>

/* Compiles a static function twice. The loader picks the version that the processor can run. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define WITH_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define WITH_AVX2
#endif

#define INLINED static inline __attribute__((always_inline))

/* Below this, a sum of squares may have lost some of them to underflow. */
#define MIN_SAFE_SQUARES 1e-280

typedef double lanes[BLOCK_NLANES];

/* A NaN candidate is passed over. */
INLINED double larger(double candidate, double largest)
{
    return candidate > largest ? candidate : largest;
}

/* value if the mask is all ones, and 0 if it is zero. gcc would not vectorise a condition. */
INLINED double masked(double value, uint64_t mask)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    bits &= mask;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

INLINED double sum_of(const lanes values)
{
    double sum = 0;

    for (size_t lane = 0; lane < BLOCK_NLANES; lane++)
        sum += values[lane];
    return sum;
}

INLINED double max_of(const lanes values)
{
    double max = values[0];

    for (size_t lane = 0; lane < BLOCK_NLANES; lane++)
        max = larger(values[lane], max);
    return max;
}

static bool are_safe_squares(double squares, bool are_all_zero)
{
    return isfinite(squares) && (are_all_zero || squares > MIN_SAFE_SQUARES);
}

/* ---- Loading ---- */

INLINED float float_of(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINED float widen_float16(uint32_t half)
{
    uint32_t exponent = half & 0x7C00;
    uint32_t is_small = -(uint32_t)(exponent == 0);
    uint32_t is_nonfinite = -(uint32_t)(exponent == 0x7C00);
    uint32_t bits = ((half & 0x7FFF) << 13) + (112U << 23) + (is_nonfinite & 112U << 23);
    /* A subnormal is read with a leading one, 2^-14, which is then taken away. */
    float magnitude = float_of(bits + (is_small & 1U << 23)) - float_of(is_small & 113U << 23);

    return copysignf(magnitude, float_of(half << 16));
}

INLINED double load_one(enum sercat_type type, const char *data, size_t index)
{
    uint16_t half;
    float single;

    if (type == SERCAT_TYPE_FLOAT32) {
        memcpy(&single, data + index * sizeof single, sizeof single);
        return single;
    }
    memcpy(&half, data + index * sizeof half, sizeof half);
    return type == SERCAT_TYPE_FLOAT16 ? widen_float16(half) : float_of((uint32_t)half << 16);
}

INLINED void load_all(double *restrict values, enum sercat_type type, const char *restrict data)
{
    for (size_t i = 0; i < BLOCK_NITEMS; i++)
        values[i] = load_one(type, data, i);
}

/* A full block of adjacent floats, of the types that models are saved in. False for other types. */
WITH_AVX2 static bool load_floats(double *restrict values, enum sercat_type type,
                                  const char *restrict data)
{
    if (type == SERCAT_TYPE_FLOAT32)
        load_all(values, SERCAT_TYPE_FLOAT32, data);
    else if (type == SERCAT_TYPE_BFLOAT16)
        load_all(values, SERCAT_TYPE_BFLOAT16, data);
    else if (type == SERCAT_TYPE_FLOAT16)
        load_all(values, SERCAT_TYPE_FLOAT16, data);
    else
        return false;
    return true;
}

static bool load_integers(double *values, enum sercat_type type, const char *data, size_t nitems,
                          size_t stride)
{
    for (size_t i = 0; i < nitems; i++) {
        sercat_node number = element_load(type, data + i * stride);
        if (node_magnitude(&number) > NUMBER_MAX_SAFE_INTEGER)
            return false;
        values[i] = (double)(int64_t)node_integer_bits(&number);
    }
    return true;
}

bool block_load(struct block *block, enum sercat_type type, const char *data, size_t nitems,
                size_t stride)
{
    bool is_adjacent = stride == element_traits[type].element.nbytes;

    block->nitems = nitems;
    for (size_t i = nitems; i % BLOCK_NLANES != 0; i++)
        block->values[i] = 0;
    if (element_is_integer(type))
        return load_integers(block->values, type, data, nitems, stride);
    if (!element_is_float(type) || type == SERCAT_TYPE_LONGDOUBLE)
        return false;
    if (is_adjacent && type == SERCAT_TYPE_FLOAT64)
        memcpy(block->values, data, nitems * stride);
    else if (!is_adjacent || nitems < BLOCK_NITEMS || !load_floats(block->values, type, data))
        element_load_doubles(type, data, nitems, stride, block->values);
    return true;
}

/* ---- Two blocks ---- */

WITH_AVX2 static bool is_close(const double *old_values, const double *new_values,
                               struct tolerance tolerance)
{
    uint64_t doubts = 0;

    for (size_t i = 0; i < BLOCK_NITEMS; i++) {
        double gap = fabs(old_values[i] - new_values[i]);
        double margin = tolerance.absolute + tolerance.relative * fabs(new_values[i]) - gap;
        uint64_t bits;
        memcpy(&bits, &margin, sizeof bits);
        /* The top bit: of a negative margin, or carried out of an exponent that is all ones. */
        doubts |= bits | (bits + (UINT64_C(1) << (DBL_MANT_DIG - 1)));
    }
    return doubts >> 63 == 0;
}

bool block_is_close(const struct block *old_block, const struct block *new_block,
                    struct tolerance tolerance)
{
    return old_block->nitems == BLOCK_NITEMS &&
           is_close(old_block->values, new_block->values, tolerance);
}

WITH_AVX2 static struct block_change measure_change(const double *old_values,
                                                    const double *new_values, size_t nitems,
                                                    struct tolerance tolerance, double relative)
{
    lanes count = {0};
    lanes absolute = {0};
    lanes beyond = {0};
    lanes gap_squares = {0};
    lanes old_squares = {0};

    for (size_t i = 0; i < nitems; i += BLOCK_NLANES) {
        for (size_t lane = 0; lane < BLOCK_NLANES; lane++) {
            double old_value = old_values[i + lane];
            double new_size = fabs(new_values[i + lane]);
            double gap = fabs(old_value - new_values[i + lane]);
            uint64_t differs =
                -(uint64_t)(gap > tolerance.absolute + tolerance.relative * new_size);
            double excess = masked(gap, differs);
            count[lane] += masked(1, differs);
            absolute[lane] = larger(excess, absolute[lane]);
            beyond[lane] = larger(excess - relative * new_size, beyond[lane]);
            gap_squares[lane] += gap * gap;
            old_squares[lane] += old_value * old_value;
        }
    }
    return (struct block_change){sum_of(count), max_of(absolute), max_of(beyond) > 0,
                                 sum_of(gap_squares), sum_of(old_squares)};
}

/* A division for each number would take most of the time, so relative is multiplied instead. */
bool block_measure_change(const struct block *old_block, const struct block *new_block,
                          struct tolerance tolerance, double relative, struct block_change *change)
{
    static const double zeros[BLOCK_NITEMS];
    const double *old_values = old_block->values;
    size_t nbytes = old_block->nitems * sizeof *old_values;
    double nearly = fmin(relative, DBL_MAX) * (1 - 4 * DBL_EPSILON);

    *change = measure_change(old_values, new_block->values, old_block->nitems, tolerance, nearly);
    return are_safe_squares(change->gap_squares,
                            change->gap_squares == 0 &&
                                memcmp((const char *)old_values, new_block->values, nbytes) == 0) &&
           are_safe_squares(change->old_squares,
                            change->old_squares == 0 &&
                                memcmp((const char *)old_values, zeros, nbytes) == 0);
}

/* ---- One block ---- */

WITH_AVX2 static bool measure(const double *values, size_t nitems, struct statistics *statistics)
{
    const double origin = values[0];
    lanes highest;
    lanes negated_lowest;
    lanes sum = {0};
    lanes sum_error = {0};
    lanes squares = {0};
    lanes offsets = {0};
    lanes offset_squares = {0};

    for (size_t lane = 0; lane < BLOCK_NLANES; lane++)
        highest[lane] = negated_lowest[lane] = -INFINITY;
    for (size_t i = 0; i < nitems; i += BLOCK_NLANES) {
        for (size_t lane = 0; lane < BLOCK_NLANES; lane++) {
            double value = values[i + lane];
            double total = sum[lane] + value;
            double taken = total - sum[lane];
            sum_error[lane] += (sum[lane] - (total - taken)) + (value - taken);
            sum[lane] = total;
            highest[lane] = larger(value, highest[lane]);
            negated_lowest[lane] = larger(-value, negated_lowest[lane]);
            squares[lane] += value * value;
            offsets[lane] += value - origin;
            offset_squares[lane] += (value - origin) * (value - origin);
        }
    }
    double min = -max_of(negated_lowest);
    double max = max_of(highest);
    if (!are_safe_squares(sum_of(squares), min == 0 && max == 0) ||
        !are_safe_squares(sum_of(offset_squares), min == max))
        return false;
    *statistics = (struct statistics){
        .nfinite = nitems,
        .min = min,
        .max = max,
        .sum_error = sum_of(sum_error),
        .squares = sum_of(squares),
        .origin = origin,
        .offsets = sum_of(offsets),
        .offset_squares = sum_of(offset_squares),
    };
    for (size_t lane = 0; lane < BLOCK_NLANES; lane++)
        statistics_add_to_sum(statistics, sum[lane]);
    return true;
}

bool block_measure(const struct block *block, struct statistics *statistics)
{
    return measure(block->values, block->nitems, statistics);
}
