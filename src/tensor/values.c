#include "tensor/values.h"

#include "tree/cast.h"
#include "tree/collection.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

const char *values_type_name(sercat_context *context, const sercat_element *element)
{
    switch (element->type) {
    case SERCAT_TYPE_BOOL:
        return "bint8";
    case SERCAT_TYPE_BYTES:
        return context_printf(context, "bytes[%zu]", element->nbytes);
    case SERCAT_TYPE_TUPLE:
        return element_is_array(element)
                   ? context_printf(context, "array[%s,%zu]",
                                    values_type_name(context, element->fields[0].element),
                                    element->nfields)
                   : "tuple";
    default:
        return element_type_name(element_usual_type(element->type));
    }
}

bool values_can_hold(const sercat_element *element)
{
    if (element_is_array(element))
        return values_can_hold(element->fields[0].element);
    if (element->type == SERCAT_TYPE_LONGDOUBLE || element->type == SERCAT_TYPE_TUPLE ||
        element->type == SERCAT_TYPE_NONE || element->nbytes == 0)
        return false;
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];
        if (!field->name || !*field->name || !values_can_hold(field->element))
            return false;
    }
    return element->type != SERCAT_TYPE_RECORD || element->nfields > 0;
}

/* The element in which Binsparse holds one without fields. It has no float below 32 bits. */
static const sercat_element *usual_element(const sercat_element *element)
{
    enum sercat_type usual = element_is_small_float(element->type)
                                 ? SERCAT_TYPE_FLOAT32
                                 : element_traits[element->type].same_as;

    return usual ? sercat_element_of(usual) : element;
}

/* Adds a custom type for each record in an element, and returns the name of the element's type. */
static const char *declare(struct collection *types, const sercat_element *element)
{
    sercat_context *context = types->context;
    struct collection fields = {.context = context};

    if (element->type == SERCAT_TYPE_TUPLE)
        return context_printf(context, "array[%s,%zu]", declare(types, element->fields[0].element),
                              element->nfields);
    if (element->type != SERCAT_TYPE_RECORD)
        return values_type_name(context, usual_element(element));
    for (size_t i = 0; i < element->nfields; i++) {
        const char *type = declare(types, element->fields[i].element);
        struct collection pair = {.context = context};
        collection_add(&pair, NAME_NONE, node_string(text_of(element->fields[i].name)));
        collection_add(&pair, NAME_NONE, node_string(text_of(type)));
        collection_add(&fields, NAME_NONE, collection_list(&pair));
    }
    const char *name = context_printf(context, "record%zu", types->nnodes + 1);
    collection_add(types, name_of(name), collection_list(&fields));
    return name;
}

/* The element under C's rules. Raises *outer, the alignment of what holds it, to its own. */
static const sercat_element *align(sercat_context *context, const sercat_element *element,
                                   size_t *outer)
{
    if (element->nfields == 0) {
        element = usual_element(element);
        *outer = MAX(*outer, element->type == SERCAT_TYPE_BYTES ? 1 : values_item(element)->nbytes);
        return element;
    }
    sercat_element *record = sercat_allocate(context, sizeof *record);
    sercat_field *fields = sercat_allocate(context, element->nfields * sizeof *fields);
    size_t end = 0;
    size_t widest = 1;
    for (size_t i = 0; i < element->nfields; i++) {
        size_t alignment = 1;
        const sercat_element *part = align(context, element->fields[i].element, &alignment);
        fields[i] = (sercat_field){element->fields[i].name, roundup(end, alignment), part};
        end = fields[i].offset + part->nbytes;
        widest = MAX(widest, alignment);
    }
    *record =
        (sercat_element){element->type, roundup(end, widest), element->nfields, .fields = fields};
    *outer = MAX(*outer, widest);
    return record;
}

const sercat_element *values_declare(sercat_context *context, const sercat_element *element,
                                     struct descriptor *descriptor)
{
    struct collection types = {.context = context};

    descriptor->value_type = declare(&types, element);
    sercat_node record = collection_record(&types);
    descriptor->custom_types = types.nnodes > 0 ? node_keep(context, &record) : NULL;
    return align(context, element, &(size_t){1});
}

static void repack_value(const uint8_t *source, const sercat_element *from, uint8_t *target,
                         const sercat_element *to)
{
    if (to->type == SERCAT_TYPE_BOOL)
        *target = *source != 0;
    else if (element_is_small_float(from->type) && to->type != from->type)
        element_store(to->type, (sercat_node[]){element_load(from->type, source)}, target);
    else if (from->nfields == 0)
        memcpy(target, source, to->nbytes);
    for (size_t i = 0; i < from->nfields; i++)
        repack_value(source + from->fields[i].offset, from->fields[i].element,
                     target + to->fields[i].offset, to->fields[i].element);
}

bool values_is_unnamed(const sercat_element *record, size_t index)
{
    char name[sizeof "v18446744073709551615"];

    snprintf(name, sizeof name, "v%zu", index + 1);
    return strcmp(record->fields[index].name, name) == 0;
}

static bool are_booleans(const uint8_t *bytes, uint64_t nbytes)
{
    uint8_t bits = 0;

    for (uint64_t i = 0; i < nbytes; i++)
        bits |= bytes[i];
    return bits <= 1;
}

/* As repack_value(), in bulk. Nothing is lost, so no path is needed for a report. */
static const void *widen_floats(sercat_context *context, const void *data, uint64_t nvalues,
                                const sercat_element *from, const sercat_element *to)
{
    const sercat_array *narrow = &array_new_vector(context, from, data, nvalues)->array;
    const sercat_array *wide = cast_array(context, narrow, to->type, CAST_ROUNDED, "");

    return wide ? array_copy_items(context, wide) : NULL;
}

const void *values_repack(sercat_context *context, const void *data, uint64_t nvalues,
                          const sercat_element *from, const sercat_element *to)
{
    if (to->type == SERCAT_TYPE_BOOL ? are_booleans(data, nvalues)
                                     : to->nfields == 0 && to->nbytes == from->nbytes)
        return data;
    if (element_is_small_float(from->type))
        return widen_floats(context, data, nvalues, from, to);
    uint8_t *values = sercat_allocate_array(context, nvalues, to->nbytes);
    for (uint64_t i = 0; values && i < nvalues; i++)
        repack_value((const uint8_t *)data + i * from->nbytes, from, values + i * to->nbytes, to);
    return values;
}

const sercat_element *values_for_container(sercat_context *context, const sercat_element *element,
                                           const sercat_element *stored)
{
    if (element->type == SERCAT_TYPE_BOOL)
        return sercat_element_of(SERCAT_TYPE_UINT8);
    if (element->nfields == 0)
        return element;
    sercat_element *copy = sercat_allocate(context, sizeof *copy);
    sercat_field *fields = sercat_allocate(context, element->nfields * sizeof *fields);
    bool was_stored =
        stored && stored->type == element->type && stored->nfields == element->nfields;
    for (size_t i = 0; i < element->nfields; i++) {
        fields[i] = element->fields[i];
        fields[i].element = values_for_container(context, fields[i].element,
                                                 was_stored ? stored->fields[i].element : NULL);
        if (was_stored && fields[i].name && values_is_unnamed(element, i))
            fields[i].name = stored->fields[i].name;
    }
    *copy = (sercat_element){element->type, element->nbytes, element->nfields, .fields = fields};
    return copy;
}
