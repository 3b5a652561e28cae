/*
 * A group of SciPy's arrays as a tensor. SciPy allows entries in any order, and adds up those that
 * repeat, so all but a tidy CSR or CSC matrix go through a sorted list of coordinates.
 */
#include "families/scipy/scipy.h"

#include "tensor/entries.h"
#include "tensor/values.h"
#include "tree/collection.h"

struct matrix {
    sercat_context *context;
    const sercat_node *group;
    struct tensor tensor;
    uint64_t shape[TENSOR_MAX_RANK];
    const sercat_array *data;
    struct entry_table *table; /* the coordinates, and then the number of the value in data */
};

/* The members that make up a matrix. Any other is a child of the tensor. */
static const char *const own_members[] = {
    "data",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "offsets",
    "format",
    "shape",
    "_is_array",
    "encoding-type",
    "encoding-version",
    "h5sparse_format",
    "h5sparse_shape",
};

static const char *layout_of(const sercat_node *group)
{
    static const char *const layouts[] = {"csr", "csc", "coo", "bsr", "dia"};
    static const char *const keys[] = {"format", "encoding-type", "h5sparse_format"};
    struct text name;

    if (!node_member(group, "data") ||
        (!node_member(group, "shape") && !node_member(group, "h5sparse_shape")))
        return NULL;
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        if (!node_get_string(node_member(group, keys[key]), &name))
            continue;
        text_take_suffix(&name, "_matrix");
        for (size_t i = 0; i < COUNT_OF(layouts); i++) {
            if (text_equals(name, layouts[i]))
                return layouts[i];
        }
    }
    /* 10x does not name its layout. */
    return node_member(group, "barcodes") && node_member(group, "indptr") ? "csc" : NULL;
}

static bool refuse(const struct matrix *matrix, const char *member, const char *complaint)
{
    struct path path = path_member(NULL, name_of(member));

    if (!context_first_error(matrix->context))
        path_report(matrix->context, SERCAT_INVALID, NULL, &path,
                    "this is no sound sparse matrix: %s %s", member, complaint);
    return false;
}

/* An array of a given rank, with its items adjacent. */
static const sercat_array *get_array(const struct matrix *matrix, const char *name, size_t rank)
{
    const sercat_node *member = node_member(matrix->group, name);
    const sercat_array *array = member ? find_array(matrix->context, member) : NULL;

    if (!array || array->rank != rank) {
        refuse(matrix, name, context_printf(matrix->context, "must be an array of rank %zu", rank));
        return NULL;
    }
    sercat_array *adjacent = context_copy(matrix->context, array, sizeof *array);
    adjacent->data = array_nitems(array) > 0
                         ? array_contiguous_data(matrix->context, array, SERCAT_ROW_MAJOR)
                         : "";
    return adjacent->data ? adjacent : NULL;
}

static bool get_integers(const struct matrix *matrix, const char *name, size_t rank,
                         struct index_array *integers)
{
    const sercat_array *array = get_array(matrix, name, rank);

    if (!array || !element_is_integer(array->element->type))
        return refuse(matrix, name, "must hold integers");
    *integers = (struct index_array){array->element->type, array->data, array_nitems(array)};
    return true;
}

static bool read_shape(struct matrix *matrix, const char *layout)
{
    const char *name = node_member(matrix->group, "shape") ? "shape" : "h5sparse_shape";
    size_t min_rank = strcmp(layout, "coo") == 0 || strcmp(layout, "csr") == 0 ? 1 : 2;
    size_t max_rank = strcmp(layout, "coo") == 0 ? TENSOR_MAX_RANK : 2;
    struct index_array shape = {0};

    if (!get_integers(matrix, name, 1, &shape) || shape.nitems < min_rank ||
        shape.nitems > max_rank)
        return refuse(matrix, name, "has the wrong number of extents");
    for (size_t axis = 0; axis < shape.nitems; axis++) {
        matrix->shape[axis] = index_at(&shape, axis);
        if (matrix->shape[axis] > INT64_MAX)
            return refuse(matrix, name, "has a negative extent");
    }
    matrix->tensor.descriptor.rank = (size_t)shape.nitems;
    matrix->tensor.descriptor.shape = matrix->shape;
    return true;
}

static bool read_data(struct matrix *matrix, size_t rank)
{
    if (!(matrix->data = get_array(matrix, "data", rank)))
        return false;
    const sercat_element *element = matrix->data->element;
    if (!values_can_hold(element) || !element_is_number(element))
        return refuse(matrix, "data", "must hold numbers of a type that Binsparse has");
    matrix->tensor.element = element;
    matrix->tensor.descriptor.value_type = values_type_name(matrix->context, element);
    return true;
}

/* Makes an empty table with room for every value. */
static bool start_table(struct matrix *matrix)
{
    size_t rank = matrix->tensor.descriptor.rank;

    matrix->table = entry_table_new(matrix->context, array_nitems(matrix->data), rank, rank + 1);
    if (matrix->table)
        matrix->table->nrows = 0;
    return matrix->table != NULL;
}

/* False if the coordinates are outside the shape. */
static bool add_entry(struct matrix *matrix, const uint64_t *coordinates, size_t rank,
                      uint64_t number)
{
    struct entry_table *table = matrix->table;

    for (size_t axis = 0; axis < rank; axis++) {
        if (coordinates[axis] >= matrix->shape[axis])
            return false;
        table->columns[axis][table->nrows] = coordinates[axis];
    }
    table->columns[rank][table->nrows++] = number;
    return true;
}

static bool finish_table(struct matrix *matrix)
{
    struct entry_table *table = matrix->table;
    size_t nbytes = matrix->tensor.element->nbytes;
    char *values = sercat_allocate_array(matrix->context, table->nrows, nbytes);

    if (!values)
        return false;
    entry_table_sort(table, matrix->context->settings.threads);
    for (uint64_t row = 0; row < table->nrows; row++)
        memcpy(values + row * nbytes,
               (const char *)matrix->data->data + table->columns[table->nkeys][row] * nbytes,
               nbytes);
    return tensor_take_entries(matrix->context, &matrix->tensor, table, values, DUPLICATES_SUM,
                               NULL);
}

static bool read_coordinates(struct matrix *matrix)
{
    size_t rank = matrix->tensor.descriptor.rank;
    bool is_joined = rank != 2 || node_member(matrix->group, "coords");
    const char *name = is_joined ? "coords" : "row";
    struct index_array indices[2] = {0};
    uint64_t at[TENSOR_MAX_RANK];

    if (!read_data(matrix, 1) || !get_integers(matrix, name, is_joined ? 2 : 1, &indices[0]) ||
        (!is_joined && !get_integers(matrix, "col", 1, &indices[1])) || !start_table(matrix))
        return false;
    uint64_t nvalues = matrix->data->shape[0];
    if (indices[0].nitems != (is_joined ? rank : 1) * nvalues ||
        (!is_joined && indices[1].nitems != nvalues))
        return refuse(matrix, "data", "and the coordinates differ in length");
    for (uint64_t i = 0; i < nvalues; i++) {
        for (size_t axis = 0; axis < rank; axis++)
            at[axis] =
                is_joined ? index_at(&indices[0], axis * nvalues + i) : index_at(&indices[axis], i);
        if (!add_entry(matrix, at, rank, i))
            return refuse(matrix, "shape", "does not hold every entry");
    }
    return finish_table(matrix);
}

/* Row d of data has the diagonal offsets[d], by column. Its zeros are padding. */
static bool read_diagonals(struct matrix *matrix)
{
    struct index_array offsets = {0};

    if (!read_data(matrix, 2) || !get_integers(matrix, "offsets", 1, &offsets) ||
        !start_table(matrix))
        return false;
    if (offsets.nitems != matrix->data->shape[0])
        return refuse(matrix, "offsets", "must have an item for each row of data");
    size_t nbytes = matrix->tensor.element->nbytes;
    const void *zero = tensor_background(matrix->context, &matrix->tensor);
    uint64_t ncolumns = matrix->data->shape[1];
    for (uint64_t i = 0; i < offsets.nitems * ncolumns; i++) {
        uint64_t at[] = {i % ncolumns - index_at(&offsets, i / ncolumns), i % ncolumns};
        if (memcmp((const char *)matrix->data->data + i * nbytes, zero, nbytes) != 0)
            add_entry(matrix, at, 2, i);
    }
    return finish_table(matrix);
}

/* Adds the blocks of one row of blocks, or of one column. Without blocks, each is 1 by 1. */
static bool add_line(struct matrix *matrix, const struct index_array *indices, uint64_t line,
                     uint64_t first, uint64_t end, bool is_by_column)
{
    uint64_t height = matrix->data->rank == 3 ? matrix->data->shape[1] : 1;
    uint64_t width = matrix->data->rank == 3 ? matrix->data->shape[2] : 1;
    bool is_vector = matrix->tensor.descriptor.rank == 1;
    uint64_t at[2] = {0};

    for (uint64_t i = first * height * width; i < end * height * width; i++) {
        at[is_by_column] = line * height + i / width % height;
        if (__builtin_mul_overflow(index_at(indices, i / width / height), width,
                                   &at[!is_by_column]) ||
            __builtin_add_overflow(at[!is_by_column], i % width, &at[!is_by_column]) ||
            !(is_vector ? add_entry(matrix, at + 1, 1, i) : add_entry(matrix, at, 2, i)))
            return refuse(matrix, "shape", "does not hold every entry");
    }
    return true;
}

/* Borrows the arrays if they follow Binsparse's rules, which they usually do. */
static bool try_as_stored(struct matrix *matrix, const struct tensor_format *format,
                          struct index_array pointers, struct index_array indices)
{
    struct tensor tensor = matrix->tensor;
    size_t nproblems = matrix->context->nproblems;

    tensor.descriptor.format = *format;
    tensor.descriptor.nstored = indices.nitems;
    tensor.pointers[1] = pointers;
    tensor.indices[1] = indices;
    tensor.values = matrix->data->data;
    bool is_tidy = tensor.descriptor.rank == 2 && matrix->data->rank == 1 &&
                   tensor_check(matrix->context, &tensor, matrix->data->shape[0], NULL);
    context_forget(matrix->context, nproblems);
    if (is_tidy)
        matrix->tensor = tensor;
    return is_tidy;
}

static bool read_compressed(struct matrix *matrix, bool is_by_column, bool has_blocks)
{
    struct index_array pointers = {0};
    struct index_array indices = {0};
    struct tensor_format format;

    format_named(text_of(is_by_column ? "CSC" : "CSR"), &format);
    if (!read_data(matrix, has_blocks ? 3 : 1) || !get_integers(matrix, "indptr", 1, &pointers) ||
        !get_integers(matrix, "indices", 1, &indices))
        return false;
    if (try_as_stored(matrix, &format, pointers, indices))
        return true;
    uint64_t extent = matrix->tensor.descriptor.rank == 2 ? matrix->shape[is_by_column] : 1;
    uint64_t height = has_blocks ? matrix->data->shape[1] : 1;
    if (height == 0 || pointers.nitems != extent / height + 1 || index_at(&pointers, 0) != 0)
        return refuse(matrix, "indptr",
                      "must start at 0, and have one more item than there are lines");
    if (indices.nitems != matrix->data->shape[0])
        return refuse(matrix, "data", "and indices differ in length");
    bool ok = start_table(matrix);
    for (uint64_t line = 0; ok && line + 1 < pointers.nitems; line++) {
        uint64_t first = index_at(&pointers, line);
        uint64_t end = index_at(&pointers, line + 1);
        ok = first <= end && end <= indices.nitems
                 ? add_line(matrix, &indices, line, first, end, is_by_column)
                 : refuse(matrix, "indptr", "descends, or points past the indices");
    }
    if (!ok || !finish_table(matrix))
        return false;
    if (matrix->tensor.descriptor.rank == 1)
        return true;
    const struct tensor *tidy =
        tensor_in_format(matrix->context, &matrix->tensor, &format, true, NULL);
    if (tidy)
        matrix->tensor = *tidy;
    return tidy != NULL;
}

static sercat_node other_members(sercat_context *context, const sercat_node *group)
{
    struct collection others = {.context = context};

    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        size_t i = 0;
        while (i < COUNT_OF(own_members) && !name_is(cursor.label, own_members[i]))
            i++;
        if (i == COUNT_OF(own_members))
            collection_add(&others, cursor.label, *cursor.item);
    }
    return collection_record(&others);
}

static sercat_node *to_tensor(sercat_context *context, const sercat_node *group)
{
    const char *layout = layout_of(group);
    struct matrix matrix = {context, group, .tensor.attributes = node_empty_record};
    bool ok = read_shape(&matrix, layout);

    if (strcmp(layout, "coo") == 0)
        ok = ok && read_coordinates(&matrix);
    else if (strcmp(layout, "dia") == 0)
        ok = ok && read_diagonals(&matrix);
    else
        ok = ok && read_compressed(&matrix, strcmp(layout, "csc") == 0, strcmp(layout, "bsr") == 0);
    if (!ok)
        return NULL;
    matrix.tensor.children = other_members(context, group);
    sercat_node node = tensor_to_node(context, &matrix.tensor);
    return node_keep(context, &node);
}

const void *scipy_schema(void)
{
    static const sercat_schema schema = {
        .description = "sparse matrices of SciPy, anndata and 10x, as tensors",
        .layout = layout_of,
        .to_tensor = to_tensor,
    };

    return &schema;
}
