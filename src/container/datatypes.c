/* Between datatypes and the elements of packed arrays. */
#include "container/container.h"

bool datatype_has_form(const sercat_datatype *datatype, enum sercat_form form)
{
    for (size_t i = 0; datatype->form == SERCAT_FORM_RECORD && i < datatype->count; i++) {
        if (datatype_has_form(datatype->parts[i].datatype, form))
            return true;
    }
    return datatype->form == form || (datatype->item && datatype_has_form(datatype->item, form));
}

static bool has_pointers(const sercat_datatype *datatype)
{
    return datatype_has_form(datatype, SERCAT_FORM_STRING) ||
           datatype_has_form(datatype, SERCAT_FORM_REFERENCE) ||
           datatype_has_form(datatype, SERCAT_FORM_SEQUENCE);
}

static const sercat_element *make_element(sercat_context *context, const sercat_datatype *datatype)
{
    bool is_record = datatype->form == SERCAT_FORM_RECORD;

    if (datatype->form <= SERCAT_FORM_DURATION && datatype->type != SERCAT_TYPE_BYTES)
        return sercat_element_of(datatype->type);
    sercat_element *element = sercat_allocate(context, sizeof *element);
    *element = (sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = datatype->nbytes};
    if (!is_record && datatype->form != SERCAT_FORM_ARRAY)
        return element;

    sercat_field *fields = sercat_allocate_array(context, datatype->count, sizeof *fields);
    const sercat_element *item = is_record ? NULL : make_element(context, datatype->item);
    for (size_t i = 0; fields && i < datatype->count; i++) {
        const sercat_part *part = is_record ? &datatype->parts[i] : NULL;
        fields[i] =
            part ? (sercat_field){part->name, part->offset, make_element(context, part->datatype)}
                 : (sercat_field){NULL, i * datatype->item->nbytes, item};
        if (!fields[i].element)
            return NULL;
    }
    element->type = is_record ? SERCAT_TYPE_RECORD : SERCAT_TYPE_TUPLE;
    element->nfields = datatype->count;
    element->fields = fields;
    return fields ? element : NULL;
}

const sercat_element *datatype_raw_element(sercat_context *context, const sercat_datatype *datatype)
{
    if (has_pointers(datatype) || datatype_has_form(datatype, SERCAT_FORM_DATE))
        return NULL;
    return make_element(context, datatype);
}

const sercat_element *sercat_element_for(sercat_context *context, const sercat_datatype *datatype)
{
    return datatype_has_form(datatype, SERCAT_FORM_TEXT) ? NULL
                                                         : datatype_raw_element(context, datatype);
}

static const sercat_datatype *datatype_of(sercat_context *context, const sercat_element *element)
{
    sercat_datatype *datatype = sercat_allocate(context, sizeof *datatype);

    datatype->nbytes = element->nbytes;
    if (element->type != SERCAT_TYPE_RECORD && element->type != SERCAT_TYPE_TUPLE) {
        datatype->type = element->type;
        datatype->form =
            element->type == SERCAT_TYPE_BYTES ? SERCAT_FORM_OPAQUE : SERCAT_FORM_NUMBER;
        return datatype;
    }
    datatype->count = element->nfields;
    if (element_is_array(element)) {
        datatype->form = SERCAT_FORM_ARRAY;
        datatype->item = datatype_of(context, element->fields[0].element);
        return datatype;
    }
    sercat_part *parts = sercat_allocate(context, element->nfields * sizeof *parts);
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];
        parts[i] = (sercat_part){field->name ? field->name : context_printf(context, "value%zu", i),
                                 field->offset, datatype_of(context, field->element)};
    }
    datatype->form = SERCAT_FORM_RECORD;
    datatype->parts = parts;
    return datatype;
}

/* Whether a node is strings without NUL, in that shape. Notes their character set. */
static bool are_strings(const sercat_node *node, size_t rank, const uint64_t *shape,
                        sercat_datatype *datatype)
{
    if (rank == 0 && node_kind(node) == SERCAT_STRING) {
        if (!text_is_utf8(node_text(node)))
            datatype->charset = SERCAT_ASCII;
        return !memchr(node_text(node).bytes, '\0', node_length(node));
    }
    if (rank == 0 || node_kind(node) != SERCAT_LIST || node_count(node) != *shape)
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!are_strings(cursor.item, rank - 1, shape + 1, datatype))
            return false;
    }
    return true;
}

const sercat_storage *sercat_storage_for(sercat_context *context, const sercat_node *node)
{
    const sercat_storage *own = sercat_storage_of(node);
    sercat_datatype strings = {SERCAT_FORM_STRING, .nbytes = sizeof(char *), .charset = SERCAT_UTF8,
                               .padding = SERCAT_NUL_ENDED};
    const sercat_datatype *datatype;
    struct pack_plan plan;

    if (own && own->datatype)
        return own;
    if (pack_plan(node, &plan)) {
        bool is_own = node_has(node, NODE_PACKED) && node_type(node) != SERCAT_TYPE_NONE;
        datatype = datatype_of(context,
                               is_own ? array_header(node)->element : sercat_element_of(plan.type));
    } else if (node_kind(node) == SERCAT_BYTES && node_length(node) > 0) {
        plan.rank = 0;
        datatype = datatype_of(
            context, &(sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = node_length(node)});
    } else {
        plan.rank = 0;
        if (!pack_measure(node, PACK_MAX_RANK, plan.shape, &plan.rank) ||
            !are_strings(node, plan.rank, plan.shape, &strings))
            return NULL;
        datatype = memcpy(sercat_allocate(context, sizeof strings), &strings, sizeof strings);
    }
    sercat_storage *storage = sercat_allocate(context, sizeof *storage);
    size_t shape_nbytes = plan.rank * sizeof *plan.shape;
    *storage = own ? *own : (sercat_storage){0};
    storage->datatype = datatype;
    storage->rank = plan.rank;
    storage->shape = memcpy(sercat_allocate(context, shape_nbytes), plan.shape, shape_nbytes);
    return storage;
}
