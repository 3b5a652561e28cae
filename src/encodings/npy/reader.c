#include "container/container.h"
#include "encodings/encodings.h"
#include "encodings/header.h"
#include "encodings/npy/npy.h"
#include "io/input.h"
#include "tree/blocks.h"
#include "tree/builder.h"

#include <inttypes.h>

#define LENGTH_OFFSET (NPY_MAGIC_NBYTES + 2)

static bool report_invalid(sercat_context *context, const char *position, const char *message)
{
    sercat_report(context, SERCAT_INVALID, position, NULL, "%s", message);
    return false;
}

/* Where the dictionary begins. Its length has two bytes in version 1, and four later. */
static size_t dictionary_offset(struct text start)
{
    return LENGTH_OFFSET +
           (start.nbytes > NPY_MAGIC_NBYTES && start.bytes[NPY_MAGIC_NBYTES] == 1 ? 2 : 4);
}

size_t npy_measure_header(struct text start)
{
    size_t offset = dictionary_offset(start);
    uint32_t nbytes = 0;

    if (start.nbytes < offset)
        return NPY_PREFIX_NBYTES;
    memcpy(&nbytes, start.bytes + LENGTH_OFFSET, offset - LENGTH_OFFSET);
    return offset + nbytes;
}

static const sercat_node *read_dictionary(sercat_context *context, struct text start, size_t nbytes)
{
    unsigned version = start.nbytes > NPY_MAGIC_NBYTES ? (uint8_t)start.bytes[NPY_MAGIC_NBYTES] : 1;

    if (!text_starts_with(start, NPY_MAGIC))
        report_invalid(context, start.bytes,
                       "this is not a .npy file: it does not begin with \\x93NUMPY");
    else if (version < 1 || version > 3)
        sercat_report(context, SERCAT_UNSUPPORTED, start.bytes + NPY_MAGIC_NBYTES, NULL,
                      ".npy version %u is not supported, only 1 to 3", version);
    else if (nbytes > start.nbytes)
        report_invalid(context, start.bytes + start.nbytes, "the .npy header is truncated");
    else
        return literal_parse(
            context, text_skip((struct text){start.bytes, nbytes}, dictionary_offset(start)),
            version < 3);
    return NULL;
}

/* 0 for a pickle, whose size the header does not give. */
static uint64_t measure_data(const sercat_storage *storage)
{
    return storage->element
               ? sercat_shape_product(storage->rank, storage->shape, storage->element->nbytes)
               : 0;
}

static bool check_size(sercat_context *context, const struct npy_header *header, const char *file,
                       uint64_t file_nbytes)
{
    const sercat_storage *storage = &header->storage;
    const char *data = file + header->nbytes;
    uint64_t data_nbytes = file_nbytes - header->nbytes;
    uint64_t nbytes = measure_data(storage);

    if (nbytes > data_nbytes)
        return sercat_report(context, SERCAT_INVALID, data, NULL,
                             "the array is truncated: %" PRIu64 " bytes cannot hold %" PRIu64
                             " items of %zu",
                             data_nbytes, sercat_shape_product(storage->rank, storage->shape, 1),
                             storage->element->nbytes);
    return nbytes == data_nbytes || !storage->element ||
           sercat_report(context, SERCAT_INVALID, data + nbytes, NULL,
                         "%" PRIu64 " bytes follow the array; --many reads several as a list",
                         data_nbytes - nbytes);
}

static bool parse_header(sercat_context *context, struct text start, struct npy_header *header)
{
    *header = (struct npy_header){.nbytes = npy_measure_header(start)};

    const sercat_node *dictionary = read_dictionary(context, start, header->nbytes);
    if (!dictionary)
        return false;

    const sercat_node *descr = node_member(dictionary, "descr");
    const char *data = start.bytes + header->nbytes;
    uint64_t shape[SERCAT_MAX_RANK];
    bool is_fortran;
    if (!descr || node_count(dictionary) != 3 ||
        !sercat_get_boolean(node_member(dictionary, "fortran_order"), &is_fortran))
        return report_invalid(context, data,
                              "a .npy header must have descr, fortran_order and shape");
    if (!header_get_sizes(node_member(dictionary, "shape"), shape, &header->storage.rank) ||
        sercat_shape_product(header->storage.rank, shape, 1) == UINT64_MAX)
        return report_invalid(context, data, "the shape is malformed or too large");
    header->storage.shape = context_copy(context, shape, header->storage.rank * sizeof *shape);
    header->order = is_fortran ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    if (node_kind(descr) == SERCAT_STRING && text_starts_with(node_text(descr), "|O"))
        return true;
    header->storage.element = sercat_parse_dtype(context, descr);
    return header->storage.element != NULL;
}

bool npy_read_header(sercat_context *context, struct text start, uint64_t file_nbytes,
                     struct npy_header *header)
{
    return parse_header(context, start, header) &&
           check_size(context, header, start.bytes, file_nbytes);
}

bool npy_finish_items(sercat_context *context, const sercat_element *element, void *items,
                      size_t nitems)
{
    sercat_swap_items(element, items, nitems);
    return sercat_check_long_doubles(context, element, items, nitems);
}

static bool read_swapped(sercat_context *context, void *state, const sercat_region *region,
                         void *items)
{
    const sercat_array *array = state;

    return sercat_read_region(context, array, region, items) &&
           npy_finish_items(context, array->element, items, region_nitems(region));
}

void npy_add_items(sercat_builder *builder, const sercat_element *element, const void *items,
                   size_t rank, const uint64_t *shape, enum sercat_order order)
{
    sercat_context *context = builder_context(builder);
    sercat_array *array = array_new(context, element, items, rank, shape, order);

    if (array && dtype_is_swapped(element))
        sercat_add_deferred_items(builder, element, rank, shape,
                                  &(sercat_region_source){read_swapped, array, NULL});
    else if (array && sercat_check_long_doubles(context, element, items, array_nitems(array)))
        sercat_add_items(builder, element, items, rank, shape, order);
    else
        builder_fail(builder);
}

bool npy_add_array(sercat_builder *builder, const struct npy_header *header, struct text file)
{
    sercat_context *context = builder_context(builder);
    const sercat_storage *storage = &header->storage;
    struct text data = text_skip(file, header->nbytes);

    if (!storage->element) {
        const sercat_node *objects =
            sercat_read_as(context, "pickle", "the pickled array",
                           sercat_input_from_memory(context, data.bytes, data.nbytes));

        return objects && builder_add(builder, objects);
    }
    npy_add_items(builder, storage->element, data.bytes, storage->rank, storage->shape,
                  header->order);
    return !builder_has_failed(builder);
}

void npy_keep_type(sercat_builder *builder, const sercat_storage *storage)
{
    const sercat_element *element = storage->element;

    if (element &&
        sercat_has_forms(element, SERCAT_FORMS(TEXT) | SERCAT_FORMS(DATE) | SERCAT_FORMS(DURATION)))
        sercat_set_storage(builder, storage);
}

static sercat_node *read_npy(sercat_context *context, const sercat_input *input,
                             sercat_reading *reading)
{
    sercat_builder *builder = sercat_builder_new(context);
    struct text file = input->content;
    struct npy_header header;

    if (!parse_header(context, file, &header))
        return NULL;
    /* numpy.save() may be called several times on one open file. */
    uint64_t nbytes = measure_data(&header.storage);
    if (reading->many && header.storage.element && nbytes < file.nbytes - header.nbytes) {
        reading->nbytes_left = file.nbytes - header.nbytes - nbytes;
        file.nbytes -= reading->nbytes_left;
    }
    npy_keep_type(builder, &header.storage);
    return check_size(context, &header, file.bytes, file.nbytes) &&
                   npy_add_array(builder, &header, file)
               ? sercat_builder_finish(builder)
               : NULL;
}

static int bid(const sercat_input *input)
{
    return text_starts_with(input->content, NPY_MAGIC) ? SERCAT_BID_CERTAIN : SERCAT_BID_NO;
}

const void *npy_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "one dense NumPy array",
        .extensions = ".npy",
        .model = SERCAT_MODEL_ARRAY,
        .flags = SERCAT_KEEPS_STORAGE,
        .bid = bid,
        .read_with = read_npy,
        .write = npy_write,
        .kept_details = SERCAT_UNITS | SERCAT_TITLES,
    };

    return &encoding;
}
