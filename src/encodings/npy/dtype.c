/* Between NumPy's descriptions of types and datatypes. The machine is little-endian. */
#include "container/container.h"
#include "encodings/npy/npy.h"
#include "tree/builder.h"

#include <stdlib.h>

#define MAX_SUBARRAY_RANK 32
#define MAX_NESTING 64

/* NumPy's letter for a type of numbers, or 0 if NumPy lacks it. */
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
    return type == SERCAT_TYPE_BOOL ? 'b' : 0;
}

/* ---- Parsing ---- */

static void *report_malformed(sercat_context *context)
{
    sercat_report(context, SERCAT_INVALID, NULL, NULL, "the description of the type is malformed");
    return NULL;
}

static bool find_number(char kind, sercat_datatype *datatype)
{
    for (enum sercat_type type = 0; type < ELEMENT_NTYPES; type++) {
        if (kind_of(type) == kind && sercat_element_of(type)->nbytes == datatype->nbytes &&
            !element_traits[type].same_as) {
            datatype->type = type;
            return true;
        }
    }
    return false;
}

/* unit is such as "[ns]". A duration need not have one. */
static bool find_time(sercat_context *context, char kind, const char *unit,
                      sercat_datatype *datatype)
{
    size_t nbytes = strlen(unit);
    char date[DATE_MAX_NBYTES];

    datatype->form = kind == 'M' ? SERCAT_FORM_DATE : SERCAT_FORM_DURATION;
    datatype->type = SERCAT_TYPE_INT64;
    datatype->tag = nbytes > 2 && *unit == '[' && unit[nbytes - 1] == ']'
                        ? arena_copy(&context->arena, unit + 1, nbytes - 2)
                        : "";
    return datatype->nbytes == sizeof(int64_t) &&
           ((kind == 'm' && nbytes == 0) || date_format(0, datatype->tag, date));
}

/* The datatype has the size that follows the kind, and rest is what follows that. */
static bool find_type(sercat_context *context, char kind, const char *rest,
                      sercat_datatype *datatype)
{
    if (kind == 'M' || kind == 'm')
        return find_time(context, kind, rest, datatype);
    if (kind == 'V') {
        datatype->form = SERCAT_FORM_OPAQUE;
        datatype->type = SERCAT_TYPE_BYTES;
    } else if (kind == 'S' || kind == 'U') {
        datatype->form = SERCAT_FORM_TEXT;
        datatype->charset = kind == 'U' ? SERCAT_UTF32 : SERCAT_ASCII;
        datatype->nbytes *= kind == 'U' ? sizeof(uint32_t) : 1;
    } else if (!find_number(kind, datatype)) {
        return false;
    }
    return *rest == '\0' && datatype->nbytes <= NPY_MAX_ITEM_NBYTES;
}

/* Such as "<f8": byte order, kind, size. */
static const sercat_datatype *parse_simple(sercat_context *context, struct text text)
{
    const char *name = arena_copy(&context->arena, text.bytes, text.nbytes);
    const char *kind = *name && strchr("<>|=", *name) ? name + 1 : name;
    sercat_datatype *datatype = sercat_allocate(context, sizeof *datatype);
    char *end;

    if (*kind == '\0' || strlen(name) != text.nbytes)
        return report_malformed(context);
    datatype->nbytes = strtoul(kind + 1, &end, 10);
    if (end == kind + 1 || datatype->nbytes > NPY_MAX_ITEM_NBYTES ||
        !find_type(context, *kind, end, datatype)) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "the NumPy type '%.40s' is not supported", name);
        return NULL;
    }
    datatype->is_big_endian = *name == '>' && datatype->nbytes > 1 && !strchr("SV", *kind);
    return datatype;
}

/* Wraps a type in one array for each axis of a field's shape. */
static const sercat_datatype *repeat(sercat_context *context, const sercat_node *shape,
                                     const sercat_datatype *item)
{
    if (node_kind(shape) != SERCAT_LIST || node_count(shape) > MAX_SUBARRAY_RANK)
        return report_malformed(context);
    for (uint64_t axis = node_count(shape); axis-- > 0;) {
        sercat_datatype *array = sercat_allocate(context, sizeof *array);
        uint64_t extent;

        if (!sercat_get_unsigned(sercat_child_at(context, shape, axis), &extent) ||
            item->nbytes == 0 || extent > NPY_MAX_ITEM_NBYTES / item->nbytes)
            return report_malformed(context);
        *array = (sercat_datatype){SERCAT_FORM_ARRAY, .nbytes = extent * item->nbytes,
                                   .count = extent, .item = item};
        item = array;
    }
    return item;
}

/* A name, or (title, name). NULL if it is neither. */
static const char *parse_name(sercat_context *context, const sercat_node *node)
{
    struct text name;

    if (!node_get_string(sercat_count(node) == 2 ? sercat_child_at(context, node, 1) : node,
                         &name) ||
        memchr(name.bytes, 0, name.nbytes))
        return NULL;
    return arena_copy(&context->arena, name.bytes, name.nbytes);
}

static const sercat_datatype *parse(sercat_context *context, const sercat_node *descr,
                                    unsigned depth);

/* (name, type) or (name, type, shape) */
static bool parse_field(sercat_context *context, const sercat_node *field, unsigned depth,
                        sercat_part *part)
{
    const sercat_node *shape = sercat_child_at(context, field, 2);

    part->name = node_count(field) == 2 || node_count(field) == 3
                     ? parse_name(context, sercat_child_at(context, field, 0))
                     : NULL;
    part->datatype = part->name ? parse(context, sercat_child_at(context, field, 1), depth + 1)
                                : report_malformed(context);
    if (part->datatype && shape)
        part->datatype = repeat(context, shape, part->datatype);
    return part->datatype != NULL;
}

static const sercat_datatype *parse(sercat_context *context, const sercat_node *descr,
                                    unsigned depth)
{
    if (descr && node_kind(descr) == SERCAT_STRING)
        return parse_simple(context, node_text(descr));
    if (!descr || node_kind(descr) != SERCAT_LIST || depth > MAX_NESTING)
        return report_malformed(context);

    sercat_datatype *record = sercat_allocate(context, sizeof *record);
    sercat_part *parts = sercat_allocate(context, node_count(descr) * sizeof *parts);
    *record = (sercat_datatype){SERCAT_FORM_RECORD, .parts = parts};
    for (struct cursor cursor = cursor_start(descr); cursor_next(&cursor);) {
        sercat_part part = {.offset = record->nbytes};

        if (!parse_field(context, cursor.item, depth, &part))
            return NULL;
        /* A nameless run of bytes is padding. */
        if (*part.name || part.datatype->form != SERCAT_FORM_OPAQUE)
            parts[record->count++] = part;
        record->nbytes += part.datatype->nbytes;
        if (record->nbytes > NPY_MAX_ITEM_NBYTES)
            return report_malformed(context);
    }
    return record;
}

const sercat_datatype *sercat_parse_dtype(sercat_context *context, const sercat_node *descr)
{
    return parse(context, descr, 0);
}

/* ---- Byte order ---- */

bool dtype_is_swapped(const sercat_datatype *datatype)
{
    for (size_t i = 0; datatype->form == SERCAT_FORM_RECORD && i < datatype->count; i++) {
        if (dtype_is_swapped(datatype->parts[i].datatype))
            return true;
    }
    return datatype->form == SERCAT_FORM_ARRAY ? dtype_is_swapped(datatype->item)
                                               : datatype->is_big_endian;
}

void sercat_swap_items(const sercat_datatype *datatype, void *items, size_t nitems)
{
    if (!dtype_is_swapped(datatype))
        return;
    if (datatype->form == SERCAT_FORM_RECORD) {
        for (char *item = items; nitems > 0; nitems--, item += datatype->nbytes) {
            for (size_t i = 0; i < datatype->count; i++)
                sercat_swap_items(datatype->parts[i].datatype, item + datatype->parts[i].offset, 1);
        }
    } else if (datatype->form == SERCAT_FORM_ARRAY) {
        sercat_swap_items(datatype->item, items, nitems * datatype->count);
    } else if (datatype->charset == SERCAT_UTF32) {
        element_swap_bytes(sercat_element_of(SERCAT_TYPE_UINT32), items,
                           nitems * datatype->nbytes / sizeof(uint32_t));
    } else if (datatype->type != SERCAT_TYPE_NONE && datatype->type != SERCAT_TYPE_BYTES) {
        element_swap_bytes(sercat_element_of(datatype->type), items, nitems);
    }
}

/* ---- Spelling ---- */

static void add_text(sercat_builder *builder, const char *text)
{
    sercat_add_string(builder, text, strlen(text));
}

static const char *spell_simple(sercat_context *context, const sercat_datatype *datatype)
{
    char order = datatype->is_big_endian ? '>' : '<';

    if (datatype->form == SERCAT_FORM_DATE || datatype->form == SERCAT_FORM_DURATION) {
        char kind = datatype->form == SERCAT_FORM_DATE ? 'M' : 'm';

        return datatype->tag && *datatype->tag
                   ? context_printf(context, "%c%c8[%s]", order, kind, datatype->tag)
                   : context_printf(context, "%c%c8", order, kind);
    }
    if (datatype->form == SERCAT_FORM_TEXT && datatype->charset == SERCAT_UTF32)
        return context_printf(context, "%cU%zu", order, datatype->nbytes / sizeof(uint32_t));
    if (datatype->form != SERCAT_FORM_NUMBER || !kind_of(datatype->type))
        return context_printf(context, "|%c%zu", datatype->form == SERCAT_FORM_TEXT ? 'S' : 'V',
                              datatype->nbytes);
    return context_printf(context, "%c%c%zu", datatype->nbytes > 1 ? order : '|',
                          kind_of(datatype->type), datatype->nbytes);
}

static void add_field(sercat_builder *builder, const char *name, const sercat_datatype *datatype)
{
    const sercat_datatype *item = datatype;

    while (item->form == SERCAT_FORM_ARRAY)
        item = item->item;
    sercat_begin_list(builder);
    add_text(builder, name);
    sercat_add_dtype(builder, item);
    if (item != datatype) {
        sercat_begin_list(builder);
        for (; datatype != item; datatype = datatype->item)
            sercat_add_unsigned(builder, datatype->count);
        sercat_end(builder);
    }
    sercat_end(builder);
}

static void add_gap(sercat_builder *builder, size_t start, size_t end)
{
    if (end > start)
        add_field(builder, "", &(sercat_datatype){SERCAT_FORM_OPAQUE, .nbytes = end - start});
}

void sercat_add_dtype(sercat_builder *builder, const sercat_datatype *datatype)
{
    size_t end = 0;

    if (datatype->form != SERCAT_FORM_RECORD) {
        add_text(builder, spell_simple(builder_context(builder), datatype));
        return;
    }
    sercat_begin_list(builder);
    for (size_t i = 0; i < datatype->count; i++) {
        const sercat_part *part = &datatype->parts[i];

        add_gap(builder, end, part->offset);
        add_field(builder, part->name, part->datatype);
        end = part->offset + part->datatype->nbytes;
    }
    add_gap(builder, end, datatype->nbytes);
    sercat_end(builder);
}
