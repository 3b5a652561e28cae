#include "declaration/walk.h"
#include "infer/model.h"
#include "io/base64.h"
#include "tree/convert.h"

#include <math.h>

#define BASE64_GROUP_NBYTES 4

/* cereal's XML keeps 17 digits of a long double. */
#define LONG_DOUBLE_TOLERANCE 1e-16L

enum sercat_type storage_type(uint32_t storages)
{
    return (enum sercat_type)__builtin_ctz(storages);
}

/* What cereal writes as a value of this kind. */
static uint32_t storages_by_kind(const sercat_node *value)
{
    const uint32_t wide = STORAGE_OF(SERCAT_TYPE_LONGDOUBLE);
    const uint32_t textual = STORAGE_STRING | STORAGE_BYTES | STORAGE_OF(SERCAT_TYPE_CHAR);
    bool is_xml = node_has(value, NODE_GUESSED);

    switch (node_kind(value)) {
    case SERCAT_BOOLEAN:
        return STORAGE_OF(SERCAT_TYPE_BOOL) | (is_xml ? textual : 0);
    case SERCAT_INTEGER:
        return STORAGE_INTEGERS | STORAGE_FLOATS | (is_xml ? textual | wide : 0);
    case SERCAT_FLOAT:
        return STORAGE_FLOATS | wide | (is_xml ? textual : 0);
    case SERCAT_STRING:
        return is_xml ? textual : STORAGE_STRING | STORAGE_BYTES | STORAGE_LONGLONG | wide;
    case SERCAT_BYTES:
        return STORAGE_BYTES;
    default:
        return 0;
    }
}

/* Decodes a group at a time, and compares with the binary if there is one. */
static bool read_base64(struct text text, struct twin_reader *reader)
{
    if (text.nbytes == 0 || text.nbytes % BASE64_GROUP_NBYTES != 0)
        return false;
    for (; text.nbytes > 0; text = text_skip(text, BASE64_GROUP_NBYTES)) {
        char bytes[BASE64_GROUP_NBYTES];
        size_t nbytes;
        if (!base64_decode((struct text){text.bytes, BASE64_GROUP_NBYTES}, bytes, &nbytes))
            return false;
        if (!reader)
            continue;
        if (reader->rest.nbytes < nbytes || memcmp(reader->rest.bytes, bytes, nbytes) != 0)
            return false;
        reader->rest = text_skip(reader->rest, nbytes);
    }
    return true;
}

static bool holds(uint32_t storage, const sercat_node *value)
{
    char bytes[LONG_DOUBLE_NBYTES];
    struct text text;

    if (storage == STORAGE_STRING)
        return node_get_string(value, &text);
    if (storage == STORAGE_BYTES)
        return node_kind(value) == SERCAT_BYTES ||
               (node_get_string(value, &text) && read_base64(text, NULL));
    /* A long double holds any number, so its text need not be parsed again. */
    if (storage == STORAGE_OF(SERCAT_TYPE_LONGDOUBLE) && node_is_number(value))
        return true;
    return coerce_store(value, storage_type(storage), bytes) == VERDICT_EXACT;
}

uint32_t storage_narrow(uint32_t storages, const sercat_node *value)
{
    if (element_is_scalar(node_type(value)) && !node_is_container(value))
        return storages & STORAGE_OF(node_type(value));
    storages &= storages_by_kind(value);
    for (uint32_t rest = storages; rest; rest &= rest - 1) {
        uint32_t storage = STORAGE_OF(storage_type(rest));
        if (!holds(storage, value))
            storages &= ~storage;
    }
    return storages;
}

uint64_t storage_nbytes(const sercat_node *value)
{
    struct text text;

    if (!node_get_string(value, &text))
        return node_length(value);
    uint64_t nbytes = text.nbytes / BASE64_GROUP_NBYTES * 3;
    for (size_t i = 1; i <= 2 && nbytes > 0; i++)
        nbytes -= text.bytes[text.nbytes - i] == '=';
    return nbytes;
}

uint32_t storage_choose(uint32_t storages, bool prefers_single)
{
    /* int and size_t are the commonest integers. */
    static const uint32_t order[] = {
        STORAGE_OF(SERCAT_TYPE_BOOL),
        STORAGE_OF(SERCAT_TYPE_INT32),
        STORAGE_OF(SERCAT_TYPE_UINT32),
        STORAGE_OF(SERCAT_TYPE_UINT64),
        STORAGE_OF(SERCAT_TYPE_INT64),
        STORAGE_OF(SERCAT_TYPE_UINT8),
        STORAGE_OF(SERCAT_TYPE_INT8),
        STORAGE_OF(SERCAT_TYPE_INT16),
        STORAGE_OF(SERCAT_TYPE_UINT16),
        STORAGE_OF(SERCAT_TYPE_FLOAT64),
        STORAGE_OF(SERCAT_TYPE_FLOAT32),
        STORAGE_STRING,
        STORAGE_OF(SERCAT_TYPE_CHAR),
        STORAGE_OF(SERCAT_TYPE_LONGLONG),
        STORAGE_OF(SERCAT_TYPE_ULONGLONG),
        STORAGE_OF(SERCAT_TYPE_LONGDOUBLE),
        STORAGE_BYTES,
    };

    if (prefers_single && storages & STORAGE_OF(SERCAT_TYPE_FLOAT32))
        return STORAGE_OF(SERCAT_TYPE_FLOAT32);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (storages & order[i])
            return order[i];
    return storages;
}

size_t storage_nearest_width(uint32_t storages, size_t nbytes)
{
    static const uint32_t by_width[] = {
        [1] = STORAGE_8 | STORAGE_OF(SERCAT_TYPE_BOOL),
        [2] = STORAGE_16,
        [4] = STORAGE_32 | STORAGE_OF(SERCAT_TYPE_FLOAT32),
        [8] = STORAGE_64 | STORAGE_OF(SERCAT_TYPE_FLOAT64) | STORAGE_STRING,
    };
    size_t nearest = 0;

    for (size_t width = 1; width < COUNT_OF(by_width); width *= 2)
        if (storages & by_width[width] && (nearest == 0 || nearest + width <= 2 * nbytes))
            nearest = width;
    return nearest;
}

static bool long_doubles_agree(const void *found, const void *wanted, const sercat_node *value)
{
    long double left = number_load_long_double(found);
    long double right = number_load_long_double(wanted);

    if (left == right || (isnan(left) && isnan(right)))
        return true;
    return node_has(value, NODE_GUESSED) &&
           fabsl(left - right) < LONG_DOUBLE_TOLERANCE * fabsl(right);
}

static bool match_scalar(struct twin_reader *reader, enum sercat_type type,
                         const sercat_node *value)
{
    const sercat_element *element = sercat_element_of(type);
    char wanted[LONG_DOUBLE_NBYTES];
    char found[LONG_DOUBLE_NBYTES];

    if (reader->rest.nbytes < element->nbytes || coerce_store(value, type, wanted) != VERDICT_EXACT)
        return false;
    memcpy(found, reader->rest.bytes, element->nbytes);
    reader->rest = text_skip(reader->rest, element->nbytes);
    if (reader->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        element_swap_bytes(element, found, 1);
    if (type == SERCAT_TYPE_LONGDOUBLE)
        return long_doubles_agree(found, wanted, value);
    /* Text does not keep the bits of a NaN. */
    if (element_is_float(type) && node_kind(value) == SERCAT_FLOAT && isnan(node_real(value))) {
        sercat_node stored = element_load(type, found);
        return isnan(node_real(&stored));
    }
    return memcmp(found, wanted, element->nbytes) == 0;
}

static bool match_string(struct twin_reader *reader, struct text text)
{
    sercat_node length = node_unsigned(text.nbytes);

    if (!match_scalar(reader, SERCAT_TYPE_UINT64, &length) || reader->rest.nbytes < text.nbytes ||
        !text_same((struct text){reader->rest.bytes, text.nbytes}, text))
        return false;
    reader->rest = text_skip(reader->rest, text.nbytes);
    return true;
}

bool storage_match(struct twin_reader *reader, uint32_t storages, const sercat_node *value)
{
    struct text text;

    if (storages == STORAGE_ABSENT)
        return true;
    if (storages == STORAGE_STRING)
        return node_get_string(value, &text) && match_string(reader, text);
    if (storages == STORAGE_BYTES)
        return node_get_string(value, &text) && read_base64(text, reader);
    return match_scalar(reader, storage_type(storages), value);
}

static bool has_bit(const sercat_node *data, uint64_t bit)
{
    if (node_kind(data) == SERCAT_INTEGER)
        return bit < 64 && (node_magnitude(data) >> bit & 1);
    return bit < node_length(data) && node_text(data).bytes[node_length(data) - 1 - bit] == '1';
}

bool storage_match_bitset(struct twin_reader *reader, uint64_t nbytes, const sercat_node *data)
{
    const uint8_t *bytes = (const uint8_t *)reader->rest.bytes;

    if (reader->rest.nbytes <= nbytes || bytes[0] != BITSET_BITS)
        return false;
    if (node_kind(data) == SERCAT_INTEGER && nbytes < 8 && node_magnitude(data) >> nbytes * 8 != 0)
        return false;
    for (uint64_t bit = 0; bit < nbytes * 8; bit++)
        if (has_bit(data, bit) != ((bytes[1 + bit / 8] & 0x80 >> bit % 8) != 0))
            return false;
    reader->rest = text_skip(reader->rest, 1 + nbytes);
    return true;
}
