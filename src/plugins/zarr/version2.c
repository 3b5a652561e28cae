/* An array's metadata in version 2: .zarray. */
#include "zarr_plugin.h"

/* What an array of Python objects holds depends on its first filter. */
static const sercat_element *read_object_type(struct zarr_array *array, const sercat_node *filter)
{
    sercat_context *context = array->node.context;
    const char *name = text_of_member(context, filter, "id");

    array->chain.has_lengths = !text_is(name, "categorize");
    if (text_among(name, "vlen-utf8 categorize"))
        return string_element(SERCAT_UTF8);
    if (text_is(name, "vlen-bytes"))
        return string_element(SERCAT_ASCII);
    if (text_is(name, "vlen-array")) {
        const sercat_element *item =
            metadata_parse_type(context, text_of_member(context, filter, "dtype"));
        const sercat_element sequence = {
            .form = SERCAT_FORM_SEQUENCE, .nbytes = sizeof(sercat_sequence), .item = item};

        if (!item || item->nbytes > 0)
            return item ? keep_copy(context, &sequence, sizeof sequence) : NULL;
    }
    node_report(&array->node, SERCAT_UNSUPPORTED, "cannot read Python objects in the codec '%s'",
                name);
    return NULL;
}

static bool read_type(struct zarr_array *array, const sercat_node *metadata)
{
    sercat_context *context = array->node.context;
    const sercat_node *dtype = sercat_member(context, metadata, "dtype");
    const sercat_node *filters = sercat_member(context, metadata, "filters");
    const char *name = text_of_node(context, dtype);
    const sercat_element *element;

    if (text_is(name, "|O"))
        element = read_object_type(array, sercat_child_at(context, filters, 0));
    else
        element = *name ? metadata_parse_type(context, name) : sercat_parse_dtype(context, dtype);
    if (element)
        metadata_set_type(array, element);
    return element != NULL;
}

static bool add_step(struct zarr_array *array, const sercat_node *codec)
{
    return step_add(array, &array->chain, text_of_member(array->node.context, codec, "id"), codec);
}

static bool add_filter(const sercat_child *filter, void *state)
{
    struct zarr_array *array = state;

    return (filter->index == 0 && array->chain.has_lengths) || add_step(array, filter->node);
}

bool version2_read_array(struct zarr_array *array, const sercat_node *metadata)
{
    sercat_context *context = array->node.context;
    const sercat_node *compressor = sercat_member(context, metadata, "compressor");
    const char *order = text_of_member(context, metadata, "order");
    const char *separator = text_of_member(context, metadata, "dimension_separator");

    if (!metadata_read_shapes(array, sercat_member(context, metadata, "shape"),
                              sercat_member(context, metadata, "chunks")))
        return false;
    if (!text_among(order, "C F"))
        return node_report(&array->node, SERCAT_INVALID, "order must be \"C\" or \"F\"");
    for (size_t i = 0; *order == 'F' && i < array->storage.rank; i++)
        array->chain.axes[i] = array->storage.rank - 1 - i;
    array->may_be_nested = !*separator;
    array->details.fill_value = sercat_member(context, metadata, "fill_value");
    return metadata_read_separator(array, separator, '.') && read_type(array, metadata) &&
           sercat_each(sercat_member(context, metadata, "filters"), add_filter, array) &&
           (is_absent(compressor) || add_step(array, compressor)) &&
           metadata_finish(array, array->details.fill_value);
}
