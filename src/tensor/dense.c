/* Tensors to and from dense arrays. */
#include "tensor/entries.h"
#include "tensor/values.h"

struct tensor *tensor_over_array(sercat_context *context, const sercat_array *array,
                                 const struct path *path)
{
    if (array->rank > TENSOR_MAX_RANK) {
        path_report(context, SERCAT_LIMIT, NULL, path, "a tensor has at most %d dimensions",
                    TENSOR_MAX_RANK);
        return NULL;
    }
    struct tensor *tensor = sercat_allocate(context, sizeof *tensor);
    enum sercat_order order = array_is_column_major(array) ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    tensor->descriptor = (struct descriptor){
        .format = format_dense(array->rank, order),
        .rank = array->rank,
        .shape = array->shape,
        .nstored = array_nitems(array),
    };
    tensor->attributes = tensor->children = node_container(SERCAT_RECORD, NULL, 0);
    tensor->element = array->element;
    tensor->values = array_contiguous_data(context, array, order);
    return tensor->values ? tensor : NULL;
}

struct tensor *tensor_from_array(sercat_context *context, const sercat_array *array,
                                 const struct path *path)
{
    if (!values_can_hold(array->element)) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                    "Binsparse has no type for long doubles, or for members without names");
        return NULL;
    }
    struct tensor *tensor = tensor_over_array(context, array, path);
    if (!tensor)
        return NULL;
    tensor->element = values_declare(context, array->element, &tensor->descriptor);
    tensor->values = values_repack(context, tensor->values, tensor->descriptor.nstored,
                                   array->element, tensor->element);
    return tensor->values ? tensor : NULL;
}

bool tensor_is_dense(const struct tensor *tensor)
{
    return format_is_dense(&tensor->descriptor.format) &&
           tensor->descriptor.symmetry == SYMMETRY_NONE;
}

const sercat_array *tensor_as_array(sercat_context *context, const struct tensor *tensor)
{
    const struct descriptor *descriptor = &tensor->descriptor;
    sercat_array *array = sercat_allocate(context, sizeof *array);
    size_t *strides = sercat_allocate(context, descriptor->rank * sizeof *strides);
    size_t stride = descriptor->is_iso || descriptor->nstored == 0 ? 0 : tensor->element->nbytes;

    for (size_t k = descriptor->rank; k-- > 0;) {
        size_t axis = descriptor->format.axes[k];
        strides[axis] = stride;
        stride *= (size_t)descriptor->shape[axis];
    }
    *array = (sercat_array){tensor->element, tensor->values, descriptor->rank,
                            .shape = descriptor->shape, strides};
    return array;
}

const void *tensor_background(sercat_context *context, const struct tensor *tensor)
{
    return tensor->fill ? tensor->fill : sercat_allocate(context, tensor->element->nbytes);
}

const void *tensor_fill_as(sercat_context *context, const struct tensor *tensor,
                           const sercat_element *element)
{
    if (!tensor->fill || element == tensor->element)
        return tensor->fill;
    sercat_node fill = element_load(tensor->element->type, tensor->fill);
    void *wider = sercat_allocate(context, element->nbytes);
    element_store(element->type, &fill, wider);
    return wider;
}

const sercat_array *tensor_expand(sercat_context *context, const struct tensor *tensor,
                                  const struct path *path)
{
    const struct descriptor *descriptor = &tensor->descriptor;
    uint64_t nitems = sercat_shape_product(descriptor->rank, descriptor->shape, 1);
    const struct entries entries = entries_unfolded(tensor);

    if (tensor_is_dense(tensor) && (!descriptor->is_iso || descriptor->rank == 0))
        return tensor_as_array(context, tensor);
    if (!context_has_room(context, nitems))
        return NULL;
    const sercat_element *element = entries_element(context, tensor, path);
    char *data = element ? sercat_allocate_array(context, nitems, element->nbytes) : NULL;
    const sercat_array *array = data ? array_new(context, element, data, descriptor->rank,
                                                 descriptor->shape, SERCAT_ROW_MAJOR)
                                     : NULL;
    if (!array)
        return NULL;
    const void *fill = tensor_fill_as(context, tensor, element);
    for (uint64_t i = 0; fill && i < nitems; i++)
        memcpy(data + i * element->nbytes, fill, element->nbytes);
    for (struct entry entry = entry_start(&entries, 0); entry_next(&entry);) {
        size_t offset = 0;
        for (size_t axis = 0; axis < array->rank; axis++)
            offset += entry.coordinates[axis] * array->strides[axis];
        entry_store(&entry, element, data + offset);
    }
    return array;
}
