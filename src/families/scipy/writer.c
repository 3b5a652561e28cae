/* A tensor as the NPZ file that scipy.sparse.save_npz would write. */
#include "families/scipy/scipy.h"

#include "container/container.h"
#include "tensor/tensor.h"
#include "tensor/values.h"
#include "tree/collection.h"
#include "tree/convert.h"

static bool check_tensor(sercat_context *context, const struct tensor *tensor)
{
    const uint8_t *fill = tensor->fill;

    if (tensor->descriptor.rank != 2 || tensor->descriptor.shape[0] > INT64_MAX ||
        tensor->descriptor.shape[1] > INT64_MAX)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, ".binsparse.shape",
                             "SciPy needs a matrix, whose extents fit an int64");
    if (!element_is_number(tensor->element))
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, ".arrays.values",
                             "SciPy holds numbers, not values of the type %s",
                             tensor->descriptor.value_type);
    for (size_t i = 0; fill && !tensor_is_dense(tensor) && i < tensor->element->nbytes; i++) {
        if (fill[i] != 0)
            return sercat_report(context, SERCAT_LOSS, NULL, ".arrays.fill_value",
                                 "SciPy cannot hold a fill other than zero");
    }
    return true;
}

/* CSR and CSC stay. Other sparse formats may have far more rows than entries, and become COO. */
static const char *choose_layout(const struct tensor *tensor, struct tensor_format *format)
{
    const struct tensor_format *own = &tensor->descriptor.format;

    if (own->levels[0].is_sparse) {
        format_named(text_of("COOR"), format);
        return "coo";
    }
    format_named(text_of(format_is_transposed(own) ? "CSC" : "CSR"), format);
    return format_is_transposed(own) ? "csc" : "csr";
}

static bool add_indices(struct collection *members, const char *name, struct index_array indices,
                        enum sercat_type type)
{
    sercat_context *context = members->context;
    sercat_node vector =
        array_vector(context, sercat_element_of(indices.type), indices.data, indices.nitems);
    sercat_node converted;

    if (!convert_items(context, &vector, 0, indices.nitems, type, NULL, &converted))
        return false;
    collection_add(members, name_of(name), converted);
    return true;
}

/* SciPy has no iso values, and no floats of less than 32 bits. */
static bool add_data(struct collection *members, const struct tensor *tensor)
{
    const sercat_element *element = tensor->element;
    uint64_t nvalues = tensor->descriptor.nstored;
    size_t stride = tensor->descriptor.is_iso ? 0 : element->nbytes;
    const sercat_array values = {element, tensor->values, 1, &nvalues, .strides = &stride};
    const void *data = array_contiguous_data(members->context, &values, SERCAT_ROW_MAJOR);

    if (!data && nvalues > 0)
        return false;
    sercat_node vector = array_vector(members->context, element, data, nvalues);
    if (element_is_small_float(element->type) &&
        !convert_items(members->context, node_keep(members->context, &vector), 0, nvalues,
                       SERCAT_TYPE_FLOAT32, NULL, &vector))
        return false;
    collection_add(members, name_of("data"), vector);
    return true;
}

static bool add_arrays(struct collection *members, const struct tensor *tensor, const char *layout)
{
    const struct descriptor *descriptor = &tensor->descriptor;
    bool is_small =
        (descriptor->shape[0] | descriptor->shape[1] | descriptor->nstored) <= INT32_MAX;
    enum sercat_type type = is_small ? SERCAT_TYPE_INT32 : SERCAT_TYPE_INT64;
    bool is_coo = tensor->pointers[1].type == SERCAT_TYPE_NONE;

    collection_add_string(members, "format", layout);
    collection_add(
        members, name_of("shape"),
        array_vector(members->context, sercat_element_of(SERCAT_TYPE_INT64), descriptor->shape, 2));
    return add_indices(members, is_coo ? "row" : "indptr",
                       is_coo ? tensor->indices[0] : tensor->pointers[1], type) &&
           add_indices(members, is_coo ? "col" : "indices", tensor->indices[1], type) &&
           add_data(members, tensor);
}

static bool write_matrix(sercat_context *context, const sercat_node *node, sercat_output *output)
{
    struct tensor *tensor = tensor_from_node(context, node);
    struct collection members = {.context = context};
    struct tensor_format format;

    if (!check_tensor(context, tensor) || !tensor_drop_members(context, tensor, NULL))
        return false;
    const char *layout = choose_layout(tensor, &format);
    tensor->fill = NULL;
    tensor = tensor_in_format(context, tensor, &format, false, NULL);
    if (!tensor || !add_arrays(&members, tensor, layout))
        return false;
    sercat_node group = collection_record(&members);
    for (sercat_node *member = NULL; node_next_part(&group, &member);)
        node_mark(member, NODE_DATASET);
    node_mark(&group, NODE_GROUP);
    return container_lower(context, &group, NULL) &&
           sercat_write_as(context, "npz", "the matrix", &group, output);
}

const void *scipy_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a sparse matrix for scipy.sparse.load_npz; only written",
        .extensions = "",
        .model = SERCAT_MODEL_TENSOR,
        .write = write_matrix,
    };

    return &encoding;
}
