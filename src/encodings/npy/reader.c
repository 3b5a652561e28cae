#include "encodings/npy/dtype.h"
#include "encodings/npy/literal.h"
#include "encodings/npy/parts.h"
#include "io/input.h"
#include "tree/cursor.h"

#include <inttypes.h>
#include <string.h>

#define MAX_RANK 64
#define MAX_CHARACTER 0x10FFFF

struct reader {
    sercat_context *context;
    struct text rest; /* of the input */
    struct dtype *dtype;
    enum sercat_order order;
    size_t rank;
    uint64_t shape[MAX_RANK];
    uint64_t nitems;
    sercat_builder *builder;
};

static bool report_invalid(const struct reader *reader, const char *message)
{
    sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes, NULL, "%s", message);
    return false;
}

static bool take(struct reader *reader, size_t nbytes, const uint8_t **bytes)
{
    if (nbytes > reader->rest.nbytes)
        return report_invalid(reader, "the .npy header is truncated");
    *bytes = (const uint8_t *)reader->rest.bytes;
    reader->rest = text_skip(reader->rest, nbytes);
    return true;
}

static const sercat_node *read_dictionary(struct reader *reader)
{
    const uint8_t *bytes;
    size_t nbytes = 0;

    if (!text_starts_with(reader->rest, NPY_MAGIC)) {
        report_invalid(reader, "this is not a .npy file: it does not begin with \\x93NUMPY");
        return NULL;
    }
    if (!take(reader, NPY_MAGIC_NBYTES + 2, &bytes))
        return NULL;

    unsigned version = bytes[NPY_MAGIC_NBYTES];
    if (version < 1 || version > 3) {
        sercat_report(reader->context, SERCAT_UNSUPPORTED, bytes + NPY_MAGIC_NBYTES, NULL,
                      ".npy version %u is not supported, only 1 to 3", version);
        return NULL;
    }

    size_t length_nbytes = version == 1 ? 2 : 4;
    if (!take(reader, length_nbytes, &bytes))
        return NULL;
    while (length_nbytes-- > 0)
        nbytes = nbytes << 8 | bytes[length_nbytes];
    if (!take(reader, nbytes, &bytes))
        return NULL;
    return literal_parse(reader->context, (struct text){(const char *)bytes, nbytes}, version < 3);
}

static bool read_shape(struct reader *reader, const sercat_node *shape)
{
    if (!shape || node_kind(shape) != SERCAT_LIST || node_count(shape) > MAX_RANK)
        return false;
    reader->nitems = 1;
    for (struct cursor cursor = cursor_start(shape); cursor_next(&cursor); reader->rank++) {
        uint64_t *extent = &reader->shape[reader->rank];

        if (!node_get_unsigned(cursor.item, extent) ||
            __builtin_mul_overflow(reader->nitems, *extent, &reader->nitems))
            return false;
    }
    return true;
}

static bool read_header(struct reader *reader)
{
    const sercat_node *header = read_dictionary(reader);
    bool is_fortran;

    if (!header)
        return false;

    const sercat_node *descr = node_member(header, "descr");
    if (!descr || node_count(header) != 3 ||
        !sercat_get_boolean(node_member(header, "fortran_order"), &is_fortran))
        return report_invalid(reader, "a .npy header must have descr, fortran_order and shape");
    if (!read_shape(reader, node_member(header, "shape")))
        return report_invalid(reader, "the shape is malformed or too large");
    reader->order = is_fortran ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    return dtype_parse(reader->context, descr, reader->dtype);
}

static bool check_size(const struct reader *reader)
{
    uint64_t nbytes;

    if (__builtin_mul_overflow(reader->nitems, reader->dtype->nbytes, &nbytes) ||
        nbytes > reader->rest.nbytes) {
        return sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes, NULL,
                             "the array is truncated: %zu bytes cannot hold %" PRIu64
                             " items of %zu",
                             reader->rest.nbytes, reader->nitems, reader->dtype->nbytes);
    }
    if (nbytes == reader->rest.nbytes)
        return true;
    return sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes + nbytes, NULL,
                         "%" PRIu64 " bytes follow the array; a .npy file holds only one",
                         reader->rest.nbytes - nbytes);
}

static bool add_unicode(const struct reader *reader, struct text stored)
{
    struct buffer string = {0};
    uint32_t character = 0;
    char bytes[4];

    for (size_t i = 0; i < stored.nbytes; i += sizeof character) {
        memcpy(&character, stored.bytes + i, sizeof character);
        if (character > MAX_CHARACTER)
            break;
        buffer_append(&string, bytes, utf8_encode(character, bytes));
    }
    sercat_add_string(reader->builder, buffer_string(&string), string.nbytes);
    buffer_free(&string);
    return character <= MAX_CHARACTER || report_invalid(reader, "a string is not valid UTF-32");
}

/* Strings are padded with NUL characters. */
static bool add_string(const struct reader *reader, struct text stored)
{
    size_t unit = reader->dtype->kind == 'U' ? sizeof(uint32_t) : 1;

    while (stored.nbytes > 0 && memcmp(stored.bytes + stored.nbytes - unit, "\0\0\0", unit) == 0)
        stored.nbytes -= unit;
    if (unit > 1)
        return add_unicode(reader, stored);
    sercat_add_string(reader->builder, stored.bytes, stored.nbytes);
    return true;
}

/* Each string arrives as a run of bytes, in lists of the right shape. */
static bool add_strings(const struct reader *reader, const sercat_node *node)
{
    if (node_kind(node) == SERCAT_BYTES)
        return add_string(reader, node_text(node));
    if (!sercat_begin_list(reader->builder))
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!add_strings(reader, cursor.item))
            return false;
    }
    return sercat_end(reader->builder);
}

sercat_node *npy_read(sercat_context *context, const sercat_input *input)
{
    struct dtype *dtype = sercat_allocate(context, sizeof *dtype);
    struct reader reader = {.context = context, .rest = input->content, .dtype = dtype};
    sercat_node array;

    if (!read_header(&reader) || !check_size(&reader))
        return NULL;

    const void *data = dtype_load(context, dtype, reader.rest.bytes, reader.nitems);
    if (!data || !array_make(context, &dtype->element, data, reader.rank, reader.shape,
                             reader.order, &array))
        return NULL;
    if (dtype->kind != 'S' && dtype->kind != 'U')
        return node_keep(context, &array);
    if (!context_has_room(context, reader.nitems * sizeof array))
        return NULL;
    reader.builder = sercat_builder_new(context);
    return add_strings(&reader, &array) ? sercat_builder_finish(reader.builder) : NULL;
}
