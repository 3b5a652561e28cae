#include "encodings/mtx/mtx.h"

#include "encodings/encodings.h"
#include "io/input.h"
#include "tensor/tensor.h"
#include "tensor/values.h"
#include "tree/collection.h"

static void *interleave(sercat_context *context, const struct entry_table *table)
{
    uint64_t *parts = sercat_allocate_array(context, table->nrows, 2 * sizeof *parts);

    for (uint64_t row = 0; parts && row < table->nrows; row++) {
        parts[2 * row] = table->columns[table->nkeys][row];
        parts[2 * row + 1] = table->columns[table->nkeys + 1][row];
    }
    return parts;
}

static void *make_ones(sercat_context *context, uint64_t nitems)
{
    int64_t *ones = sercat_allocate_array(context, nitems, sizeof *ones);

    for (uint64_t i = 0; ones && i < nitems; i++)
        ones[i] = 1;
    return ones;
}

static bool has_duplicates(const struct entry_table *table)
{
    for (uint64_t row = 1; row < table->nrows; row++) {
        if (entry_table_repeats(table, row))
            return true;
    }
    return false;
}

/* Sets the element, and returns the values. A pattern whose entries are added up has counts. */
static void *take_values(sercat_context *context, enum mtx_field field,
                         const struct entry_table *table, struct tensor *tensor)
{
    static const enum sercat_type types[] = {
        [MTX_REAL] = SERCAT_TYPE_FLOAT64,       [MTX_INTEGER] = SERCAT_TYPE_INT64,
        [MTX_COMPLEX] = SERCAT_TYPE_COMPLEX128, [MTX_PATTERN] = SERCAT_TYPE_BOOL,
        [MTX_UNSIGNED] = SERCAT_TYPE_UINT64,
    };
    static bool present = true;
    bool has_counts = field == MTX_PATTERN && context->settings.duplicates == DUPLICATES_SUM &&
                      has_duplicates(table);

    tensor->element = sercat_element_of(has_counts ? SERCAT_TYPE_INT64 : types[field]);
    tensor->descriptor.value_type = values_type_name(context, tensor->element);
    tensor->descriptor.is_iso = field == MTX_PATTERN && !has_counts;
    if (field == MTX_PATTERN)
        return has_counts ? make_ones(context, table->nrows) : &present;
    return field == MTX_COMPLEX ? interleave(context, table) : table->columns[table->nkeys];
}

/* A checked tensor: dense for a general array, and otherwise a list of coordinates. */
static sercat_node *read_tensor(sercat_context *context, const sercat_input *input)
{
    struct text text = input->content;
    struct collection attributes = {.context = context};
    struct tensor tensor = {.children = node_empty_record};
    struct mtx_header header;

    if (!mtx_read_header(context, &text, &header))
        return NULL;
    tensor.descriptor.rank = header.is_vector ? 1 : 2;
    tensor.descriptor.shape = header.shape;
    tensor.descriptor.symmetry = header.symmetry;
    tensor.descriptor.nstored = header.nentries;
    tensor.descriptor.format = format_dense(tensor.descriptor.rank, SERCAT_COLUMN_MAJOR);
    tensor.is_full_triangle = header.is_array && header.symmetry != SYMMETRY_NONE;

    const struct entry_table *table = mtx_read_body(context, input, &header, text);
    void *values = table ? take_values(context, header.field, table, &tensor) : NULL;
    tensor.values = values;
    if (!values || (table->nkeys > 0 && !tensor_take_entries(context, &tensor, table, values,
                                                             context->settings.duplicates, NULL)))
        return NULL;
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
