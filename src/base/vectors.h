/*
 * For inner loops over many numbers. They are plain C without branches, in the form that compilers
 * turn into vector instructions at -O2, and so give the same bits on every processor.
 */
#ifndef SERCAT_BASE_VECTORS_H
#define SERCAT_BASE_VECTORS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Compiles a static function several times. The loader picks the best that the processor runs. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define VECTOR_LOOP __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTOR_LOOP
#endif

/* A loop over a constant number of items needs no second one for the rest. */
#define VECTOR_STEP_NITEMS 32

/* A part of such a function, which must be compiled along with it. */
#define VECTOR_PART static inline __attribute__((always_inline))

/* One of two values, without a branch. */
VECTOR_PART uint32_t select_bits(bool condition, uint32_t if_true, uint32_t if_false)
{
    return (-(uint32_t)condition & if_true) | (~-(uint32_t)condition & if_false);
}

VECTOR_PART float float_of_bits(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

VECTOR_PART uint32_t bits_of_float(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VECTOR_PART float widen_float16(uint32_t half)
{
    uint32_t exponent = half & 0x7C00;
    uint32_t is_small = -(uint32_t)(exponent == 0);
    uint32_t is_nonfinite = -(uint32_t)(exponent == 0x7C00);
    uint32_t bits = ((half & 0x7FFF) << 13) + (112U << 23) + (is_nonfinite & 112U << 23);
    /* A subnormal is read with a leading one, 2^-14, which is then taken away. */
    float magnitude =
        float_of_bits(bits + (is_small & 1U << 23)) - float_of_bits(is_small & 113U << 23);

    return copysignf(magnitude, float_of_bits(half << 16));
}

#endif
