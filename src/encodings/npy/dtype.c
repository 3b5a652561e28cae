/* Between NumPy's descriptions of types and elements. The machine is little-endian. */
#include "container/container.h"
#include "encodings/header.h"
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

static bool find_number(char kind, sercat_element *element)
{
    for (enum sercat_type type = 0; type < ELEMENT_NTYPES; type++) {
        if (kind_of(type) == kind && sercat_element_of(type)->nbytes == element->nbytes &&
            !element_traits[type].same_as) {
            element->type = type;
            return true;
        }
    }
    return false;
}

/* unit is such as "[ns]". A duration need not have one. */
static bool find_time(sercat_context *context, char kind, const char *unit, sercat_element *element)
{
    size_t nbytes = strlen(unit);
    char date[DATE_MAX_NBYTES];

    element->form = kind == 'M' ? SERCAT_FORM_DATE : SERCAT_FORM_DURATION;
    element->type = SERCAT_TYPE_INT64;
    element->tag = nbytes > 2 && *unit == '[' && unit[nbytes - 1] == ']'
                       ? arena_copy(&context->arena, unit + 1, nbytes - 2)
                       : "";
    return element->nbytes == sizeof(int64_t) &&
           ((kind == 'm' && nbytes == 0) || date_format(0, element->tag, date));
}

/* The element has the size that follows the kind, and rest is what follows that. */
static bool find_type(sercat_context *context, char kind, const char *rest, sercat_element *element)
{
    if (kind == 'M' || kind == 'm')
        return find_time(context, kind, rest, element);
    if (kind == 'V') {
        element->form = SERCAT_FORM_OPAQUE;
        element->type = SERCAT_TYPE_BYTES;
    } else if (kind == 'S' || kind == 'U') {
        element->form = SERCAT_FORM_TEXT;
        element->type = SERCAT_TYPE_BYTES;
        element->charset = kind == 'U' ? SERCAT_UTF32 : SERCAT_ASCII;
        element->nbytes *= kind == 'U' ? sizeof(uint32_t) : 1;
    } else if (!find_number(kind, element)) {
        return false;
    }
    return *rest == '\0' && element->nbytes <= NPY_MAX_ITEM_NBYTES;
}

/* Such as "<f8": byte order, kind, size. */
static const sercat_element *parse_simple(sercat_context *context, struct text text)
{
    const char *name = arena_copy(&context->arena, text.bytes, text.nbytes);
    const char *kind = *name && strchr("<>|=", *name) ? name + 1 : name;
    sercat_element *element = sercat_allocate(context, sizeof *element);
    char *end;

    if (*kind == '\0' || strlen(name) != text.nbytes)
        return report_malformed(context);
    element->nbytes = strtoul(kind + 1, &end, 10);
    if (end == kind + 1 || element->nbytes > NPY_MAX_ITEM_NBYTES ||
        !find_type(context, *kind, end, element)) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "the NumPy type '%.40s' is not supported", name);
        return NULL;
    }
    element->is_big_endian = *name == '>' && element->nbytes > 1 && !strchr("SV", *kind);
    return element;
}

/* Wraps a type in one array for each axis of a field's shape. */
static const sercat_element *repeat(sercat_context *context, const sercat_node *shape,
                                    const sercat_element *item)
{
    uint64_t sizes[SERCAT_MAX_RANK];
    size_t rank;

    if (!header_get_sizes(shape, sizes, &rank) || rank > MAX_SUBARRAY_RANK)
        return report_malformed(context);
    while (item && rank-- > 0) {
        if (item->nbytes == 0 || sizes[rank] > NPY_MAX_ITEM_NBYTES / item->nbytes)
            return report_malformed(context);
        item = sercat_element_repeat(context, item, sizes[rank]);
    }
    return item;
}

/* NULL unless the node is a string without NUL. */
static const char *parse_name(sercat_context *context, const sercat_node *node)
{
    struct text name;

    if (!node_get_string(node, &name) || memchr(name.bytes, 0, name.nbytes))
        return NULL;
    return arena_copy(&context->arena, name.bytes, name.nbytes);
}

const sercat_element *dtype_with_title(sercat_context *context, const sercat_element *element,
                                       const sercat_node *title)
{
    sercat_element *copy = context_copy(context, element, sizeof *element);

    copy->title = parse_name(context, title);
    if (!copy->title)
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "the title of a field is not a string");
    return copy->title ? copy : NULL;
}

static const sercat_element *parse(sercat_context *context, const sercat_node *descr,
                                   unsigned depth);

/* (name, type) or (name, type, shape), where name may be (title, name). */
static bool parse_field(sercat_context *context, const sercat_node *descr, unsigned depth,
                        sercat_field *field)
{
    const sercat_node *name = sercat_child_at(context, descr, 0);
    const sercat_node *shape = sercat_child_at(context, descr, 2);
    bool has_title = sercat_count(name) == 2;

    field->name = node_count(descr) == 2 || node_count(descr) == 3
                      ? parse_name(context, has_title ? sercat_child_at(context, name, 1) : name)
                      : NULL;
    field->element = field->name ? parse(context, sercat_child_at(context, descr, 1), depth + 1)
                                 : report_malformed(context);
    if (field->element && shape)
        field->element = repeat(context, shape, field->element);
    if (field->element && has_title)
        field->element =
            dtype_with_title(context, field->element, sercat_child_at(context, name, 0));
    return field->element != NULL;
}

static const sercat_element *parse(sercat_context *context, const sercat_node *descr,
                                   unsigned depth)
{
    if (descr && node_kind(descr) == SERCAT_STRING)
        return parse_simple(context, node_text(descr));
    if (!descr || node_kind(descr) != SERCAT_LIST || depth > MAX_NESTING)
        return report_malformed(context);

    sercat_element *record = sercat_allocate(context, sizeof *record);
    sercat_field *fields = sercat_allocate(context, node_count(descr) * sizeof *fields);
    *record = (sercat_element){SERCAT_TYPE_RECORD, .form = SERCAT_FORM_RECORD, .fields = fields};
    for (struct cursor cursor = cursor_start(descr); cursor_next(&cursor);) {
        sercat_field field = {.offset = record->nbytes};

        if (!parse_field(context, cursor.item, depth, &field))
            return NULL;
        /* A nameless run of bytes is padding. */
        if (*field.name || field.element->form != SERCAT_FORM_OPAQUE)
            fields[record->nfields++] = field;
        record->nbytes += field.element->nbytes;
        if (record->nbytes > NPY_MAX_ITEM_NBYTES)
            return report_malformed(context);
    }
    return record;
}

const sercat_element *sercat_parse_dtype(sercat_context *context, const sercat_node *descr)
{
    return parse(context, descr, 0);
}

/* ---- Byte order ---- */

static bool is_big_endian(const sercat_element *element)
{
    return element->is_big_endian;
}

bool dtype_is_swapped(const sercat_element *element)
{
    return element->form != SERCAT_FORM_SEQUENCE && sercat_element_any(element, is_big_endian);
}

void sercat_swap_items(const sercat_element *element, void *items, size_t nitems)
{
    if (!dtype_is_swapped(element))
        return;
    if (element->form == SERCAT_FORM_RECORD) {
        for (char *item = items; nitems > 0; nitems--, item += element->nbytes) {
            for (size_t i = 0; i < element->nfields; i++)
                sercat_swap_items(element->fields[i].element, item + element->fields[i].offset, 1);
        }
    } else if (element->form == SERCAT_FORM_ARRAY) {
        sercat_swap_items(element->item, items, nitems * element->nfields);
    } else if (element->charset == SERCAT_UTF32) {
        element_swap_bytes(sercat_element_of(SERCAT_TYPE_UINT32), items,
                           nitems * element->nbytes / sizeof(uint32_t));
    } else if (element->type != SERCAT_TYPE_NONE && element->type != SERCAT_TYPE_BYTES) {
        element_swap_bytes(sercat_element_of(element->type), items, nitems);
    }
}

/* ---- Spelling ---- */

static void add_text(sercat_builder *builder, const char *text)
{
    sercat_add_string(builder, text, strlen(text));
}

static const char *spell_simple(sercat_context *context, const sercat_element *element)
{
    char order = element->is_big_endian ? '>' : '<';

    if (element->form == SERCAT_FORM_DATE || element->form == SERCAT_FORM_DURATION) {
        char kind = element->form == SERCAT_FORM_DATE ? 'M' : 'm';

        return element->tag && *element->tag
                   ? context_printf(context, "%c%c8[%s]", order, kind, element->tag)
                   : context_printf(context, "%c%c8", order, kind);
    }
    if (element->form == SERCAT_FORM_TEXT && element->charset == SERCAT_UTF32)
        return context_printf(context, "%cU%zu", order, element->nbytes / sizeof(uint32_t));
    if (element->form != SERCAT_FORM_NUMBER || !kind_of(element->type))
        return context_printf(context, "|%c%zu", element->form == SERCAT_FORM_TEXT ? 'S' : 'V',
                              element->nbytes);
    return context_printf(context, "%c%c%zu", element->nbytes > 1 ? order : '|',
                          kind_of(element->type), element->nbytes);
}

static void add_field(sercat_builder *builder, const char *name, const sercat_element *element)
{
    const sercat_element *item = element;

    while (item->form == SERCAT_FORM_ARRAY)
        item = item->item;
    sercat_begin_list(builder);
    if (element->title) {
        sercat_begin_list(builder);
        add_text(builder, element->title);
    }
    add_text(builder, name);
    if (element->title)
        sercat_end(builder);
    sercat_add_dtype(builder, item);
    if (item != element) {
        sercat_begin_list(builder);
        for (; element != item; element = element->item)
            sercat_add_unsigned(builder, element->nfields);
        sercat_end(builder);
    }
    sercat_end(builder);
}

static void add_gap(sercat_builder *builder, size_t start, size_t end)
{
    if (end > start)
        add_field(builder, "",
                  &(sercat_element){SERCAT_TYPE_BYTES, .form = SERCAT_FORM_OPAQUE,
                                    .nbytes = end - start});
}

void sercat_add_dtype(sercat_builder *builder, const sercat_element *element)
{
    size_t end = 0;

    if (element->form != SERCAT_FORM_RECORD) {
        add_text(builder, spell_simple(builder_context(builder), element));
        return;
    }
    sercat_begin_list(builder);
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];

        add_gap(builder, end, field->offset);
        add_field(builder, field->name, field->element);
        end = field->offset + field->element->nbytes;
    }
    add_gap(builder, end, element->nbytes);
    sercat_end(builder);
}
