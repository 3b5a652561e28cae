#include "encodings/npy/npy.h"
#include "io/output.h"
#include "tree/convert.h"

#include <inttypes.h>

#define DATA_ALIGNMENT 64

struct header {
    struct buffer descr;
    bool is_fortran;
    size_t rank;
    const uint64_t *shape;
};

/* What all the strings of an array have to fit. */
struct string_type {
    bool is_unicode;
    size_t max_nbytes;
    size_t max_ncharacters;
};

static void write_header(const struct header *header, sercat_output *output)
{
    struct buffer text = {0};

    buffer_printf(&text, "{'descr': %s, 'fortran_order': %s, 'shape': (",
                  buffer_string(&header->descr), header->is_fortran ? "True" : "False");
    for (size_t axis = 0; axis < header->rank; axis++)
        buffer_printf(&text, "%s%" PRIu64, axis > 0 ? ", " : "", header->shape[axis]);
    buffer_append_string(&text, header->rank == 1 ? ",), }" : "), }");

    bool is_long = text.nbytes + DATA_ALIGNMENT > UINT16_MAX;
    size_t length_nbytes = is_long ? 4 : 2;
    while ((NPY_MAGIC_NBYTES + 2 + length_nbytes + text.nbytes + 1) % DATA_ALIGNMENT != 0)
        buffer_append_string(&text, " ");
    buffer_append_string(&text, "\n");

    output_string(output, NPY_MAGIC);
    output_bytes(output, is_long ? "\2\0" : "\1\0", 2);
    for (size_t i = 0; i < length_nbytes; i++)
        output_byte(output, (char)(text.nbytes >> 8 * i));
    output_bytes(output, text.bytes, text.nbytes);
    buffer_free(&text);
}

static bool describe(sercat_context *context, const sercat_element *element, struct buffer *literal)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_add_dtype(builder, element);
    const sercat_node *descr = sercat_builder_finish(builder);
    return descr && (literal_append_descr(literal, descr) ||
                     sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                                   "NumPy cannot hold a field name that is not UTF-8"));
}

/* NumPy has float16, but neither bfloat16 nor float8. */
static bool needs_widening(const sercat_element *element)
{
    for (size_t i = 0; i < element->nfields; i++) {
        if (needs_widening(element->fields[i].element))
            return true;
    }
    return element_is_small_float(element->type) && element->type != SERCAT_TYPE_FLOAT16;
}

static bool write_array(sercat_context *context, const sercat_array *array, sercat_output *output)
{
    struct header header = {.rank = array->rank, .shape = array->shape};

    header.is_fortran = !array_is_contiguous(array, SERCAT_ROW_MAJOR) &&
                        array_is_contiguous(array, SERCAT_COLUMN_MAJOR);

    const void *data = array_contiguous_data(
        context, array, header.is_fortran ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR);
    bool ok = data && describe(context, array->element, &header.descr);
    if (ok) {
        write_header(&header, output);
        sercat_write(output, data, (size_t)array_nitems(array) * array->element->nbytes);
    }
    buffer_free(&header.descr);
    return ok;
}

static bool measure_string(sercat_context *context, const sercat_node *node,
                           const struct path *path, struct string_type *type)
{
    if (node_kind(node) != SERCAT_STRING) {
        return path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                           ".npy holds one rectangular array of numbers, or one list of strings");
    }

    struct text string = node_text(node);
    size_t ncharacters = 0;
    for (size_t i = 0; i < string.nbytes; i++)
        ncharacters += (string.bytes[i] & 0xC0) != 0x80;
    type->is_unicode &= text_is_utf8(string);
    if (string.nbytes > type->max_nbytes)
        type->max_nbytes = string.nbytes;
    if (ncharacters > type->max_ncharacters)
        type->max_ncharacters = ncharacters;
    return string.nbytes == 0 || string.bytes[string.nbytes - 1] != '\0' ||
           path_report(context, SERCAT_LOSS, NULL, path, "NumPy drops NUL at the end of a string");
}

static void write_string(struct text string, const struct string_type *type, sercat_output *output)
{
    if (!type->is_unicode) {
        sercat_write(output, string.bytes, string.nbytes);
        for (size_t i = string.nbytes; i < type->max_nbytes; i++)
            output_byte(output, 0);
        return;
    }
    for (size_t i = 0; i < type->max_ncharacters; i++) {
        uint32_t character = 0;

        if (string.nbytes > 0)
            string = text_skip(string, utf8_decode(string, &character));
        output_bytes(output, &character, sizeof character);
    }
}

static bool write_strings(sercat_context *context, const sercat_node *list, size_t rank,
                          sercat_output *output)
{
    struct string_type type = {.is_unicode = true, .max_nbytes = 1, .max_ncharacters = 1};
    uint64_t nitems = node_count(list);
    struct header header = {.rank = rank, .shape = &nitems};

    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        struct path path = path_item(NULL, &cursor);

        if (!measure_string(context, cursor.item, rank > 0 ? &path : NULL, &type))
            return false;
    }
    /* One long string makes every other as long. */
    if (!context_charge(context, nitems, type.max_nbytes * sizeof(uint32_t)))
        return false;
    if (type.is_unicode)
        buffer_printf(&header.descr, "'<U%zu'", type.max_ncharacters);
    else
        buffer_printf(&header.descr, "'|S%zu'", type.max_nbytes);
    write_header(&header, output);
    buffer_free(&header.descr);
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);)
        write_string(node_text(cursor.item), &type, output);
    return true;
}

bool npy_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    const sercat_array *array = sercat_get_stored_array(context, tree);

    if (array && needs_widening(array->element) && !(array = convert_widen(context, array)))
        return false;
    if (array)
        return write_array(context, array, output);
    if (node_kind(tree) == SERCAT_LIST)
        return write_strings(context, tree, 1, output);

    sercat_node only = *tree;
    sercat_node list = node_container(SERCAT_LIST, &only, 1);
    return write_strings(context, &list, 0, output);
}
