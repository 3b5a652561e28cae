#include "tree/batch.h"

#include "base/vectors.h"

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

/* ---- Loading ---- */

static double byte_floats[ELEMENT_NTYPES][UINT8_MAX + 1];

static void decode_byte_floats(void)
{
    for (enum sercat_type type = 0; type < ELEMENT_NTYPES; type++) {
        bool is_byte = element_is_float(type) && element_traits[type].element.nbytes == 1;
        for (unsigned bits = 0; is_byte && bits <= UINT8_MAX; bits++)
            byte_floats[type][bits] = (double)sercat_load_number(type, &(uint8_t){(uint8_t)bits});
    }
}

/* The values of a float of one byte, by its bits. */
static const double *byte_values(enum sercat_type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, decode_byte_floats);
    return byte_floats[type];
}

VECTOR_PART float widen_bfloat16(uint32_t half)
{
    return float_of_bits(half << 16);
}

/* Sets values[i] to an expression of item, for items of a C type. */
#define LOAD_EACH(item_type, expression)                                   \
    for (size_t first = 0; first < nitems; first += VECTOR_STEP_NITEMS) {  \
        for (size_t i = 0; i < VECTOR_STEP_NITEMS; i++) {                  \
            item_type item;                                                \
            memcpy(&item, items + (first + i) * sizeof item, sizeof item); \
            values[first + i] = (expression);                              \
        }                                                                  \
    }

/* These take adjacent items, whose number is a multiple of VECTOR_STEP_NITEMS. */
VECTOR_LOOP static void load_floats(double *restrict values, enum sercat_type type,
                                    const char *restrict items, size_t nitems)
{
    if (type == SERCAT_TYPE_FLOAT32) {
        LOAD_EACH(float, item)
    } else if (type == SERCAT_TYPE_BFLOAT16) {
        LOAD_EACH(uint16_t, widen_bfloat16(item))
    } else if (type == SERCAT_TYPE_FLOAT16) {
        LOAD_EACH(uint16_t, widen_float16(item))
    } else if (type == SERCAT_TYPE_FLOAT64) {
        memcpy(values, items, nitems * sizeof *values);
    } else {
        const double *restrict table = byte_values(type);
        LOAD_EACH(uint8_t, table[item])
    }
}

VECTOR_LOOP static bool load_signed(double *restrict values, size_t item_nbytes,
                                    const char *restrict items, size_t nitems)
{
    uint64_t magnitudes = 0;

    if (item_nbytes == sizeof(int8_t)) {
        LOAD_EACH(int8_t, item)
    } else if (item_nbytes == sizeof(int16_t)) {
        LOAD_EACH(int16_t, item)
    } else if (item_nbytes == sizeof(int32_t)) {
        LOAD_EACH(int32_t, item)
    } else {
        LOAD_EACH(int64_t, (magnitudes |= (uint64_t)(item ^ item >> 63), (double)item))
    }
    return magnitudes < NUMBER_MAX_SAFE_INTEGER;
}

VECTOR_LOOP static bool load_unsigned(double *restrict values, size_t item_nbytes,
                                      const char *restrict items, size_t nitems)
{
    uint64_t magnitudes = 0;

    if (item_nbytes == sizeof(uint8_t)) {
        LOAD_EACH(uint8_t, item)
    } else if (item_nbytes == sizeof(uint16_t)) {
        LOAD_EACH(uint16_t, item)
    } else if (item_nbytes == sizeof(uint32_t)) {
        LOAD_EACH(uint32_t, item)
    } else {
        LOAD_EACH(int64_t, (magnitudes |= (uint64_t)item, (double)item))
    }
    return magnitudes < NUMBER_MAX_SAFE_INTEGER;
}

VECTOR_PART void gather(char *restrict to, const char *restrict from, size_t nitems,
                        size_t item_nbytes, size_t stride)
{
    for (size_t i = 0; i < nitems; i++)
        memcpy(to + i * item_nbytes, from + i * stride, item_nbytes);
}

bool batch_load(struct batch *batch, enum sercat_type type, const void *items, size_t nitems,
                size_t stride)
{
    size_t item_nbytes = element_traits[type].element.nbytes;
    size_t npadded = roundup(nitems, VECTOR_STEP_NITEMS);
    char adjacent[BATCH_NITEMS * sizeof(double)];
    bool is_exact = true;

    batch->nitems = nitems;
    if (type == SERCAT_TYPE_LONGDOUBLE)
        return false;
    if (stride != item_nbytes || npadded > nitems) {
        if (stride == item_nbytes)
            memcpy(adjacent, items, nitems * item_nbytes);
        else if (item_nbytes == sizeof(double))
            gather(adjacent, items, nitems, sizeof(double), stride);
        else if (item_nbytes == sizeof(float))
            gather(adjacent, items, nitems, sizeof(float), stride);
        else
            gather(adjacent, items, nitems, item_nbytes, stride);
        memset(adjacent + nitems * item_nbytes, 0, (npadded - nitems) * item_nbytes);
        items = adjacent;
    }
    if (element_is_float(type))
        load_floats(batch->values, type, items, npadded);
    else if (element_is_signed(type))
        is_exact = load_signed(batch->values, item_nbytes, items, npadded);
    else
        is_exact = load_unsigned(batch->values, item_nbytes, items, npadded);
    for (size_t i = nitems; i % BATCH_NLANES != 0; i++)
        batch->values[i] = NAN;
    return is_exact;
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

void batch_scale(const struct batch *batch, double factor, struct batch *scaled)
{
    scale(batch, factor, scaled);
}

/* ---- Storing ---- */

/*
 * The bits of a float32 whose last bit is set if it is not exact. Rounding that to a narrower type
 * gives what rounding the double would.
 */
VECTOR_PART uint32_t round_to_odd(double value)
{
    float nearest = (float)value;
    /* The product keeps any difference from vanishing as a float32. */
    float excess = (float)((fabs((double)nearest) - fabs(value)) * 0x1p100);

    return (bits_of_float(nearest) - (excess > 0)) | (excess > 0) | (excess < 0);
}

/* Takes whole steps, for which batch_load() has filled the batch up. */
VECTOR_LOOP static void round_to_singles(const double *restrict values, size_t nitems,
                                         bool is_to_odd, uint32_t *restrict singles)
{
    for (size_t first = 0; first < nitems; first += VECTOR_STEP_NITEMS) {
        for (size_t i = 0; is_to_odd && i < VECTOR_STEP_NITEMS; i++)
            singles[first + i] = round_to_odd(values[first + i]);
        for (size_t i = 0; !is_to_odd && i < VECTOR_STEP_NITEMS; i++)
            singles[first + i] = bits_of_float((float)values[first + i]);
    }
}

VECTOR_LOOP static void keep_low_bytes(const uint16_t *restrict pairs, size_t nitems,
                                       uint8_t *restrict bytes)
{
    for (size_t first = 0; first < nitems; first += VECTOR_STEP_NITEMS) {
        for (size_t i = 0; i < VECTOR_STEP_NITEMS; i++)
            bytes[first + i] = (uint8_t)pairs[first + i];
    }
}

bool batch_can_store(enum sercat_type type)
{
    return element_is_float(type) && type != SERCAT_TYPE_LONGDOUBLE &&
           element_traits[type].format.style != SERCAT_FLOAT_EXPONENT;
}

bool batch_store_singles(const void *singles, size_t nitems, enum sercat_type type, void *items)
{
    const sercat_traits *traits = &element_traits[type];
    size_t npadded = roundup(nitems, VECTOR_STEP_NITEMS);
    _Alignas(64) uint16_t encoded[BATCH_NITEMS];
    _Alignas(64) uint8_t bytes[BATCH_NITEMS];
    float padded[BATCH_NITEMS];

    if (npadded > nitems) {
        memset(padded + nitems, 0, (npadded - nitems) * sizeof *padded);
        singles = memcpy(padded, singles, nitems * sizeof *padded);
    }
    bool is_in_range = number_encode_singles(&traits->format, singles, npadded, encoded);
    if (traits->element.nbytes == sizeof *encoded) {
        memcpy(items, encoded, nitems * sizeof *encoded);
    } else {
        keep_low_bytes(encoded, npadded, bytes);
        memcpy(items, bytes, nitems);
    }
    return is_in_range;
}

bool batch_store(const struct batch *batch, enum sercat_type type, void *items)
{
    _Alignas(64) uint32_t singles[BATCH_NITEMS];

    if (type == SERCAT_TYPE_FLOAT64) {
        memcpy(items, batch->values, batch->nitems * sizeof *batch->values);
        return true;
    }
    round_to_singles(batch->values, batch->nitems, type != SERCAT_TYPE_FLOAT32, singles);
    if (type != SERCAT_TYPE_FLOAT32)
        return batch_store_singles(singles, batch->nitems, type, items);
    memcpy(items, singles, batch->nitems * sizeof *singles);
    return batch_count_nonfinite(type, items, batch->nitems) == 0;
}

/* ---- Looking for NaN and infinity ---- */

size_t batch_take_out_nonfinite(struct batch *batch, uint16_t indices[BATCH_NITEMS])
{
    size_t count = 0;

    for (size_t i = 0; i < batch->nitems; i++) {
        if (!isfinite(batch->values[i])) {
            indices[count++] = (uint16_t)i;
            batch->values[i] = 0;
        }
    }
    return count;
}

/*
 * Takes several floats as one word. Adding the lowest bit of an exponent that is all ones carries
 * into the sign. Those carries are summed in the place of each float, where a slice has too few to
 * overflow 16 bits. The number of words is a multiple of BATCH_NLANES.
 */
VECTOR_LOOP static uint64_t sum_carries(const char *items, size_t nwords, uint64_t exponents,
                                        unsigned sign_position)
{
    uint64_t lowest_bits = exponents & ~(exponents << 1);
    uint64_t sums[BATCH_NLANES] = {0};
    uint64_t total = 0;

    for (size_t first = 0; first < nwords; first += BATCH_NLANES) {
        for (size_t lane = 0; lane < BATCH_NLANES; lane++) {
            uint64_t word;
            memcpy(&word, items + (first + lane) * sizeof word, sizeof word);
            sums[lane] += (((word & exponents) + lowest_bits) & ~exponents) >> sign_position;
        }
    }
    for (size_t lane = 0; lane < BATCH_NLANES; lane++)
        total += sums[lane];
    return total;
}

_Static_assert(BATCH_SLICE_NITEMS(sizeof(uint64_t)) <= UINT16_MAX, "sum_carries() must not wrap");

size_t batch_count_nonfinite(enum sercat_type type, const void *items, size_t nitems)
{
    const sercat_traits *traits = &element_traits[type];
    size_t item_nbytes = traits->element.nbytes;
    size_t ndone = 0;
    size_t count = 0;

    if (!element_is_float(type))
        return 0;
    if (item_nbytes == 1) {
        const double *table = byte_values(type);
        for (; ndone < nitems; ndone++)
            count += !isfinite(table[((const uint8_t *)items)[ndone]]);
    } else if (type != SERCAT_TYPE_LONGDOUBLE) {
        uint64_t exponents = ((UINT64_C(1) << traits->format.exponent_nbits) - 1)
                             << traits->format.fraction_nbits;
        size_t nwords = nitems * item_nbytes / sizeof exponents / BATCH_NLANES * BATCH_NLANES;
        for (size_t nbytes = item_nbytes; nbytes < sizeof exponents; nbytes *= 2)
            exponents |= exponents << 8 * nbytes;
        uint64_t sums = sum_carries(items, nwords, exponents, (unsigned)(8 * item_nbytes - 1));
        for (; sums > 0; sums >>= 16)
            count += sums & UINT16_MAX;
        ndone = nwords * sizeof exponents / item_nbytes;
    }
    for (; ndone < nitems; ndone++)
        count += !isfinite(sercat_load_number(type, (const char *)items + ndone * item_nbytes));
    return count;
}
