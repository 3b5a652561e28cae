/* The functions of plugin ABI 1 whose elements differ from today's. */
#include "tree/builder.h"
#include "tree/convert.h"

/* Here the name stands for the symbol that plugins of ABI 1 call. */
#undef sercat_add_array
SERCAT_API void sercat_add_array(sercat_builder *builder, const sercat_element *element,
                                 const void *data, size_t rank, const uint64_t *shape,
                                 enum sercat_order order);

/* A full copy of an element that ends after its fields. */
static const sercat_element *complete(sercat_context *context, const sercat_element *old)
{
    if (element_traits[old->type].type_class != 0 &&
        old->nbytes == sercat_element_of(old->type)->nbytes)
        return sercat_element_of(old->type);

    sercat_element *element = sercat_allocate(context, sizeof *element);
    sercat_field *fields = sercat_allocate(context, old->nfields * sizeof *fields);
    for (size_t i = 0; i < old->nfields; i++) {
        fields[i] = old->fields[i];
        if (i > 0 && fields[i].element == old->fields[i - 1].element)
            fields[i].element = fields[i - 1].element;
        else
            fields[i].element = complete(context, fields[i].element);
    }
    *element = (sercat_element){
        .type = old->type, .nbytes = old->nbytes, .nfields = old->nfields, .fields = fields};
    return element;
}

void sercat_add_array(sercat_builder *builder, const sercat_element *element, const void *data,
                      size_t rank, const uint64_t *shape, enum sercat_order order)
{
    sercat_add_array_2(builder, complete(builder_context(builder), element), data, rank, shape,
                       order);
}

const sercat_array *sercat_get_array(sercat_context *context, const sercat_node *node)
{
    const sercat_array *array = sercat_get_stored_array(context, node);

    return array ? convert_widen(context, array) : NULL;
}
