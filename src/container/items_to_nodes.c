/* From a container's items in memory to the nodes that show them. */
#include "container/container.h"

#include "tree/builder.h"

/* What is worked out once for an element, and not for each of its items. */
struct recipe {
    const sercat_element *element;
    bool can_pack;
    const struct recipe *inner; /* one for each field, or one for the item */
    name_id name;               /* of a field */
};

static struct recipe prepare(sercat_context *context, const sercat_element *element)
{
    struct recipe recipe = {element, sercat_can_pack(element), NULL, NAME_NONE};
    size_t ninner = element->item ? 1 : element->nfields;

    if (recipe.can_pack)
        return recipe;
    struct recipe *inner = sercat_allocate(context, ninner * sizeof *inner);
    for (size_t i = 0; i < ninner; i++) {
        inner[i] = prepare(context, element->item ? element->item : element->fields[i].element);
        inner[i].name = element->item ? NAME_NONE : name_of(element->fields[i].name);
    }
    recipe.inner = inner;
    return recipe;
}

static bool refuse(sercat_builder *builder, const char *message)
{
    sercat_report(builder_context(builder), SERCAT_INVALID, NULL, builder_path(builder), "%s",
                  message);
    return builder_fail(builder);
}

static bool add_wide_text(sercat_builder *builder, const char *item, size_t nbytes)
{
    struct buffer text = {0};
    size_t nbytes_kept = 0;
    uint32_t character = 0;
    char bytes[4];

    for (size_t i = 0; i + sizeof character <= nbytes; i += sizeof character) {
        memcpy(&character, item + i, sizeof character);
        if (character > 0x10FFFF)
            break;
        buffer_append(&text, bytes, utf8_encode(character, bytes));
        nbytes_kept = character != 0 ? text.nbytes : nbytes_kept;
    }
    bool ok =
        character > 0x10FFFF
            ? refuse(builder, "a string has a character beyond Unicode")
            : builder_add_string(builder, (struct text){buffer_string(&text), nbytes_kept}, NULL);
    buffer_free(&text);
    return ok;
}

static bool add_text(sercat_builder *builder, const sercat_element *element, const char *item)
{
    char padding = element->padding == SERCAT_SPACE_PADDED ? ' ' : '\0';
    struct text text = {item, element->nbytes};

    if (element->charset == SERCAT_UTF32)
        return add_wide_text(builder, item, element->nbytes);
    if (element->padding == SERCAT_NUL_ENDED)
        text.nbytes = strnlen(item, text.nbytes);
    while (text.nbytes > 0 && item[text.nbytes - 1] == padding)
        text.nbytes--;
    return builder_add_string(builder, text, NULL);
}

static bool add_date(sercat_builder *builder, const sercat_element *element, const char *item)
{
    char text[DATE_MAX_NBYTES];
    int64_t count;

    memcpy(&count, item, sizeof count);
    return date_format(count, element->tag, text)
               ? builder_add_string(builder, text_of(text), NULL)
               : refuse(builder, "a date has no known unit, or is beyond any calendar");
}

static bool add_counted_string(sercat_builder *builder, const char *item)
{
    sercat_sequence string;

    memcpy(&string, item, sizeof string);
    return builder_add_string(builder,
                              (struct text){string.items ? string.items : "", string.nitems}, NULL);
}

static bool add_pointer(sercat_builder *builder, enum sercat_form form, const char *item)
{
    const char *text;

    memcpy(&text, item, sizeof text);
    if (form == SERCAT_FORM_STRING)
        return builder_add_string(builder, text_of(text ? text : ""), NULL);
    sercat_node reference = text ? reference_make(builder_context(builder), text) : node_null();
    return builder_add(builder, &reference);
}

static bool add_items(sercat_builder *builder, const struct recipe *recipe, const char *items,
                      size_t rank, const uint64_t *shape);

static bool add_item(sercat_builder *builder, const struct recipe *recipe, const char *item)
{
    const sercat_element *element = recipe->element;
    sercat_sequence sequence;

    switch (element->form) {
    case SERCAT_FORM_TEXT:
        return add_text(builder, element, item);
    case SERCAT_FORM_DATE:
        return add_date(builder, element, item);
    case SERCAT_FORM_STRING:
    case SERCAT_FORM_REFERENCE:
        if (element->nbytes == sizeof sequence)
            return add_counted_string(builder, item);
        return add_pointer(builder, element->form, item);
    case SERCAT_FORM_SEQUENCE:
        memcpy(&sequence, item, sizeof sequence);
        return add_items(builder, recipe->inner, sequence.items, 1, &(uint64_t){sequence.nitems});
    case SERCAT_FORM_ARRAY:
        return add_items(builder, recipe->inner, item, 1, &(uint64_t){element->nfields});
    default:
        sercat_begin_record(builder);
        for (size_t i = 0; i < element->nfields; i++) {
            builder_set_name(builder, recipe->inner[i].name);
            if (!add_items(builder, &recipe->inner[i], item + element->fields[i].offset, 0, NULL))
                return false;
        }
        return sercat_end(builder);
    }
}

static bool add_items(sercat_builder *builder, const struct recipe *recipe, const char *items,
                      size_t rank, const uint64_t *shape)
{
    if (recipe->can_pack) {
        sercat_add_array(builder, recipe->element, items, rank, shape, SERCAT_ROW_MAJOR);
        return !builder_has_failed(builder);
    }
    if (rank == 0)
        return add_item(builder, recipe, items);
    size_t stride = sercat_shape_product(rank - 1, shape + 1, recipe->element->nbytes);
    bool ok = sercat_begin_list(builder);
    for (uint64_t i = 0; ok && i < shape[0]; i++)
        ok = add_items(builder, recipe, items + i * stride, rank - 1, shape + 1);
    return ok && sercat_end(builder);
}

bool items_add_nodes(sercat_builder *builder, const sercat_element *element, const void *items,
                     size_t rank, const uint64_t *shape)
{
    struct recipe recipe = prepare(builder_context(builder), element);

    return add_items(builder, &recipe, items ? items : "", rank, shape);
}

void sercat_add_reference(sercat_builder *builder, const char *target)
{
    sercat_node reference = reference_make(builder_context(builder), target);

    builder_add(builder, &reference);
}
