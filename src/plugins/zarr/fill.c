/* Between an array's fill_value, which is JSON, and one item in the machine's byte order. */
#include "zarr_plugin.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOT_A_TIME INT64_MIN

static bool is_time(const sercat_element *element)
{
    return element->form == SERCAT_FORM_DATE || element->form == SERCAT_FORM_DURATION;
}

void fill_repeat(const uint8_t *fill, size_t item_nbytes, uint8_t *items, size_t nitems)
{
    if (!fill || are_zeros(fill, item_nbytes))
        return;
    for (size_t i = 0; i < nitems; i++)
        memcpy(items + i * item_nbytes, fill, item_nbytes);
}

/* ---- Reading ---- */

static bool get_number(sercat_context *context, const sercat_node *value, long double *number)
{
    const char *word = text_of_node(context, value);
    uint64_t positive;
    int64_t negative;
    double real;
    bool truth;

    if (sercat_get_unsigned(value, &positive))
        *number = positive;
    else if (sercat_get_integer(value, &negative))
        *number = negative;
    else if (sercat_get_float(value, &real))
        *number = real;
    else if (sercat_get_boolean(value, &truth))
        *number = truth;
    else if (text_is(word, "NaN"))
        *number = NAN;
    else if (text_is(word + (*word == '-'), "Infinity"))
        *number = *word == '-' ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

static bool parse_number(sercat_context *context, const sercat_node *value,
                         const sercat_element *element, uint8_t *item)
{
    const char *word = text_of_node(context, value);
    long double number;
    char *end;

    if (text_begins(word, "0x") && element->nbytes <= sizeof(uint64_t)) {
        uint64_t bits = strtoull(word, &end, 16);

        memcpy(item, &bits, element->nbytes);
        return *end == '\0';
    }
    if (is_time(element) && (is_absent(value) || text_is(word, "NaT")))
        return sercat_store_number(element->type, NOT_A_TIME, item);
    return get_number(context, value, &number) &&
           (element_has_class(element, SERCAT_CLASS_FLOAT) || number == truncl(number)) &&
           (element->type != SERCAT_TYPE_BOOL || number <= 1) &&
           sercat_store_number(element->type, number, item);
}

/* Returns the number of bytes, or SIZE_MAX. */
static size_t parse_base64(const char *digits, size_t capacity, uint8_t *bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    unsigned nbits = 0;
    size_t nbytes = 0;

    for (; *digits && *digits != '='; digits++) {
        const char *digit = strchr(alphabet, *digits);

        if (!digit)
            return SIZE_MAX;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        nbits += 6;
        if (nbits < 8)
            continue;
        if (nbytes == capacity)
            return SIZE_MAX;
        nbits -= 8;
        bytes[nbytes++] = (uint8_t)(bits >> nbits);
    }
    return nbytes;
}

static bool get_byte(const sercat_child *child, void *bytes)
{
    uint64_t byte = 0;
    bool ok = sercat_get_unsigned(child->node, &byte) && byte <= UINT8_MAX;

    ((uint8_t *)bytes)[child->index] = (uint8_t)byte;
    return ok;
}

/* Base64, or a list of numbers. Returns the number of bytes, or SIZE_MAX. */
static size_t parse_bytes(sercat_context *context, const sercat_node *value, size_t capacity,
                          uint8_t *bytes)
{
    if (sercat_kind_of(value) == SERCAT_STRING)
        return parse_base64(text_of_node(context, value), capacity, bytes);
    return sercat_kind_of(value) == SERCAT_LIST && sercat_count(value) <= capacity &&
                   sercat_each(value, get_byte, bytes)
               ? sercat_count(value)
               : SIZE_MAX;
}

static bool parse_string(sercat_context *context, const sercat_node *value,
                         const sercat_element *element, uint8_t *item)
{
    size_t nbytes = sercat_count(value);
    const char *text = sercat_get_string(value, &nbytes);
    uint8_t *bytes = sercat_allocate(context, nbytes + 1);

    if (element->charset == SERCAT_ASCII)
        nbytes = parse_bytes(context, value, nbytes, bytes);
    else if (text)
        memcpy(bytes, text, nbytes);
    else
        return false;
    memcpy(item, &(sercat_sequence){nbytes, bytes}, sizeof(sercat_sequence));
    return nbytes != SIZE_MAX;
}

static bool parse_wide_text(sercat_context *context, const sercat_node *value,
                            const sercat_element *element, uint8_t *item)
{
    size_t nbytes;
    const void *text =
        sercat_kind_of(value) == SERCAT_STRING
            ? sercat_get_items(context, value, &(sercat_storage){.element = element}, &nbytes)
            : NULL;

    return text && memcpy(item, text, nbytes);
}

static bool parse_fields(sercat_context *context, const sercat_node *value,
                         const sercat_element *element, uint8_t *item)
{
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];

        if (!fill_parse(context, sercat_member(context, value, field->name), field->element,
                        item + field->offset))
            return false;
    }
    return true;
}

bool fill_parse(sercat_context *context, const sercat_node *value, const sercat_element *element,
                uint8_t *item)
{
    const sercat_element *half = sercat_element_of(sercat_traits_of(element->type)->part);
    uint64_t number;

    /* zarr-python reads no fill value as zeros, and writes 0 for any type. */
    if ((is_absent(value) && !is_time(element)) ||
        (sercat_get_unsigned(value, &number) && number == 0))
        return true;
    if (element_has_class(element, SERCAT_CLASS_COMPLEX))
        return sercat_count(value) == 2 &&
               parse_number(context, sercat_child_at(context, value, 0), half, item) &&
               parse_number(context, sercat_child_at(context, value, 1), half, item + half->nbytes);
    if (element->form == SERCAT_FORM_NUMBER || is_time(element))
        return parse_number(context, value, element, item);
    if (element->form == SERCAT_FORM_STRING)
        return parse_string(context, value, element, item);
    if (element->charset == SERCAT_UTF32)
        return parse_wide_text(context, value, element, item);
    if (element->form == SERCAT_FORM_RECORD && sercat_kind_of(value) == SERCAT_RECORD)
        return parse_fields(context, value, element, item);
    if (element->form == SERCAT_FORM_SEQUENCE ||
        parse_bytes(context, value, element->nbytes, item) == SIZE_MAX)
        return false;
    sercat_swap_items(element, item, 1);
    return true;
}

/* ---- Writing ---- */

static void add_number(sercat_builder *builder, const sercat_element *element, const uint8_t *item)
{
    long double value = sercat_load_number(element->type, item);

    if (element->type == SERCAT_TYPE_BOOL)
        sercat_add_boolean(builder, value != 0);
    else if (!isfinite(value))
        add_text(builder, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    else if (element_has_class(element, SERCAT_CLASS_FLOAT))
        sercat_add_float(builder, (double)value);
    else if (value < 0)
        sercat_add_integer(builder, (int64_t)value);
    else
        sercat_add_unsigned(builder, (uint64_t)value);
}

bool fill_add(sercat_builder *builder, const sercat_element *element, const uint8_t *item)
{
    const sercat_element *half = sercat_element_of(sercat_traits_of(element->type)->part);
    bool is_number = element->form == SERCAT_FORM_NUMBER || is_time(element);

    if (!item || !is_number || element->type == SERCAT_TYPE_LONGDOUBLE) {
        sercat_add_null(builder);
        return false;
    }
    if (!element_has_class(element, SERCAT_CLASS_COMPLEX)) {
        add_number(builder, element, item);
        return true;
    }
    sercat_begin_list(builder);
    add_number(builder, half, item);
    add_number(builder, half, item + half->nbytes);
    return sercat_end(builder);
}
