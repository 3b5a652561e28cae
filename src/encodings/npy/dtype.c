#include "encodings/npy/dtype.h"

#include "base/memory.h"
#include "encodings/npy/literal.h"
#include "tree/cursor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NumPy keeps an item's size in an int. */
#define MAX_ITEM_NBYTES INT32_MAX
#define MAX_SUBARRAY_RANK 32

/* For reading, the first that fits counts. */
static const struct number_type {
    char kind;
    enum sercat_type type;
} number_types[] = {
    {'b', SERCAT_TYPE_BOOL},      {'i', SERCAT_TYPE_INT8},       {'u', SERCAT_TYPE_UINT8},
    {'i', SERCAT_TYPE_INT16},     {'u', SERCAT_TYPE_UINT16},     {'i', SERCAT_TYPE_INT32},
    {'u', SERCAT_TYPE_UINT32},    {'i', SERCAT_TYPE_INT64},      {'u', SERCAT_TYPE_UINT64},
    {'f', SERCAT_TYPE_FLOAT32},   {'f', SERCAT_TYPE_FLOAT64},    {'f', SERCAT_TYPE_LONGDOUBLE},
    {'c', SERCAT_TYPE_COMPLEX64}, {'c', SERCAT_TYPE_COMPLEX128}, {'i', SERCAT_TYPE_CHAR},
    {'i', SERCAT_TYPE_LONGLONG},  {'u', SERCAT_TYPE_ULONGLONG},
};

/* ---- Reading ---- */

static bool report_malformed(sercat_context *context)
{
    sercat_report(context, SERCAT_INVALID, NULL, NULL, "the description of the type is malformed");
    return false;
}

static bool is_float16(const struct dtype *dtype)
{
    return dtype->kind == 'f' && dtype->nbytes == 2;
}

static bool find_element(struct dtype *dtype)
{
    if (strchr("SUV", dtype->kind)) {
        dtype->element = (sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = dtype->nbytes};
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(number_types); i++) {
        dtype->element = *sercat_element_of(number_types[i].type);
        if (number_types[i].kind == dtype->kind &&
            dtype->element.nbytes == (is_float16(dtype) ? sizeof(float) : dtype->nbytes))
            return true;
    }
    return false;
}

/* Such as "<f8": byte order, kind, size. */
static bool parse_simple(sercat_context *context, struct text text, struct dtype *dtype)
{
    const char *name = arena_copy(&context->arena, text.bytes, text.nbytes);
    const char *kind = *name && strchr("<>|=", *name) ? name + 1 : name;
    char *end;

    if (*kind == '\0')
        return report_malformed(context);
    if (*kind == 'O') {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the array holds pickled Python objects, which only Python can read");
    }
    unsigned long size = strtoul(kind + 1, &end, 10);
    *dtype = (struct dtype){.kind = *kind, .nbytes = *kind == 'U' ? size * sizeof(uint32_t) : size};
    if (end == kind + 1 || end != name + text.nbytes || size > MAX_ITEM_NBYTES ||
        !find_element(dtype)) {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the NumPy type '%.40s' is not supported", name);
    }
    dtype->is_swapped = strchr("<>", *name) && *name != DTYPE_NATIVE_ORDER && dtype->nbytes > 1 &&
                        !strchr("SV", *kind);
    dtype->is_foreign = dtype->is_swapped || is_float16(dtype);
    return true;
}

/* A type with fields, while they are added. */
struct composite {
    struct dtype dtype;
    struct dtype *parts;
    sercat_field *fields;
};

static bool composite_start(sercat_context *context, struct composite *composite,
                            enum sercat_type type, uint64_t max_nfields)
{
    composite->parts = sercat_allocate_array(context, max_nfields, sizeof(struct dtype));
    composite->fields = sercat_allocate_array(context, max_nfields, sizeof(sercat_field));
    composite->dtype = (struct dtype){
        .kind = 'V',
        .element = {.type = type, .fields = composite->fields},
        .parts = composite->parts,
    };
    return composite->parts && composite->fields;
}

/* A nameless run of bytes is padding. */
static bool composite_add(sercat_context *context, struct composite *composite, const char *name,
                          const struct dtype *part)
{
    struct dtype *whole = &composite->dtype;

    if (!name || *name || part->kind != 'V' || part->parts) {
        size_t index = whole->element.nfields++;

        composite->parts[index] = *part;
        composite->parts[index].offset = whole->nbytes;
        composite->fields[index] =
            (sercat_field){name, whole->element.nbytes, &composite->parts[index].element};
    }
    whole->nbytes += part->nbytes;
    whole->element.nbytes += part->element.nbytes;
    whole->is_foreign |= part->is_foreign;
    return whole->nbytes <= MAX_ITEM_NBYTES || report_malformed(context);
}

/* Wraps a type in one tuple for each axis of a field's shape. */
static bool repeat(sercat_context *context, const sercat_node *shape, struct dtype *dtype)
{
    if (node_kind(shape) != SERCAT_LIST || node_count(shape) > MAX_SUBARRAY_RANK)
        return report_malformed(context);
    for (uint64_t axis = node_count(shape); axis-- > 0;) {
        struct cursor cursor = cursor_start_at(shape, axis);
        struct composite tuple;
        uint64_t extent;

        if (!cursor_next(&cursor) || !node_get_unsigned(cursor.item, &extent) || !dtype->nbytes)
            return report_malformed(context);
        if (!composite_start(context, &tuple, SERCAT_TYPE_TUPLE, extent))
            return false;
        for (uint64_t i = 0; i < extent; i++) {
            if (!composite_add(context, &tuple, NULL, dtype))
                return false;
        }
        *dtype = tuple.dtype;
    }
    return true;
}

/* A name, or (title, name). NULL if it is neither. */
static const char *parse_name(sercat_context *context, const sercat_node *node)
{
    struct cursor titled = cursor_start_at(node, 1);
    struct text name;

    if (!node_get_string(node_count(node) == 2 && cursor_next(&titled) ? titled.item : node, &name))
        return NULL;
    return memchr(name.bytes, 0, name.nbytes)
               ? NULL
               : arena_copy(&context->arena, name.bytes, name.nbytes);
}

/* (name, type) or (name, type, shape) */
static bool parse_field(sercat_context *context, const sercat_node *field, struct composite *record)
{
    struct cursor cursor = cursor_start(field);
    struct dtype part = {0};
    const char *name = cursor_next(&cursor) ? parse_name(context, cursor.item) : NULL;

    if (!name || node_count(field) > 3 || !cursor_next(&cursor))
        return report_malformed(context);
    if (!dtype_parse(context, cursor.item, &part))
        return false;
    if (part.kind == 'U') {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "field '%s': Unicode strings in a structured type are not supported",
                             name);
    }
    if (cursor_next(&cursor) && !repeat(context, cursor.item, &part))
        return false;
    return composite_add(context, record, name, &part);
}

bool dtype_parse(sercat_context *context, const sercat_node *descr, struct dtype *dtype)
{
    struct composite record;

    if (node_kind(descr) == SERCAT_STRING)
        return parse_simple(context, node_text(descr), dtype);
    if (node_kind(descr) != SERCAT_LIST)
        return report_malformed(context);
    if (!composite_start(context, &record, SERCAT_TYPE_RECORD, node_count(descr)))
        return false;
    for (struct cursor cursor = cursor_start(descr); cursor_next(&cursor);) {
        if (!parse_field(context, cursor.item, &record))
            return false;
    }
    *dtype = record.dtype;
    return true;
}

static float widen_float16(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1F;
    int fraction = bits & 0x3FF;
    float magnitude;

    if (exponent == 0x1F)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexpf((float)fraction, -24);
    else
        magnitude = ldexpf((float)(0x400 | fraction), exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static void load_item(const struct dtype *dtype, const char *stored, char *item)
{
    if (dtype->parts) {
        for (size_t i = 0; i < dtype->element.nfields; i++)
            load_item(&dtype->parts[i], stored + dtype->parts[i].offset,
                      item + dtype->element.fields[i].offset);
    } else if (is_float16(dtype)) {
        uint16_t bits;

        memcpy(&bits, stored, sizeof bits);
        float value = widen_float16(dtype->is_swapped ? __builtin_bswap16(bits) : bits);
        memcpy(item, &value, sizeof value);
    } else {
        memcpy(item, stored, dtype->nbytes);
        if (dtype->is_swapped && dtype->kind == 'U')
            element_swap_bytes(sercat_element_of(SERCAT_TYPE_UINT32), item, dtype->nbytes / 4);
        else if (dtype->is_swapped)
            element_swap_bytes(&dtype->element, item, 1);
    }
}

const void *dtype_load(sercat_context *context, const struct dtype *dtype, const char *stored,
                       uint64_t nitems)
{
    if (!dtype->is_foreign)
        return stored;

    char *items = sercat_allocate_array(context, nitems, dtype->element.nbytes);
    for (uint64_t i = 0; items && i < nitems; i++)
        load_item(dtype, stored + i * dtype->nbytes, items + i * dtype->element.nbytes);
    return items;
}

/* ---- Writing ---- */

static void describe_simple(const sercat_element *element, struct buffer *descr)
{
    char kind = 'V';

    for (size_t i = 0; i < COUNT_OF(number_types); i++) {
        if (number_types[i].type == element->type)
            kind = number_types[i].kind;
    }
    buffer_printf(descr, "'%c%c%zu'",
                  kind == 'V' || element->nbytes == 1 ? '|' : DTYPE_NATIVE_ORDER, kind,
                  element->nbytes);
}

/* Whether a tuple is equal items without gaps, which NumPy calls a subarray. */
static bool is_subarray(const sercat_element *element)
{
    if (element->type != SERCAT_TYPE_TUPLE || element->nfields == 0)
        return false;

    const sercat_element *item = element->fields[0].element;
    for (size_t i = 0; i < element->nfields; i++) {
        if (element->fields[i].offset != i * item->nbytes ||
            !element_equals(element->fields[i].element, item))
            return false;
    }
    return element->nbytes == element->nfields * item->nbytes;
}

static bool describe_field(sercat_context *context, const sercat_field *field, size_t index,
                           struct buffer *descr)
{
    const char *name = field->name ? field->name : context_printf(context, "value%zu", index);
    const sercat_element *item = field->element;

    buffer_append_string(descr, "(");
    if (!literal_append_string(descr, text_of(name))) {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "NumPy cannot hold the field name '%s', which is not UTF-8", name);
    }
    buffer_append_string(descr, ", ");
    while (is_subarray(item))
        item = item->fields[0].element;
    if (!dtype_describe(context, item, descr))
        return false;
    if (item != field->element) {
        buffer_append_string(descr, ", (");
        for (const sercat_element *axis = field->element; axis != item;
             axis = axis->fields[0].element)
            buffer_printf(descr, "%zu,", axis->nfields);
        buffer_append_string(descr, ")");
    }
    buffer_append_string(descr, "), ");
    return true;
}

static void describe_padding(size_t nbytes, struct buffer *descr)
{
    if (nbytes > 0)
        buffer_printf(descr, "('', '|V%zu'), ", nbytes);
}

bool dtype_describe(sercat_context *context, const sercat_element *element, struct buffer *descr)
{
    size_t end = 0;

    if (element->type != SERCAT_TYPE_RECORD && element->type != SERCAT_TYPE_TUPLE) {
        describe_simple(element, descr);
        return true;
    }
    buffer_append_string(descr, "[");
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];

        if (field->offset < end) {
            return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                                 ".npy cannot hold fields that are not in the order of their "
                                 "offsets; convert to HDF5 or Zarr");
        }
        describe_padding(field->offset - end, descr);
        if (!describe_field(context, field, i, descr))
            return false;
        end = field->offset + field->element->nbytes;
    }
    describe_padding(element->nbytes - end, descr);
    buffer_append_string(descr, "]");
    return true;
}
