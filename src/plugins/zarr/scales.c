/* NetCDF-4's dimension scales become the names of dimensions that xarray looks for. */
#include "zarr_plugin.h"

#include <string.h>

static const sercat_node *attribute_of(sercat_context *context, const sercat_node *dataset,
                                       const char *name)
{
    const sercat_storage *storage = sercat_storage_of(dataset);

    return storage ? sercat_member(context, storage->attributes, name) : NULL;
}

bool is_scale(sercat_context *context, const sercat_node *dataset)
{
    return text_is(text_of_node(context, attribute_of(context, dataset, "CLASS")),
                   "DIMENSION_SCALE");
}

bool is_bare_dimension(sercat_context *context, const sercat_node *dataset)
{
    static const char mark[] = "This is a netCDF dimension but not a netCDF variable";
    const char *name = text_of_node(context, attribute_of(context, dataset, "NAME"));

    return is_scale(context, dataset) && text_begins(name, mark);
}

/* False unless each axis has one scale. */
static bool add_scale_names(sercat_context *context, const sercat_node *ties, size_t rank,
                            sercat_builder *builder)
{
    const sercat_storage *storage = sercat_storage_of(ties);
    const sercat_element *element = storage ? storage->element : NULL;
    size_t nbytes;

    if (!element || element->form != SERCAT_FORM_SEQUENCE ||
        element->item->form != SERCAT_FORM_REFERENCE)
        return false;

    const sercat_sequence *axes = sercat_get_items(context, ties, storage, &nbytes);
    if (!axes || nbytes != rank * sizeof *axes)
        return false;
    for (size_t axis = 0; axis < rank; axis++) {
        const char *scale = axes[axis].nitems == 1 ? *(const char *const *)axes[axis].items : NULL;

        if (!scale)
            return false;
        add_text(builder, strrchr(scale, '/') + 1);
    }
    return true;
}

const sercat_node *name_dimensions(sercat_context *context, const sercat_child *dataset)
{
    const sercat_node *ties = attribute_of(context, dataset->node, "DIMENSION_LIST");
    size_t rank = sercat_storage_of(dataset->node)->rank;

    if (attribute_of(context, dataset->node, DIMENSIONS_ATTRIBUTE))
        return NULL;

    sercat_builder *builder = sercat_builder_new(context);
    sercat_begin_list(builder);
    if (rank == 1 && is_scale(context, dataset->node))
        add_text(builder, dataset->name);
    else if (rank > 0 && !add_scale_names(context, ties, rank, builder))
        return NULL;
    return sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}
