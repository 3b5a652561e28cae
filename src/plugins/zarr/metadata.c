/* What the metadata of an array has in common in both versions. */
#include "zarr_plugin.h"

#include <string.h>

bool is_absent(const sercat_node *node)
{
    return !node || sercat_kind_of(node) == SERCAT_NULL;
}

bool node_report(const struct zarr_node *node, enum sercat_problem problem, const char *format, ...)
{
    int nbytes = problem == SERCAT_UNSUPPORTED ? 0 : (int)strlen(node->path);
    va_list arguments;

    va_start(arguments, format);
    sercat_report(node->context, problem, NULL, NULL, "%.*s%s%s", nbytes ? nbytes - 1 : 0,
                  node->path, nbytes ? ": " : "", text_vformat(node->context, format, arguments));
    va_end(arguments);
    return false;
}

static bool get_number(const sercat_child *child, void *numbers)
{
    return sercat_get_unsigned(child->node, (uint64_t *)numbers + child->index);
}

bool metadata_get_numbers(const sercat_node *list, size_t nitems, uint64_t *numbers)
{
    return list && sercat_kind_of(list) == SERCAT_LIST && sercat_count(list) == nitems &&
           sercat_each(list, get_number, numbers);
}

bool metadata_read_shapes(struct zarr_array *array, const sercat_node *shape,
                          const sercat_node *chunk_shape)
{
    struct chain *chain = &array->chain;
    size_t rank = sercat_count(shape);

    if (rank > MAX_RANK || !metadata_get_numbers(shape, rank, array->shape))
        return node_report(&array->node, SERCAT_INVALID, "shape must be a list of up to %d extents",
                           MAX_RANK);
    if (!metadata_get_numbers(chunk_shape, rank, chain->shape))
        return node_report(&array->node, SERCAT_INVALID,
                           "the chunks need one extent for each axis");
    for (size_t axis = 0; axis < rank; axis++) {
        if (chain->shape[axis] == 0 && array->shape[axis] > 0)
            return node_report(&array->node, SERCAT_INVALID, "the chunks have an extent of 0");
        chain->axes[axis] = axis;
    }
    array->storage.rank = rank;
    array->storage.shape = array->shape;
    return true;
}

bool metadata_read_separator(struct zarr_array *array, const char *given, char otherwise)
{
    array->keys.separator = (char)(*given ? *given : otherwise);
    return (strlen(given) <= 1 && strchr("./", array->keys.separator)) ||
           node_report(&array->node, SERCAT_INVALID, "chunk names cannot be separated by '%s'",
                       given);
}

const sercat_element *metadata_parse_type(sercat_context *context, const char *name)
{
    static const sercat_element big_endian_bfloat16 = {SERCAT_TYPE_BFLOAT16, .nbytes = 2,
                                                       .is_big_endian = true};
    const sercat_element *named = sercat_element_named(name, strlen(name));

    if (named)
        return named;
    if (text_is(name, ">bfloat16"))
        return &big_endian_bfloat16;
    return sercat_parse_dtype(context, node_of_text(context, name));
}

void metadata_set_type(struct zarr_array *array, const sercat_element *element)
{
    array->storage.element = element;
    array->item_nbytes =
        element->form == SERCAT_FORM_STRING ? sizeof(sercat_sequence) : element->nbytes;
}

static bool read_fill(struct zarr_array *array, const sercat_node *value)
{
    sercat_context *context = array->node.context;
    const sercat_element *element = array->storage.element;
    bool has_pointer = element->form == SERCAT_FORM_STRING || element->form == SERCAT_FORM_SEQUENCE;
    uint8_t *fill = sercat_allocate_array(context, 2, array->item_nbytes);

    if (!fill)
        return false;
    if (!fill_parse(context, value, element, fill))
        return node_report(&array->node, SERCAT_UNSUPPORTED,
                           "cannot read fill_value as a value of the array's type");

    uint8_t *stored = memcpy(fill + array->item_nbytes, fill, array->item_nbytes);
    sercat_swap_items(element, stored, 1);
    array->stored_fill = stored;
    array->storage.fill = is_absent(value) || has_pointer ? NULL : fill;
    return true;
}

bool metadata_finish(struct zarr_array *array, const sercat_node *fill_value)
{
    const struct chain *chain = &array->chain;

    while (chain->inner)
        chain = chain->inner;
    array->storage.chunks = chain->shape;
    if (array->item_nbytes == 0)
        return node_report(&array->node, SERCAT_UNSUPPORTED, "cannot read items of no size");
    if (sercat_shape_product(array->storage.rank, chain->shape, array->item_nbytes) >
        (uint64_t)sercat_option(array->node.context, SERCAT_OPTION_MAX_SIZE))
        return node_report(&array->node, SERCAT_LIMIT, "a chunk is larger than --max-size");
    return read_fill(array, fill_value);
}
