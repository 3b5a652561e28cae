#include "encodings/npy/npy.h"
#include "tree/array.h"
#include "tree/pieces.h"

#include <inttypes.h>
#include <stdlib.h>

#define DATA_ALIGNMENT 64

static bool describe(sercat_context *context, const sercat_storage *storage, bool is_fortran,
                     struct buffer *text)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_add_dtype(builder, storage->element);

    const sercat_node *descr = sercat_builder_finish(builder);
    if (!descr)
        return false;
    buffer_append_string(text, "{'descr': ");
    if (!literal_append_descr(text, descr))
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, storage->path,
                             "NumPy cannot hold a field name that is not UTF-8");
    buffer_printf(text, ", 'fortran_order': %s, 'shape': (", is_fortran ? "True" : "False");
    for (size_t axis = 0; axis < storage->rank; axis++)
        buffer_printf(text, "%s%" PRIu64, axis > 0 ? ", " : "", storage->shape[axis]);
    buffer_append_string(text, storage->rank == 1 ? ",), }" : "), }");
    return true;
}

static bool make_header(sercat_context *context, const sercat_storage *storage, bool is_fortran,
                        struct buffer *header)
{
    struct buffer text = {0};
    bool ok = describe(context, storage, is_fortran, &text);
    bool is_long = text.nbytes + DATA_ALIGNMENT > UINT16_MAX;
    size_t length_nbytes = is_long ? 4 : 2;

    while ((NPY_MAGIC_NBYTES + 2 + length_nbytes + text.nbytes + 1) % DATA_ALIGNMENT != 0)
        buffer_append_string(&text, " ");
    buffer_append_string(&text, "\n");

    buffer_append_string(header, NPY_MAGIC);
    buffer_append(header, is_long ? "\2\0" : "\1\0", 2);
    buffer_append(header, &text.nbytes, length_nbytes);
    buffer_append(header, text.bytes, text.nbytes);
    buffer_free(&text);
    return ok;
}

/* NULL unless the node is a packed array of just the storage's items. */
static const sercat_array *packed_as(const sercat_node *node, const sercat_storage *storage)
{
    const sercat_array *array = sercat_array_header(node);

    return array && sercat_can_pack(storage->element) &&
                   element_equals(storage->element, array->element) && array->rank == storage->rank
               ? array
               : NULL;
}

/* A deferred array is read into the file's own memory, so that it goes with the file. */
static bool find_data(sercat_context *context, const sercat_node *node,
                      const sercat_storage *storage, bool is_fortran, struct npy_file *file)
{
    const sercat_array *array = packed_as(node, storage);
    size_t item_nbytes = storage->element->nbytes;
    struct text *data = &file->data;

    if (array)
        data->nbytes = array_nitems(array) * item_nbytes;
    if (array && node_is_deferred(node)) {
        if (!context_has_room(context, data->nbytes))
            return false;
        data->bytes = file->memory = memory_allocate(data->nbytes, 1);
        return sercat_read_rows(node, 0, array->shape[0], file->memory);
    }
    data->bytes =
        is_fortran ? array_of(node)->data : sercat_get_items(context, node, storage, &data->nbytes);
    return data->bytes != NULL;
}

static void swap_data(const sercat_element *element, struct npy_file *file)
{
    if (!dtype_is_swapped(element) || file->data.nbytes == 0 || !file->data.bytes)
        return;
    if (!file->memory)
        file->memory =
            memcpy(memory_allocate(file->data.nbytes, 1), file->data.bytes, file->data.nbytes);
    file->data.bytes = file->memory;
    sercat_swap_items(element, file->memory, file->data.nbytes / element->nbytes);
}

bool npy_file_make(sercat_context *context, const sercat_node *node, struct npy_file *file)
{
    const sercat_storage *own = sercat_storage_for(context, node);

    if (!own)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             ".npy holds one rectangular array of numbers or of strings");

    sercat_storage storage = *own;
    if (!sercat_fit_dtype(context, node, false, &storage))
        return false;
    if (!storage.element)
        return true;

    const sercat_array *array = packed_as(node, &storage);
    bool is_fortran = array && !array_is_contiguous(array, SERCAT_ROW_MAJOR) &&
                      array_is_contiguous(array, SERCAT_COLUMN_MAJOR);
    if (!find_data(context, node, &storage, is_fortran, file))
        return false;
    swap_data(storage.element, file);
    return make_header(context, &storage, is_fortran, &file->header);
}

void npy_file_free(struct npy_file *file)
{
    buffer_free(&file->header);
    free(file->memory);
}

bool npy_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct npy_file file = {0};
    bool ok = npy_file_make(context, tree, &file) &&
              (file.header.nbytes > 0 ||
               sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "no array is left to write"));

    if (ok) {
        sercat_write(output, file.header.bytes, file.header.nbytes);
        sercat_write(output, file.data.bytes, file.data.nbytes);
    }
    npy_file_free(&file);
    return ok;
}
