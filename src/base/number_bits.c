/* The bit layouts of floats that C has no portable type for. */
#include "base/number.h"
#include "base/vectors.h"

#include <math.h>

#define DOUBLE_FRACTION_NBITS 52
#define DOUBLE_BIAS 1023
#define DOUBLE_MAX_EXPONENT 0x7FF

#define SINGLE_FRACTION_NBITS 23
#define SINGLE_BIAS 127
#define SINGLE_INFINITY 0x7F800000

#define X87_SIGN_BIT 0x8000
#define X87_MAX_EXPONENT 0x7FFF
#define X87_BIAS 16383
#define X87_INTEGER_BIT (UINT64_C(1) << 63)

static int bias_of(const struct sercat_float_format *format)
{
    return (1 << (format->exponent_nbits - 1)) - (format->style != SERCAT_FLOAT_UNSIGNED_ZERO);
}

static uint32_t sign_bit(const struct sercat_float_format *format)
{
    return UINT32_C(1) << (format->exponent_nbits + format->fraction_nbits);
}

/* The lowest bit pattern that is not finite. */
static uint32_t first_nonfinite(const struct sercat_float_format *format)
{
    if (format->style == SERCAT_FLOAT_UNSIGNED_ZERO)
        return sign_bit(format);
    return sign_bit(format) -
           (format->style == SERCAT_FLOAT_IEEE ? UINT32_C(1) << format->fraction_nbits : 1);
}

double number_decode_float(const struct sercat_float_format *format, uint32_t bits)
{
    uint32_t magnitude = bits & (sign_bit(format) - 1);
    uint64_t exponent = magnitude >> format->fraction_nbits;
    uint64_t fraction = magnitude - (exponent << format->fraction_nbits);
    double value;

    if (format->style == SERCAT_FLOAT_EXPONENT)
        return bits == first_nonfinite(format) ? NAN : ldexp(1, (int)bits - bias_of(format));
    if (exponent == 0) {
        if (bits == sign_bit(format) && format->style == SERCAT_FLOAT_UNSIGNED_ZERO)
            return NAN;
        value = ldexp((double)fraction, 1 - bias_of(format) - (int)format->fraction_nbits);
        return bits == magnitude ? value : -value;
    }
    exponent = magnitude < first_nonfinite(format) ? exponent + DOUBLE_BIAS - bias_of(format)
                                                   : DOUBLE_MAX_EXPONENT;
    uint64_t wide = (uint64_t)(bits != magnitude) << 63 | exponent << DOUBLE_FRACTION_NBITS |
                    fraction << (DOUBLE_FRACTION_NBITS - format->fraction_nbits);
    return *(double *)memcpy(&value, &wide, sizeof value);
}

static uint32_t encode_nan(const struct sercat_float_format *format, double value)
{
    uint32_t fraction_end = UINT32_C(1) << format->fraction_nbits;
    uint64_t wide;

    if (format->style != SERCAT_FLOAT_IEEE)
        return first_nonfinite(format);
    memcpy(&wide, &value, sizeof wide);
    uint32_t fraction =
        (uint32_t)(wide >> (DOUBLE_FRACTION_NBITS - format->fraction_nbits)) % fraction_end;
    return first_nonfinite(format) | (fraction != 0 ? fraction : fraction_end / 2);
}

/* The bits of a number that is not negative. They may be too many for the format. */
static uint64_t encode_magnitude(const struct sercat_float_format *format, double magnitude)
{
    bool has_subnormals = format->style != SERCAT_FLOAT_EXPONENT;
    int lowest_exponent = has_subnormals - bias_of(format);

    if (isinf(magnitude))
        return UINT64_MAX;

    int exponent = ilogb(magnitude) > lowest_exponent ? ilogb(magnitude) : lowest_exponent;
    /* The significand's leading 1 is added to the exponent's field, as is a carry from rounding. */
    double significand = rint(ldexp(magnitude, (int)format->fraction_nbits - exponent));
    uint64_t bits =
        ((uint64_t)(exponent - lowest_exponent) << format->fraction_nbits) + (uint64_t)significand;
    return has_subnormals || bits == 0 ? bits : bits - 1;
}

uint32_t number_encode_float(const struct sercat_float_format *format, double value)
{
    bool has_sign = format->style != SERCAT_FLOAT_EXPONENT;
    uint32_t sign = signbit(value) && has_sign ? sign_bit(format) : 0;
    uint32_t largest = first_nonfinite(format) - (format->style != SERCAT_FLOAT_IEEE);

    if (isnan(value))
        return sign | encode_nan(format, value);

    uint64_t bits = encode_magnitude(format, has_sign ? fabs(value) : fmax(value, 0));
    if (bits == 0 && format->style == SERCAT_FLOAT_UNSIGNED_ZERO)
        return 0;
    return sign | (bits < largest ? (uint32_t)bits : largest);
}

/* What number_encode_float() works out from a format, for numbers that come as float32. */
struct narrowing {
    unsigned ndropped; /* of the bits of the fraction */
    uint32_t rounding; /* changes the bias, and adds just under half of the last place */
    int32_t first_normal;
    int32_t first_special; /* these two are float32 bits; from this one on, nothing overflows */
    float anchor;          /* its last place is that of a subnormal, so adding it rounds one */
    uint32_t sign;
    uint32_t sign_of_zero;
    int32_t first_nonfinite;
    int32_t largest;
    uint32_t payload; /* the bits of a NaN that are kept */
};

VECTOR_PART uint16_t narrow(const struct narrowing *to, uint32_t single, uint32_t *overflows)
{
    int32_t magnitude = (int32_t)(single & INT32_MAX);
    uint32_t cut = (uint32_t)magnitude >> to->ndropped;
    uint32_t normal = ((uint32_t)magnitude + to->rounding + (cut & 1)) >> to->ndropped;
    uint32_t subnormal =
        bits_of_float(float_of_bits(magnitude) + to->anchor) - bits_of_float(to->anchor);
    int32_t rounded = (int32_t)select_bits(magnitude < to->first_normal, subnormal, normal);
    uint32_t payload = cut & to->payload;
    uint32_t nan = to->first_nonfinite | select_bits(payload, payload, (to->payload + 1) / 2);
    uint32_t bits = select_bits(magnitude > SINGLE_INFINITY, nan,
                                rounded < to->largest ? rounded : to->largest);

    *overflows |= select_bits(rounded >= to->first_nonfinite, magnitude < to->first_special, 0);
    return (uint16_t)(bits | (-(single >> 31) & select_bits(bits, to->sign, to->sign_of_zero)));
}

VECTOR_LOOP static bool narrow_all(struct narrowing to, const char *restrict singles, size_t nitems,
                                   uint16_t *restrict encoded)
{
    uint32_t overflows[VECTOR_STEP_NITEMS] = {0};
    uint32_t any = 0;

    for (size_t first = 0; first < nitems; first += VECTOR_STEP_NITEMS) {
        for (size_t i = 0; i < VECTOR_STEP_NITEMS; i++) {
            uint32_t single;
            memcpy(&single, singles + (first + i) * sizeof single, sizeof single);
            encoded[first + i] = narrow(&to, single, &overflows[i]);
        }
    }
    for (size_t i = 0; i < VECTOR_STEP_NITEMS; i++)
        any |= overflows[i];
    return any == 0;
}

/*
 * A bfloat16 is the upper half of a float32, so most numbers need only be rounded. False if one of
 * them is not finite, before or after.
 */
VECTOR_LOOP static bool round_to_upper_halves(const char *restrict singles, size_t nitems,
                                              uint16_t *restrict encoded)
{
    uint32_t carries[VECTOR_STEP_NITEMS] = {0};
    uint32_t any = 0;

    for (size_t first = 0; first < nitems; first += VECTOR_STEP_NITEMS) {
        for (size_t i = 0; i < VECTOR_STEP_NITEMS; i++) {
            uint32_t single;
            memcpy(&single, singles + (first + i) * sizeof single, sizeof single);
            encoded[first + i] = (uint16_t)((single + 0x7FFF + (single >> 16 & 1)) >> 16);
            /* This carries into the sign if the magnitude rounds to infinity or beyond. */
            carries[i] |= (single & INT32_MAX) + (0x8000 + (1U << SINGLE_FRACTION_NBITS));
        }
    }
    for (size_t i = 0; i < VECTOR_STEP_NITEMS; i++)
        any |= carries[i];
    return any >> 31 == 0;
}

bool number_encode_singles(const struct sercat_float_format *format, const void *singles,
                           size_t nitems, uint16_t *encoded)
{
    bool is_ieee = format->style == SERCAT_FLOAT_IEEE;
    unsigned ndropped = SINGLE_FRACTION_NBITS - format->fraction_nbits;
    uint32_t bias_gap = (uint32_t)(SINGLE_BIAS - bias_of(format));

    if (bias_gap == 0 && round_to_upper_halves(singles, nitems, encoded))
        return true;

    struct narrowing narrowing = {
        .ndropped = ndropped,
        .rounding = (UINT32_C(1) << (ndropped - 1)) - 1 - (bias_gap << SINGLE_FRACTION_NBITS),
        .first_normal = (int32_t)(bias_gap + 1) << SINGLE_FRACTION_NBITS,
        .first_special = SINGLE_INFINITY + !is_ieee,
        .anchor = float_of_bits((bias_gap + 1 + ndropped) << SINGLE_FRACTION_NBITS),
        .sign = sign_bit(format),
        .sign_of_zero = format->style == SERCAT_FLOAT_UNSIGNED_ZERO ? 0 : sign_bit(format),
        .first_nonfinite = (int32_t)first_nonfinite(format),
        .largest = (int32_t)first_nonfinite(format) - !is_ieee,
        .payload = is_ieee ? (UINT32_C(1) << format->fraction_nbits) - 1 : 0,
    };

    return narrow_all(narrowing, singles, nitems, encoded);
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
