/* Single numbers of any type, for fill values and filters. A long double holds each exactly. */
#include "zarr_plugin.h"

#include <math.h>
#include <string.h>

#define X87_NBYTES 10

/* A float that C has no type for. */
struct small_float {
    int exponent_nbits;
    int fraction_nbits;
    bool has_infinity; /* if not, only the number with all bits set is NaN */
};

static const struct small_float *small_float_of(enum sercat_type type)
{
    static const struct small_float formats[] = {
        [SERCAT_TYPE_FLOAT16] = {5, 10, true},
        [SERCAT_TYPE_BFLOAT16] = {8, 7, true},
        [SERCAT_TYPE_FLOAT8_E4M3] = {4, 3, false},
        [SERCAT_TYPE_FLOAT8_E5M2] = {5, 2, true},
    };

    return type < sizeof formats / sizeof *formats && formats[type].exponent_nbits > 0
               ? &formats[type]
               : NULL;
}

static int min_exponent(const struct small_float *format)
{
    return 2 - (1 << (format->exponent_nbits - 1));
}

static unsigned nan_bits(const struct small_float *format)
{
    return (1U << (format->exponent_nbits + format->fraction_nbits)) - 1;
}

/* The lowest magnitude that is not finite. */
static unsigned infinity_bits(const struct small_float *format)
{
    return nan_bits(format) >> (format->has_infinity ? format->fraction_nbits : 0)
                                   << (format->has_infinity ? format->fraction_nbits : 0);
}

static long double load_small(const struct small_float *format, unsigned bits)
{
    unsigned magnitude = bits & nan_bits(format);
    int exponent = (int)(magnitude >> format->fraction_nbits);
    int nsteps = exponent > 0 ? exponent - 1 : 0;
    long double value = ldexpl(magnitude - ((unsigned)nsteps << format->fraction_nbits),
                               min_exponent(format) + nsteps - format->fraction_nbits);

    if (magnitude >= infinity_bits(format))
        value = format->has_infinity && magnitude == infinity_bits(format) ? INFINITY : NAN;
    return bits > magnitude ? -value : value;
}

static uint64_t small_bits(const struct small_float *format, long double value)
{
    long magnitude = infinity_bits(format);

    if (isnan(value))
        return infinity_bits(format) | 1U << (format->fraction_nbits - 1);
    if (isfinite(value)) {
        int exponent = ilogbl(value) > min_exponent(format) ? ilogbl(value) : min_exponent(format);
        /* The leading bit of the fraction carries into the exponent. */
        long rounded = ((long)(exponent - min_exponent(format)) << format->fraction_nbits) +
                       lrintl(ldexpl(fabsl(value), format->fraction_nbits - exponent));
        magnitude = rounded < magnitude ? rounded : magnitude;
    }
    return (uint64_t)magnitude | (signbit(value) ? nan_bits(format) + 1 : 0);
}

static bool is_signed(enum sercat_type type)
{
    return type == SERCAT_TYPE_INT8 || type == SERCAT_TYPE_INT16 || type == SERCAT_TYPE_INT32 ||
           type == SERCAT_TYPE_INT64 || type == SERCAT_TYPE_CHAR || type == SERCAT_TYPE_LONGLONG;
}

bool number_is_integer(const sercat_datatype *datatype)
{
    enum sercat_type type = datatype->type;

    return is_signed(type) || type == SERCAT_TYPE_UINT8 || type == SERCAT_TYPE_UINT16 ||
           type == SERCAT_TYPE_UINT32 || type == SERCAT_TYPE_UINT64 ||
           type == SERCAT_TYPE_ULONGLONG;
}

bool number_is_float(const sercat_datatype *datatype)
{
    enum sercat_type type = datatype->type;

    return type == SERCAT_TYPE_FLOAT32 || type == SERCAT_TYPE_FLOAT64 ||
           type == SERCAT_TYPE_LONGDOUBLE || small_float_of(type);
}

union number_bits {
    uint64_t bits;
    float float32;
    double float64;
    long double float80;
};

long double number_load(const sercat_datatype *datatype, const uint8_t *item)
{
    union number_bits number = {0};

    memcpy(&number, item, datatype->nbytes);
    if (small_float_of(datatype->type))
        return load_small(small_float_of(datatype->type), (unsigned)number.bits);
    if (datatype->type == SERCAT_TYPE_FLOAT32)
        return number.float32;
    if (number_is_float(datatype))
        return datatype->type == SERCAT_TYPE_FLOAT64 ? number.float64 : number.float80;

    uint64_t sign = is_signed(datatype->type) ? UINT64_C(1) << (8 * datatype->nbytes - 1) : 0;
    return (long double)(number.bits ^ sign) - (long double)sign;
}

bool number_store(const sercat_datatype *datatype, long double value, uint8_t *item)
{
    union number_bits number = {0};

    if (small_float_of(datatype->type)) {
        number.bits = small_bits(small_float_of(datatype->type), value);
    } else if (datatype->type == SERCAT_TYPE_FLOAT32) {
        number.float32 = (float)value;
    } else if (datatype->type == SERCAT_TYPE_FLOAT64) {
        number.float64 = (double)value;
    } else if (datatype->type == SERCAT_TYPE_LONGDOUBLE) {
        number.float80 = value;
    } else {
        long double limit = ldexpl(1, 8 * (int)datatype->nbytes - is_signed(datatype->type));

        value = truncl(value);
        if (!(value < limit && value >= (is_signed(datatype->type) ? -limit : 0)))
            return false;
        number.bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    memcpy(item, &number, datatype->nbytes < X87_NBYTES ? datatype->nbytes : X87_NBYTES);
    return true;
}
