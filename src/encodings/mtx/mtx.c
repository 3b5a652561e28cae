#include "encodings/mtx/mtx.h"

#include "io/input.h"
#include "tensor/tensor.h"
#include "tensor/values.h"
#include "tree/collection.h"

static const void *interleave(sercat_context *context, const struct entry_table *table)
{
    uint64_t *parts = sercat_allocate_array(context, table->nrows, 2 * sizeof *parts);

    for (uint64_t row = 0; parts && row < table->nrows; row++) {
        parts[2 * row] = table->columns[table->nkeys][row];
        parts[2 * row + 1] = table->columns[table->nkeys + 1][row];
    }
    return parts;
}

static bool set_values(sercat_context *context, enum mtx_field field,
                       const struct entry_table *table, struct tensor *tensor)
{
    static const enum sercat_type types[] = {
        [MTX_REAL] = SERCAT_TYPE_FLOAT64,       [MTX_INTEGER] = SERCAT_TYPE_INT64,
        [MTX_COMPLEX] = SERCAT_TYPE_COMPLEX128, [MTX_PATTERN] = SERCAT_TYPE_BOOL,
        [MTX_UNSIGNED] = SERCAT_TYPE_UINT64,
    };
    static const uint8_t present = 1;

    tensor->element = sercat_element_of(types[field]);
    tensor->descriptor.value_type = values_type_name(context, tensor->element);
    tensor->descriptor.is_iso = field == MTX_PATTERN;
    if (field == MTX_PATTERN)
        tensor->values = &present;
    else if (field == MTX_COMPLEX)
        tensor->values = interleave(context, table);
    else
        tensor->values = table->columns[table->nkeys];
    return tensor->values != NULL;
}

static void set_structure(const struct mtx_header *header, const struct entry_table *table,
                          struct tensor *tensor)
{
    format_named(text_of(table->nkeys > 0 ? "COOR" : "DMATC"), &tensor->descriptor.format);
    tensor->descriptor.rank = 2;
    tensor->descriptor.shape = header->shape;
    tensor->descriptor.nstored = table->nrows;
    tensor->descriptor.symmetry = header->symmetry;
    for (size_t axis = 0; axis < table->nkeys; axis++) {
        bool is_signed = header->shape[axis] <= INT64_MAX;
        tensor->indices[axis] = (struct index_array){
            is_signed ? SERCAT_TYPE_INT64 : SERCAT_TYPE_UINT64, table->columns[axis], table->nrows};
    }
}

/* A checked tensor: DMATC for a general array, and otherwise COOR. */
static sercat_node *read_tensor(sercat_context *context, const sercat_input *input)
{
    struct text text = input->content;
    struct collection attributes = {.context = context};
    struct tensor tensor = {.children = node_container(SERCAT_RECORD, NULL, 0)};
    struct mtx_header header;

    if (!mtx_read_header(context, &text, &header))
        return NULL;
    const struct entry_table *table = mtx_read_body(context, input, &header, text);
    if (!table || !set_values(context, header.field, table, &tensor))
        return NULL;
    set_structure(&header, table, &tensor);
    if (header.comment.bytes)
        collection_add(&attributes, name_of("comment"), node_string(header.comment));
    tensor.attributes = collection_record(&attributes);

    sercat_node node = tensor_to_node(context, &tensor);
    return node_keep(context, &node);
}

static int bid(const sercat_input *input)
{
    return input->content.bytes && mtx_has_banner(input->content) ? SERCAT_BID_CERTAIN
                                                                  : SERCAT_BID_NO;
}

const void *mtx_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Matrix Market",
        .extensions = ".mtx",
        .model = SERCAT_MODEL_TENSOR,
        .flags = SERCAT_TEXT,
        .bid = bid,
        .read = read_tensor,
        .write = mtx_write,
    };

    return &encoding;
}
