#include "encodings/npy/npy.h"
#include "io/input.h"
#include "tree/cursor.h"

#include <inttypes.h>
#include <string.h>

#define MAX_RANK 64

struct reader {
    sercat_context *context;
    struct text rest; /* of the input */
    const sercat_dtype *dtype;
    enum sercat_order order;
    size_t rank;
    uint64_t shape[MAX_RANK];
    uint64_t nitems;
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
    reader->dtype = sercat_parse_dtype(reader->context, descr);
    return reader->dtype != NULL;
}

static bool check_size(const struct reader *reader)
{
    size_t item_nbytes = sercat_dtype_element(reader->dtype)->nbytes;
    uint64_t nbytes;

    if (__builtin_mul_overflow(reader->nitems, item_nbytes, &nbytes) ||
        nbytes > reader->rest.nbytes) {
        return sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes, NULL,
                             "the array is truncated: %zu bytes cannot hold %" PRIu64
                             " items of %zu",
                             reader->rest.nbytes, reader->nitems, item_nbytes);
    }
    if (nbytes == reader->rest.nbytes)
        return true;
    return sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes + nbytes, NULL,
                         "%" PRIu64 " bytes follow the array; a .npy file holds only one",
                         reader->rest.nbytes - nbytes);
}

static sercat_node *read_npy(sercat_context *context, const sercat_input *input)
{
    struct reader reader = {.context = context, .rest = input->content};

    if (!read_header(&reader) || !check_size(&reader))
        return NULL;

    sercat_builder *builder = sercat_builder_new(context);
    sercat_add_dtype_array(builder, reader.dtype, reader.rest.bytes, reader.rank, reader.shape,
                           reader.order);
    return sercat_builder_finish(builder);
}

static int bid(const sercat_input *input)
{
    return input->content.bytes && text_starts_with(input->content, NPY_MAGIC) ? SERCAT_BID_CERTAIN
                                                                               : SERCAT_BID_NO;
}

const void *npy_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "one dense NumPy array",
        .extensions = ".npy",
        .model = SERCAT_MODEL_ARRAY,
        .bid = bid,
        .read = read_npy,
        .write = npy_write,
    };

    return &encoding;
}
