/* NumPy's data types. The machine is little-endian. */
#include "base/memory.h"
#include "encodings/npy/npy.h"
#include "tree/builder.h"

#include <stdlib.h>
#include <string.h>

/* NumPy keeps an item's size in an int. */
#define MAX_ITEM_NBYTES INT32_MAX
#define MAX_SUBARRAY_RANK 32

struct sercat_dtype {
    sercat_element element;
    char kind;                 /* NumPy's letter; 'V' for anything with fields */
    bool is_swapped;           /* it, or one of its parts, is big-endian */
    const sercat_dtype *parts; /* one for each of the element's fields */
};

/* NumPy's letter for a type, or 0 if NumPy lacks it. */
static char kind_of(enum sercat_type type)
{
    if (element_is_small_float(type) && type != SERCAT_TYPE_FLOAT16)
        return 0;
    if (element_is_integer(type))
        return element_is_signed(type) ? 'i' : 'u';
    if (element_is_float(type))
        return 'f';
    if (element_is_complex(type))
        return 'c';
    return type == SERCAT_TYPE_BOOL ? 'b' : 'V';
}

/* ---- Reading ---- */

static bool report_malformed(sercat_context *context)
{
    sercat_report(context, SERCAT_INVALID, NULL, NULL, "the description of the type is malformed");
    return false;
}

static bool find_element(sercat_dtype *dtype, size_t nbytes)
{
    dtype->element = (sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = nbytes};
    if (strchr("SUV", dtype->kind))
        return true;
    for (enum sercat_type type = 0; type < ELEMENT_NTYPES; type++) {
        if (kind_of(type) == dtype->kind && sercat_element_of(type)->nbytes == nbytes &&
            !element_traits[type].same_as) {
            dtype->element.type = type;
            return true;
        }
    }
    return false;
}

/* Such as "<f8": byte order, kind, size. */
static bool parse_simple(sercat_context *context, struct text text, sercat_dtype *dtype)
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
    *dtype = (sercat_dtype){.kind = *kind};
    if (end == kind + 1 || end != name + text.nbytes || size > MAX_ITEM_NBYTES ||
        !find_element(dtype, *kind == 'U' ? size * sizeof(uint32_t) : size)) {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the NumPy type '%.40s' is not supported", name);
    }
    dtype->is_swapped = *name == '>' && dtype->element.nbytes > 1 && !strchr("SV", *kind);
    return true;
}

/* A type with fields, while they are added. */
struct composite {
    sercat_dtype dtype;
    sercat_dtype *parts;
    sercat_field *fields;
};

static bool composite_start(sercat_context *context, struct composite *composite,
                            enum sercat_type type, uint64_t max_nfields)
{
    composite->parts = sercat_allocate_array(context, max_nfields, sizeof(sercat_dtype));
    composite->fields = sercat_allocate_array(context, max_nfields, sizeof(sercat_field));
    composite->dtype = (sercat_dtype){
        .kind = 'V',
        .element = {.type = type, .fields = composite->fields},
        .parts = composite->parts,
    };
    return composite->parts && composite->fields;
}

/* A nameless run of bytes is padding. */
static bool composite_add(sercat_context *context, struct composite *composite, const char *name,
                          const sercat_dtype *part)
{
    sercat_dtype *whole = &composite->dtype;

    if (!name || *name || part->kind != 'V' || part->parts) {
        size_t index = whole->element.nfields++;

        composite->parts[index] = *part;
        composite->fields[index] =
            (sercat_field){name, whole->element.nbytes, &composite->parts[index].element};
    }
    whole->element.nbytes += part->element.nbytes;
    whole->is_swapped |= part->is_swapped;
    return whole->element.nbytes <= MAX_ITEM_NBYTES || report_malformed(context);
}

/* Wraps a type in one tuple for each axis of a field's shape. */
static bool repeat(sercat_context *context, const sercat_node *shape, sercat_dtype *dtype)
{
    if (node_kind(shape) != SERCAT_LIST || node_count(shape) > MAX_SUBARRAY_RANK)
        return report_malformed(context);
    for (uint64_t axis = node_count(shape); axis-- > 0;) {
        struct cursor cursor = cursor_start_at(shape, axis);
        struct composite tuple;
        uint64_t extent;

        if (!cursor_next(&cursor) || !node_get_unsigned(cursor.item, &extent) ||
            !dtype->element.nbytes)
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

static bool parse(sercat_context *context, const sercat_node *descr, sercat_dtype *dtype);

/* (name, type) or (name, type, shape) */
static bool parse_field(sercat_context *context, const sercat_node *field, struct composite *record)
{
    struct cursor cursor = cursor_start(field);
    sercat_dtype part = {0};
    const char *name = cursor_next(&cursor) ? parse_name(context, cursor.item) : NULL;

    if (!name || node_count(field) > 3 || !cursor_next(&cursor))
        return report_malformed(context);
    if (!parse(context, cursor.item, &part))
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

static bool parse(sercat_context *context, const sercat_node *descr, sercat_dtype *dtype)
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

const sercat_dtype *sercat_parse_dtype(sercat_context *context, const sercat_node *descr)
{
    sercat_dtype *dtype = sercat_allocate(context, sizeof *dtype);

    return (descr ? parse(context, descr, dtype) : report_malformed(context)) ? dtype : NULL;
}

const sercat_element *sercat_dtype_element(const sercat_dtype *dtype)
{
    return &dtype->element;
}

/* ---- Stored items ---- */

static void swap_item(const sercat_dtype *dtype, char *item)
{
    const sercat_element *element = &dtype->element;

    for (size_t i = 0; i < element->nfields; i++)
        swap_item(&dtype->parts[i], item + element->fields[i].offset);
    if (dtype->is_swapped && dtype->kind == 'U')
        element_swap_bytes(sercat_element_of(SERCAT_TYPE_UINT32), item, element->nbytes / 4);
    else if (dtype->is_swapped && !dtype->parts)
        element_swap_bytes(element, item, 1);
}

static const void *swapped_copy(sercat_context *context, const sercat_dtype *dtype,
                                const char *stored, uint64_t nitems)
{
    size_t nbytes = dtype->element.nbytes;
    char *items = sercat_allocate_array(context, nitems, nbytes);

    for (uint64_t i = 0; items && i < nitems; i++)
        swap_item(dtype, memcpy(items + i * nbytes, stored + i * nbytes, nbytes));
    return items;
}

static bool add_unicode(sercat_builder *builder, struct text stored)
{
    struct buffer string = {0};
    uint32_t character = 0;
    char bytes[4];

    for (size_t i = 0; i < stored.nbytes; i += sizeof character) {
        memcpy(&character, stored.bytes + i, sizeof character);
        if (character > NPY_MAX_CHARACTER)
            break;
        buffer_append(&string, bytes, utf8_encode(character, bytes));
    }
    sercat_add_string(builder, buffer_string(&string), string.nbytes);
    buffer_free(&string);
    return character <= NPY_MAX_CHARACTER ||
           sercat_report(builder_context(builder), SERCAT_INVALID, NULL, NULL,
                         "a string is not valid UTF-32");
}

/* Each string arrives as bytes, padded with NUL characters, in lists of the right shape. */
static bool add_strings(sercat_builder *builder, const sercat_node *node, size_t character_nbytes)
{
    if (node_kind(node) == SERCAT_BYTES) {
        struct text text = node_text(node);

        while (text.nbytes > 0 &&
               memcmp(text.bytes + text.nbytes - character_nbytes, "\0\0\0", character_nbytes) == 0)
            text.nbytes -= character_nbytes;
        return character_nbytes > 1 ? add_unicode(builder, text)
                                    : builder_add_string(builder, text, NULL);
    }
    if (!sercat_begin_list(builder))
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!add_strings(builder, cursor.item, character_nbytes))
            return false;
    }
    return sercat_end(builder);
}

void sercat_add_dtype_array(sercat_builder *builder, const sercat_dtype *dtype, const void *data,
                            size_t rank, const uint64_t *shape, enum sercat_order order)
{
    sercat_context *context = builder_context(builder);
    uint64_t nitems = array_nitems(&(sercat_array){.rank = rank, .shape = shape});
    sercat_node array;

    if (dtype->is_swapped && !(data = swapped_copy(context, dtype, data, nitems)))
        builder_fail(builder);
    else if (dtype->kind != 'S' && dtype->kind != 'U')
        sercat_add_array(builder, &dtype->element, data, rank, shape, order);
    else if (!array_make(context, &dtype->element, data, rank, shape, order, &array) ||
             !context_has_room(context, nitems * sizeof array) ||
             !add_strings(builder, &array, dtype->kind == 'U' ? sizeof(uint32_t) : 1))
        builder_fail(builder);
}

/* ---- Spelling ---- */

static void add_text(sercat_builder *builder, const char *text)
{
    sercat_add_string(builder, text, strlen(text));
}

static void refuse(sercat_builder *builder, const char *what)
{
    sercat_report(builder_context(builder), SERCAT_UNSUPPORTED, NULL, NULL, "NumPy cannot hold %s",
                  what);
    builder_fail(builder);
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

static void add_field(sercat_builder *builder, const char *name, const sercat_element *element)
{
    const sercat_element *item = element;

    while (is_subarray(item))
        item = item->fields[0].element;
    sercat_begin_list(builder);
    add_text(builder, name);
    sercat_add_dtype(builder, item);
    if (item != element) {
        sercat_begin_list(builder);
        for (; element != item; element = element->fields[0].element)
            sercat_add_unsigned(builder, element->nfields);
        sercat_end(builder);
    }
    sercat_end(builder);
}

static void add_gap(sercat_builder *builder, size_t start, size_t end)
{
    if (end < start)
        refuse(builder,
               "fields that are not in the order of their offsets; convert to HDF5 or Zarr");
    else if (end > start)
        add_field(builder, "", &(sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = end - start});
}

void sercat_add_dtype(sercat_builder *builder, const sercat_element *element)
{
    sercat_context *context = builder_context(builder);
    char kind = kind_of(element->type);
    size_t end = 0;

    if (!kind) {
        refuse(builder, element_type_name(element->type));
    } else if (element->type != SERCAT_TYPE_RECORD && element->type != SERCAT_TYPE_TUPLE) {
        char order = kind == 'V' || element->nbytes == 1 ? '|' : '<';
        add_text(builder, context_printf(context, "%c%c%zu", order, kind, element->nbytes));
    } else if (sercat_begin_list(builder)) {
        for (size_t i = 0; i < element->nfields && !builder_has_failed(builder); i++) {
            const sercat_field *field = &element->fields[i];

            add_gap(builder, end, field->offset);
            add_field(builder, field->name ? field->name : context_printf(context, "value%zu", i),
                      field->element);
            end = field->offset + field->element->nbytes;
        }
        add_gap(builder, end, element->nbytes);
        sercat_end(builder);
    }
}
