/* The element that a container declares for a value. */
#include "container/container.h"

bool sercat_has_forms(const sercat_element *element, unsigned forms)
{
    if (forms & 1U << element->form)
        return true;
    if (element->item)
        return sercat_has_forms(element->item, forms);
    for (size_t i = 0; i < element->nfields; i++) {
        if (sercat_has_forms(element->fields[i].element, forms))
            return true;
    }
    return false;
}

bool sercat_can_pack(const sercat_element *element)
{
    return !sercat_has_forms(element,
                             SERCAT_POINTER_FORMS | SERCAT_FORMS(TEXT) | SERCAT_FORMS(DATE));
}

static bool same_text(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "") == 0;
}

const sercat_enumerator *element_find_label(const sercat_element *element, const char *name,
                                            size_t guess)
{
    for (size_t i = 0; i < element->nlabels; i++) {
        const sercat_enumerator *label = &element->labels[(guess + i) % element->nlabels];
        if (strcmp(label->name, name) == 0)
            return label;
    }
    return NULL;
}

bool element_has_label(const sercat_element *element, const sercat_enumerator *label, size_t guess)
{
    const sercat_enumerator *own = element_find_label(element, label->name, guess);

    return own && own->value == label->value;
}

bool elements_agree(const sercat_element *left, const sercat_element *right)
{
    bool is_text = left->form == SERCAT_FORM_TEXT;
    bool has_unit = left->form == SERCAT_FORM_DATE || left->form == SERCAT_FORM_DURATION;

    if (left->form != right->form || left->nfields != right->nfields ||
        left->nlabels != right->nlabels ||
        (is_text && (left->charset != right->charset || left->padding != right->padding)) ||
        (has_unit && !same_text(left->tag, right->tag)))
        return false;
    for (size_t i = 0; i < left->nlabels; i++) {
        if (!element_has_label(right, &left->labels[i], i))
            return false;
    }
    if (left->item)
        return elements_agree(left->item, right->item);
    for (size_t i = 0; i < left->nfields; i++) {
        if (!elements_agree(left->fields[i].element, right->fields[i].element))
            return false;
    }
    return true;
}

/* A packed array's element with the forms and names that a container needs. NULL on failure. */
static const sercat_element *with_forms(sercat_context *context, const sercat_element *packed)
{
    if (packed->nfields > 0 && element_is_array(packed)) {
        const sercat_element *item = with_forms(context, packed->fields[0].element);
        sercat_element *array = item ? sercat_element_repeat(context, item, packed->nfields) : NULL;
        if (array)
            array->title = packed->title;
        return array;
    }
    sercat_element *element = sercat_allocate(context, sizeof *element);

    *element = *packed;
    element->is_big_endian = false;
    if (packed->type == SERCAT_TYPE_BYTES)
        *element = (sercat_element){SERCAT_TYPE_BYTES, packed->nbytes, .form = SERCAT_FORM_OPAQUE,
                                    .tag = packed->tag, .title = packed->title};
    if (packed->type != SERCAT_TYPE_RECORD && packed->type != SERCAT_TYPE_TUPLE)
        return element;

    sercat_field *fields = sercat_allocate(context, packed->nfields * sizeof *fields);
    for (size_t i = 0; i < packed->nfields; i++) {
        const sercat_field *field = &packed->fields[i];
        fields[i] =
            (sercat_field){field->name ? field->name : context_printf(context, "value%zu", i),
                           field->offset, with_forms(context, field->element)};
        if (!fields[i].element)
            return NULL;
    }
    *element =
        (sercat_element){SERCAT_TYPE_RECORD,         packed->nbytes,        packed->nfields, fields,
                         .form = SERCAT_FORM_RECORD, .title = packed->title};
    return element;
}

/* Whether a node is strings without NUL, in that shape. Notes their character set. */
static bool are_strings(const sercat_node *node, size_t rank, const uint64_t *shape,
                        sercat_element *element)
{
    if (rank == 0 && node_kind(node) == SERCAT_STRING) {
        if (!text_is_utf8(node_text(node)))
            element->charset = SERCAT_ASCII;
        return !memchr(node_text(node).bytes, '\0', node_length(node));
    }
    if (rank == 0 || node_kind(node) != SERCAT_LIST || node_count(node) != *shape)
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!are_strings(cursor.item, rank - 1, shape + 1, element))
            return false;
    }
    return true;
}

const sercat_storage *sercat_storage_for(sercat_context *context, const sercat_node *node)
{
    const sercat_storage *own = sercat_storage_of(node);
    sercat_element strings = {.form = SERCAT_FORM_STRING,
                              .nbytes = sizeof(char *),
                              .charset = SERCAT_UTF8,
                              .padding = SERCAT_NUL_ENDED};
    const sercat_element *element;
    struct pack_plan plan;

    if (own && own->element)
        return own;
    if (pack_plan(node, &plan)) {
        element = with_forms(context, plan.element);
    } else if (node_kind(node) == SERCAT_BYTES && node_length(node) > 0) {
        plan.rank = 0;
        element = with_forms(
            context, &(sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = node_length(node)});
    } else {
        plan.rank = 0;
        if (!pack_measure(node, PACK_MAX_RANK, plan.shape, &plan.rank) ||
            !are_strings(node, plan.rank, plan.shape, &strings))
            return NULL;
        element = memcpy(sercat_allocate(context, sizeof strings), &strings, sizeof strings);
    }
    if (!element)
        return NULL;
    sercat_storage *storage = sercat_allocate(context, sizeof *storage);
    size_t shape_nbytes = plan.rank * sizeof *plan.shape;
    *storage = own ? *own : (sercat_storage){0};
    storage->element = element;
    storage->rank = plan.rank;
    storage->shape = memcpy(sercat_allocate(context, shape_nbytes), plan.shape, shape_nbytes);
    return storage;
}
