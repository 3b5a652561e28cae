/* Floats as bits, of number.h. */
#include "base/number.h"

#include <math.h>

#define FLOAT32_EXPONENT_MASK UINT32_C(0x7F800000)
#define FLOAT32_FRACTION_MASK UINT32_C(0x007FFFFF)
#define FLOAT32_QUIET_BIT UINT32_C(0x00400000)
#define FLOAT64_EXPONENT_MASK UINT64_C(0x7FF0000000000000)
#define FRACTION_SHIFT 29

#define X87_SIGN_BIT 0x8000
#define X87_MAX_EXPONENT 0x7FFF
#define X87_BIAS 16383
#define X87_INTEGER_BIT (UINT64_C(1) << 63)

/* The processor would make a signalling NaN quiet, so a NaN is moved by hand. */
double number_widen(float value)
{
    uint32_t narrow;
    double result;

    if (!isnan(value))
        return value;
    memcpy(&narrow, &value, sizeof narrow);
    uint64_t wide = (uint64_t)(narrow >> 31) << 63 | FLOAT64_EXPONENT_MASK |
                    (uint64_t)(narrow & FLOAT32_FRACTION_MASK) << FRACTION_SHIFT;
    memcpy(&result, &wide, sizeof result);
    return result;
}

float number_narrow(double value)
{
    uint64_t wide;
    float result;

    if (!isnan(value))
        return (float)value;
    memcpy(&wide, &value, sizeof wide);
    uint32_t fraction = (uint32_t)(wide >> FRACTION_SHIFT) & FLOAT32_FRACTION_MASK;
    uint32_t narrow = (uint32_t)(wide >> 63) << 31 | FLOAT32_EXPONENT_MASK |
                      (fraction != 0 ? fraction : FLOAT32_QUIET_BIT);
    memcpy(&result, &narrow, sizeof result);
    return result;
}

long double number_load_long_double(const void *bytes)
{
    uint64_t mantissa;
    uint16_t top;
    long double magnitude;

    memcpy(&mantissa, bytes, sizeof mantissa);
    memcpy(&top, (const char *)bytes + sizeof mantissa, sizeof top);
    int exponent = top & X87_MAX_EXPONENT;
    if (exponent == X87_MAX_EXPONENT)
        magnitude = mantissa == X87_INTEGER_BIT ? INFINITY : NAN;
    else
        magnitude = ldexpl((long double)mantissa, (exponent > 0 ? exponent : 1) - X87_BIAS - 63);
    return copysignl(magnitude, top & X87_SIGN_BIT ? -1 : 1);
}

/* Returns the biased exponent of a finite number above zero. */
static int split_x87(long double magnitude, uint64_t *mantissa)
{
    int exponent = ilogbl(magnitude) + X87_BIAS;

    if (exponent < 1)
        exponent = 1;
    long double scaled = rintl(ldexpl(magnitude, 63 + X87_BIAS - exponent));
    /* Only a machine with a wider long double rounds, and may so reach the next power of two. */
    if (scaled >= 0x1p64L) {
        scaled /= 2;
        exponent++;
    }
    *mantissa = (uint64_t)scaled;
    return *mantissa & X87_INTEGER_BIT ? exponent : 0;
}

void number_store_long_double(void *bytes, long double value)
{
    uint64_t mantissa = 0;
    int exponent = 0;

    if (!isfinite(value)) {
        exponent = X87_MAX_EXPONENT;
        mantissa = isnan(value) ? X87_INTEGER_BIT | X87_INTEGER_BIT >> 1 : X87_INTEGER_BIT;
    } else if (value != 0) {
        exponent = split_x87(fabsl(value), &mantissa);
    }
    uint16_t top = (uint16_t)(exponent | (signbit(value) ? X87_SIGN_BIT : 0));
    memset(bytes, 0, LONG_DOUBLE_NBYTES);
    memcpy(bytes, &mantissa, sizeof mantissa);
    memcpy((char *)bytes + sizeof mantissa, &top, sizeof top);
}
