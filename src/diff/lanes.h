/*
 * What the inner loops of statistics and of diff share. Each works on BATCH_NLANES numbers side by
 * side, so that no sum is reordered. Masks stand in for conditions, so no kind of number is much
 * slower than another.
 */
#ifndef SERCAT_DIFF_LANES_H
#define SERCAT_DIFF_LANES_H

#include "base/vectors.h"
#include "tree/batch.h"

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

#endif
