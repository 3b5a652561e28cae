/* The functions of sercat/plugin.h that read whole rows, which are a simple kind of region. */
#include "tree/builder.h"
#include "tree/private.h"

struct row_source {
    sercat_source source;
    size_t item_nbytes;
};

static bool read_rows(sercat_context *context, void *state, const sercat_region *region,
                      void *items)
{
    const struct row_source *rows = state;

    memset(items, 0, region_nitems(region) * rows->item_nbytes);
    return rows->source.read(context, rows->source.state, region->start[0], region->shape[0],
                             items);
}

void sercat_add_deferred_array(sercat_builder *builder, const sercat_element *element, size_t rank,
                               const uint64_t *shape, const sercat_source *source)
{
    sercat_context *context = builder_context(builder);
    struct row_source *rows = sercat_allocate(context, sizeof *rows);
    uint64_t *chunks = sercat_allocate(context, rank * sizeof *chunks);

    *rows = (struct row_source){*source, element->nbytes};
    for (size_t axis = 0; axis < rank; axis++)
        chunks[axis] = axis == 0 && source->step > 0 ? source->step : shape[axis];
    sercat_add_deferred(builder,
                        sercat_defer_array(context, element, rank, shape,
                                           &(sercat_region_source){read_rows, rows, chunks}));
}

const sercat_array *sercat_array_header(const sercat_node *node)
{
    bool is_typed_list = node && node->kind == SERCAT_LIST && node->type != SERCAT_TYPE_NONE;
    const sercat_array *array = is_typed_list ? array_header(node) : NULL;

    return array && array->rank > 0 ? array : NULL;
}

bool sercat_read_rows(const sercat_node *node, uint64_t first, uint64_t nrows, void *rows)
{
    const sercat_array *array = array_header(node);
    sercat_region region;

    region_of_array(array, &region);
    region.start[0] = first;
    region.shape[0] = nrows;
    return sercat_read_region(array_context(array), array, &region, rows);
}
