#include "cli/info/info.h"
#include "tree/element.h"

#include <math.h>
#include <string.h>

static void add_finite(struct statistics *statistics, uint64_t nitems, long double min,
                       long double max, long double sum)
{
    if (nitems == 0)
        return;
    if (statistics->nfinite == 0 || min < statistics->min)
        statistics->min = min;
    if (statistics->nfinite == 0 || max > statistics->max)
        statistics->max = max;
    statistics->sum += sum;
    statistics->nfinite += nitems;
}

void statistics_add_number(struct statistics *statistics, const sercat_node *number)
{
    long double value;

    if (!node_has(number, NODE_WIDE) || !number_parse_long_double(node_spelling(number), &value))
        value = node_as_long_double(number);
    statistics->has_floats |= node_kind(number) == SERCAT_FLOAT;
    if (isfinite(value))
        add_finite(statistics, 1, value, value, value);
    else
        statistics->nnonfinite++;
}

typedef void adder(struct statistics *statistics, const char *data, uint64_t nitems, size_t stride);

#define ALWAYS(value) true

/* One loop for each C type, so that values are compared as they are stored. */
#define DEFINE_ADDER(name, c_type, lowest, highest, is_finite)                         \
    static void name(struct statistics *statistics, const char *data, uint64_t nitems, \
                     size_t stride)                                                    \
    {                                                                                  \
        c_type min = highest;                                                          \
        c_type max = lowest;                                                           \
        long double sum = 0;                                                           \
        uint64_t nfinite = 0;                                                          \
        for (uint64_t i = 0; i < nitems; i++) {                                        \
            c_type value;                                                              \
            memcpy(&value, data + i * stride, sizeof value);                           \
            if (!is_finite(value))                                                     \
                continue;                                                              \
            min = value < min ? value : min;                                           \
            max = value > max ? value : max;                                           \
            sum += value;                                                              \
            nfinite++;                                                                 \
        }                                                                              \
        statistics->nnonfinite += nitems - nfinite;                                    \
        add_finite(statistics, nfinite, min, max, sum);                                \
    }

DEFINE_ADDER(add_int8, int8_t, INT8_MIN, INT8_MAX, ALWAYS)
DEFINE_ADDER(add_uint8, uint8_t, 0, UINT8_MAX, ALWAYS)
DEFINE_ADDER(add_int16, int16_t, INT16_MIN, INT16_MAX, ALWAYS)
DEFINE_ADDER(add_uint16, uint16_t, 0, UINT16_MAX, ALWAYS)
DEFINE_ADDER(add_int32, int32_t, INT32_MIN, INT32_MAX, ALWAYS)
DEFINE_ADDER(add_uint32, uint32_t, 0, UINT32_MAX, ALWAYS)
DEFINE_ADDER(add_int64, int64_t, INT64_MIN, INT64_MAX, ALWAYS)
DEFINE_ADDER(add_uint64, uint64_t, 0, UINT64_MAX, ALWAYS)
DEFINE_ADDER(add_float32, float, -INFINITY, INFINITY, isfinite)
DEFINE_ADDER(add_float64, double, -INFINITY, INFINITY, isfinite)

void statistics_add_values(struct statistics *statistics, enum sercat_type type, const char *data,
                           uint64_t nitems, size_t stride)
{
    static adder *const adders[ELEMENT_NTYPES] = {
        [SERCAT_TYPE_BOOL] = add_uint8,      [SERCAT_TYPE_CHAR] = add_int8,
        [SERCAT_TYPE_INT8] = add_int8,       [SERCAT_TYPE_UINT8] = add_uint8,
        [SERCAT_TYPE_INT16] = add_int16,     [SERCAT_TYPE_UINT16] = add_uint16,
        [SERCAT_TYPE_INT32] = add_int32,     [SERCAT_TYPE_UINT32] = add_uint32,
        [SERCAT_TYPE_INT64] = add_int64,     [SERCAT_TYPE_UINT64] = add_uint64,
        [SERCAT_TYPE_LONGLONG] = add_int64,  [SERCAT_TYPE_ULONGLONG] = add_uint64,
        [SERCAT_TYPE_FLOAT32] = add_float32, [SERCAT_TYPE_FLOAT64] = add_float64,
    };

    statistics->has_floats |= element_is_float(type);
    if (adders[type]) {
        adders[type](statistics, data, nitems, stride);
        return;
    }
    for (uint64_t i = 0; i < nitems; i++) {
        sercat_node number = element_load(type, data + i * stride);
        statistics_add_number(statistics, &number);
    }
}
