/* The child's reading of datasets and attributes. */
#include "hdf5_plugin.h"

#include <stdlib.h>
#include <string.h>

/* A dataset passes through the child in slabs of about this size, not whole. */
#define SLAB_NBYTES (4 << 20)

struct value {
    const struct child *child;
    const struct object *object;
    hid_t type;
    hid_t space;
    int rank;
    hsize_t shape[H5S_MAX_RANK];
    uint64_t nitems;
    H5D_layout_t layout;
    hsize_t chunk_nrows;
};

static int64_t check(const struct value *value, int64_t result)
{
    return child_check(value->child, value->object, result);
}

static void check_filters(const struct value *value, hid_t creation)
{
    int64_t nfilters = check(value, H5Pget_nfilters(creation));

    for (unsigned i = 0; i < nfilters; i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, i, NULL, &(size_t){0}, NULL, sizeof name, name, NULL);

        if (H5Zfilter_avail((H5Z_filter_t)check(value, filter)) <= 0) {
            child_fail(value->child, value->object, SERCAT_UNSUPPORTED,
                       "filter %d (%s) is not built into libhdf5; save the file with gzip", filter,
                       name);
        }
    }
}

/* This must come first: merely asking for a virtual dataset's shape may open its sources. */
static void inspect_storage(struct value *value)
{
    hid_t creation = check(value, H5Dget_create_plist(value->object->id));
    hsize_t chunk[H5S_MAX_RANK];

    value->layout = H5Pget_layout(creation);
    if (value->layout == H5D_VIRTUAL || H5Pget_external_count(creation) != 0) {
        child_fail(value->child, value->object, SERCAT_UNSUPPORTED,
                   "this dataset is %s, and other files are never opened",
                   value->layout == H5D_VIRTUAL ? "virtual" : "in external storage");
    }
    check_filters(value, creation);
    if (value->layout == H5D_CHUNKED && H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0 && chunk[0])
        value->chunk_nrows = chunk[0];
    H5Pclose(creation);
}

static void read_shape(struct value *value)
{
    if (check(value, H5Sget_simple_extent_ndims(value->space)) > H5S_MAX_RANK)
        check(value, -1);
    value->rank = (int)check(value, H5Sget_simple_extent_dims(value->space, value->shape, NULL));
    value->nitems = 1;
    for (int axis = 0; axis < value->rank; axis++) {
        if (__builtin_mul_overflow(value->nitems, value->shape[axis], &value->nitems))
            value->nitems = UINT64_MAX;
    }
}

static void send_shape(const struct value *value, enum message message)
{
    send_number(value->child, message);
    send_number(value->child, (uint64_t)value->rank);
    for (int axis = 0; axis < value->rank; axis++)
        send_number(value->child, value->shape[axis]);
}

static void send_data(const struct child *child, const void *bytes, size_t nbytes)
{
    send_number(child, MESSAGE_DATA);
    send_text(child, bytes, nbytes);
}

/* The size of all items, if that is within --max-size. */
static size_t claimed_nbytes(const struct value *value, size_t item_nbytes)
{
    size_t nbytes;

    if (__builtin_mul_overflow(value->nitems, item_nbytes, &nbytes) ||
        nbytes > (uint64_t)sercat_option(value->child->context, SERCAT_OPTION_MAX_SIZE)) {
        child_fail(value->child, value->object, SERCAT_LIMIT,
                   "the data would pass the limit of --max-size");
    }
    return nbytes;
}

static void *allocate(const struct value *value, size_t nbytes)
{
    void *memory = calloc(1, nbytes + 1);

    if (!memory)
        child_fail(value->child, value->object, SERCAT_SYSTEM, "out of memory");
    child_allow_time(value->child, nbytes);
    return memory;
}

/* The caller frees the result. */
static void *read_whole(const struct value *value, hid_t memory_type, size_t item_nbytes)
{
    void *items = allocate(value, claimed_nbytes(value, item_nbytes));
    hid_t id = value->object->id;

    if (value->nitems > 0) {
        check(value, value->object->is_attribute
                         ? H5Aread(id, memory_type, items)
                         : H5Dread(id, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items));
    }
    return items;
}

static void send_variable_strings(const struct value *value)
{
    char **strings = read_whole(value, value->type, sizeof *strings);

    for (uint64_t i = 0; i < value->nitems; i++) {
        const char *string = strings[i] ? strings[i] : "";

        send_data(value->child, string, strlen(string));
        H5free_memory(strings[i]);
    }
    free(strings);
}

/* Read with their own type: a conversion would make room for a NUL by dropping the last byte. */
static void send_fixed_strings(const struct value *value)
{
    size_t width = H5Tget_size(value->type);
    H5T_str_t padding = H5Tget_strpad(value->type);
    char *strings = read_whole(value, value->type, width);

    for (uint64_t i = 0; i < value->nitems; i++) {
        const char *string = strings + i * width;
        size_t nbytes = padding == H5T_STR_NULLTERM ? strnlen(string, width) : width;

        while (nbytes > 0 && string[nbytes - 1] == (padding == H5T_STR_SPACEPAD ? ' ' : '\0'))
            nbytes--;
        send_data(value->child, string, nbytes);
    }
    free(strings);
}

static void send_element(const struct child *child, const sercat_element *element)
{
    send_number(child, element->type);
    send_number(child, element->nbytes);
    send_number(child, element->nfields);
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];

        send_number(child, field->name != NULL);
        if (field->name)
            send_text(child, field->name, strlen(field->name));
        send_number(child, field->offset);
        send_element(child, field->element);
    }
}

/* Whether the items lie in the file as the tree needs them. If so, says where. */
static bool send_offset(const struct value *value, const struct translation *translation)
{
    hid_t id = value->object->id;
    uint64_t nbytes;

    if (value->layout != H5D_CONTIGUOUS || H5Tequal(value->type, translation->memory_type) <= 0 ||
        __builtin_mul_overflow(value->nitems, translation->element.nbytes, &nbytes))
        return false;
    /* After a user block, a dataset that was never written has an offset all the same. */
    if (nbytes == 0 || H5Dget_storage_size(id) != nbytes)
        return false;
    send_number(value->child, MESSAGE_OFFSET);
    send_number(value->child, H5Dget_offset(id));
    return true;
}

static void send_slab(const struct value *value, hid_t memory_type, hsize_t first_row,
                      hsize_t nrows, size_t row_nbytes)
{
    hsize_t start[H5S_MAX_RANK] = {first_row};
    hsize_t shape[H5S_MAX_RANK];
    void *items = allocate(value, nrows * row_nbytes);

    memcpy(shape, value->shape, sizeof shape);
    shape[0] = nrows;

    hid_t slab = check(value, H5Screate_simple(value->rank, shape, NULL));
    check(value, H5Sselect_hyperslab(value->space, H5S_SELECT_SET, start, NULL, shape, NULL));
    check(value, H5Dread(value->object->id, memory_type, slab, value->space, H5P_DEFAULT, items));
    send_data(value->child, items, nrows * row_nbytes);
    H5Sclose(slab);
    free(items);
}

static void send_items(const struct value *value, hid_t memory_type, size_t item_nbytes)
{
    size_t nbytes = claimed_nbytes(value, item_nbytes);

    if (value->object->is_attribute || value->rank == 0 || nbytes == 0) {
        void *items = read_whole(value, memory_type, item_nbytes);

        send_data(value->child, items, nbytes);
        free(items);
        return;
    }

    /* Whole chunks, so that none is decompressed twice. */
    size_t row_nbytes = nbytes / value->shape[0];
    hsize_t step = (SLAB_NBYTES / row_nbytes / value->chunk_nrows + 1) * value->chunk_nrows;
    for (hsize_t row = 0; row < value->shape[0]; row += step) {
        hsize_t nrows_left = value->shape[0] - row;

        send_slab(value, memory_type, row, step < nrows_left ? step : nrows_left, row_nbytes);
    }
}

static void send_array(const struct value *value)
{
    struct translation translation;

    if (!type_to_element(value->child->context, value->type, &translation)) {
        check(value, translation.unsupported ? 0 : -1);
        child_fail(value->child, value->object, SERCAT_UNSUPPORTED, "cannot read %s",
                   translation.unsupported);
    }
    send_shape(value, MESSAGE_ARRAY);
    send_element(value->child, &translation.element);
    if (!send_offset(value, &translation))
        send_items(value, translation.memory_type, translation.element.nbytes);
    H5Tclose(translation.memory_type);
}

void send_value(const struct child *child, const struct object *object)
{
    struct value value = {child, object, .layout = H5D_COMPACT, .chunk_nrows = 1};
    hid_t id = object->id;

    if (!object->is_attribute)
        inspect_storage(&value);
    value.type = check(&value, object->is_attribute ? H5Aget_type(id) : H5Dget_type(id));
    value.space = check(&value, object->is_attribute ? H5Aget_space(id) : H5Dget_space(id));
    read_shape(&value);
    if (H5Sget_simple_extent_type(value.space) == H5S_NULL) {
        send_number(child, MESSAGE_NULL);
    } else if (H5Tget_class(value.type) != H5T_STRING) {
        send_array(&value);
    } else {
        send_shape(&value, MESSAGE_STRINGS);
        if (check(&value, H5Tis_variable_str(value.type)))
            send_variable_strings(&value);
        else
            send_fixed_strings(&value);
    }
    H5Sclose(value.space);
    H5Tclose(value.type);
}
