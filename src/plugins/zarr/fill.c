/* From an array's fill_value, which is JSON, to the bytes that a chunk would hold for it. */
#include "zarr_plugin.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct complex_fill {
    sercat_context *context;
    struct zarr_type part;
    uint8_t *item;
};

static bool store_bits(uint64_t bits, const struct zarr_type *type, uint8_t *item)
{
    if (type->nbytes > sizeof bits)
        return bits == 0;
    for (size_t i = 0; i < type->nbytes; i++)
        item[type->byte_order == '>' ? type->nbytes - 1 - i : i] = (uint8_t)(bits >> 8 * i);
    return true;
}

static bool encode_integer(const sercat_node *value, const struct zarr_type *type, uint8_t *item)
{
    uint64_t max = type->nbytes < sizeof max ? (UINT64_C(1) << 8 * type->nbytes) - 1 : UINT64_MAX;
    uint64_t positive;
    int64_t negative;

    if (type->kind == 'i')
        max /= 2;
    if (sercat_get_unsigned(value, &positive))
        return positive <= max && store_bits(positive, type, item);
    return type->kind == 'i' && sercat_get_integer(value, &negative) &&
           ~(uint64_t)negative <= max && store_bits((uint64_t)negative, type, item);
}

static uint64_t float16_bits(double value)
{
    uint64_t sign = signbit(value) ? 0x8000 : 0;

    if (isnan(value))
        return 0x7E00;
    if (fabs(value) >= 0x1p16)
        return sign | 0x7C00;

    /* The leading bit of the fraction carries into the exponent. */
    int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    return sign | (uint64_t)(((exponent + 14) << 10) + lrint(ldexp(fabs(value), 10 - exponent)));
}

static uint64_t float_bits(double value, size_t nbytes)
{
    union {
        float number;
        uint32_t bits;
    } narrow = {(float)value};
    union {
        double number;
        uint64_t bits;
    } wide = {value};

    if (nbytes == 2)
        return float16_bits(value);
    return nbytes == sizeof(float) ? narrow.bits : wide.bits;
}

static bool encode_float(sercat_context *context, const sercat_node *value,
                         const struct zarr_type *type, uint8_t *item)
{
    const char *word = text_of_node(context, value);
    double number;
    char *end;

    if (strncmp(word, "0x", 2) == 0)
        return store_bits(strtoull(word, &end, 16), type, item) && *end == '\0';
    if (strcmp(word, "NaN") == 0)
        number = NAN;
    else if (strcmp(word + (*word == '-'), "Infinity") == 0)
        number = *word == '-' ? -INFINITY : INFINITY;
    else if (!sercat_get_float(value, &number))
        return false;
    return store_bits(float_bits(number, type->nbytes), type, item);
}

static bool encode_complex_part(const sercat_child *child, void *state)
{
    const struct complex_fill *fill = state;

    return encode_float(fill->context, child->node, &fill->part,
                        fill->item + child->index * fill->part.nbytes);
}

static bool encode_base64(const char *digits, size_t capacity, uint8_t *item)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    unsigned nbits = 0;
    size_t nbytes = 0;

    for (; *digits && *digits != '='; digits++) {
        const char *digit = strchr(alphabet, *digits);

        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        nbits += 6;
        if (nbits < 8)
            continue;
        if (nbytes == capacity)
            return false;
        nbits -= 8;
        item[nbytes++] = (uint8_t)(bits >> nbits);
    }
    return true;
}

/* Only ASCII, for which UTF-32 needs no decoding. */
static bool encode_unicode(const char *text, const struct zarr_type *type, uint8_t *item)
{
    const struct zarr_type character = {.byte_order = type->byte_order, .nbytes = sizeof(uint32_t)};

    for (size_t offset = 0; *text; text++, offset += character.nbytes) {
        if (offset == type->nbytes || (*text & 0x80))
            return false;
        store_bits((uint8_t)*text, &character, item + offset);
    }
    return true;
}

bool fill_encode(sercat_context *context, const sercat_node *value, const struct zarr_type *type,
                 uint8_t *item)
{
    struct complex_fill fill = {context, {NULL, type->byte_order, 'f', type->nbytes / 2}, item};
    uint64_t number;
    bool truth;

    /* zarr-python reads no fill value as zeros, and writes 0 for any type. */
    if (!value || sercat_kind_of(value) == SERCAT_NULL ||
        (sercat_get_unsigned(value, &number) && number == 0))
        return true;
    switch (type->kind) {
    case 'b':
        return sercat_get_boolean(value, &truth) && store_bits(truth, type, item);
    case 'i':
    case 'u':
        return encode_integer(value, type, item);
    case 'f':
        return encode_float(context, value, type, item);
    case 'c':
        return sercat_count(value) == 2 && sercat_each(value, encode_complex_part, &fill);
    default:
        if (sercat_kind_of(value) != SERCAT_STRING)
            return false;
        return type->kind == 'U' ? encode_unicode(text_of_node(context, value), type, item)
                                 : encode_base64(text_of_node(context, value), type->nbytes, item);
    }
}
