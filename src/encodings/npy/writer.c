#include "encodings/npy/npy.h"
#include "tree/blocks.h"

#include <inttypes.h>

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

/* The state is the element that says what is big-endian. */
static bool swap_region(sercat_context *context, void *state, const sercat_region *region,
                        const char *from, char *to)
{
    const sercat_element *element = state;
    size_t nitems = (size_t)region_nitems(region);

    (void)context;
    sercat_swap_items(element, memcpy(to, from, nitems * element->nbytes), nitems);
    return true;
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
    *file = (struct npy_file){context, .storage = storage, .node = node};
    /* Strings of varying length are padded as they are written. */
    if (sercat_has_forms(own->element, SERCAT_FORMS(STRING)) && !dtype_is_swapped(storage.element))
        return make_header(context, &storage, false, &file->header);

    const sercat_array *array = sercat_as_items(context, node, &storage);
    if (!array)
        return false;
    file->items = array_in_stored_order(context, array);
    if (dtype_is_swapped(storage.element))
        file->items =
            array_map(context, file->items, storage.element, swap_region, (void *)storage.element);
    return file->items &&
           make_header(context, &storage, array_is_column_major(array), &file->header);
}

static bool write_block(const sercat_block *block, void *output)
{
    sercat_write(output, block->items, block->nbytes);
    return true;
}

bool npy_file_write(sercat_output *output, const void *state)
{
    const struct npy_file *file = state;

    sercat_write(output, file->header.bytes, file->header.nbytes);
    return file->items ? sercat_write_array(file->context, file->items, output)
                       : sercat_each_item_block(file->context, file->node, &file->storage, NULL,
                                                write_block, output);
}

bool npy_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct npy_file file = {0};
    bool ok = npy_file_make(context, tree, &file) &&
              (file.header.nbytes > 0 || sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                                                       "no array is left to write")) &&
              npy_file_write(output, &file);

    buffer_free(&file.header);
    return ok;
}
