#include "container/container.h"
#include "encodings/npy/npy.h"
#include "io/input.h"
#include "tree/blocks.h"
#include "tree/builder.h"

#include <inttypes.h>

#define MAX_RANK 64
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

static bool read_shape(sercat_context *context, const sercat_node *list, sercat_storage *storage,
                       uint64_t *nitems)
{
    if (!list || node_kind(list) != SERCAT_LIST || node_count(list) > MAX_RANK)
        return false;

    uint64_t *shape = sercat_allocate(context, node_count(list) * sizeof *shape);
    storage->rank = node_count(list);
    storage->shape = shape;
    *nitems = 1;
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (!node_get_unsigned(cursor.item, &shape[cursor.index]) ||
            __builtin_mul_overflow(*nitems, shape[cursor.index], nitems))
            return false;
    }
    return true;
}

static bool check_size(sercat_context *context, const char *data, uint64_t data_nbytes,
                       uint64_t nitems, size_t item_nbytes)
{
    uint64_t nbytes;

    if (__builtin_mul_overflow(nitems, item_nbytes, &nbytes) || nbytes > data_nbytes) {
        return sercat_report(context, SERCAT_INVALID, data, NULL,
                             "the array is truncated: %" PRIu64 " bytes cannot hold %" PRIu64
                             " items of %zu",
                             data_nbytes, nitems, item_nbytes);
    }
    return nbytes == data_nbytes ||
           sercat_report(context, SERCAT_INVALID, data + nbytes, NULL,
                         "%" PRIu64 " bytes follow the array; --many reads several as a list",
                         data_nbytes - nbytes);
}

static bool parse_header(sercat_context *context, struct text start, struct npy_header *header,
                         uint64_t *nitems)
{
    *header = (struct npy_header){.nbytes = npy_measure_header(start)};

    const sercat_node *dictionary = read_dictionary(context, start, header->nbytes);
    if (!dictionary)
        return false;

    const sercat_node *descr = node_member(dictionary, "descr");
    const char *data = start.bytes + header->nbytes;
    bool is_fortran;
    if (!descr || node_count(dictionary) != 3 ||
        !sercat_get_boolean(node_member(dictionary, "fortran_order"), &is_fortran))
        return report_invalid(context, data,
                              "a .npy header must have descr, fortran_order and shape");
    if (!read_shape(context, node_member(dictionary, "shape"), &header->storage, nitems))
        return report_invalid(context, data, "the shape is malformed or too large");
    header->order = is_fortran ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    if (node_kind(descr) == SERCAT_STRING && text_starts_with(node_text(descr), "|O"))
        return true;
    header->storage.element = sercat_parse_dtype(context, descr);
    return header->storage.element != NULL;
}

bool npy_read_header(sercat_context *context, struct text start, uint64_t file_nbytes,
                     struct npy_header *header)
{
    uint64_t nitems;

    return parse_header(context, start, header, &nitems) &&
           (!header->storage.element ||
            check_size(context, start.bytes + header->nbytes, file_nbytes - header->nbytes, nitems,
                       header->storage.element->nbytes));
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

static sercat_node *read_npy(sercat_context *context, const sercat_input *input)
{
    sercat_builder *builder = sercat_builder_new(context);
    struct npy_header header;

    if (!npy_read_header(context, input->content, input->content.nbytes, &header))
        return NULL;

    npy_keep_type(builder, &header.storage);
    return npy_add_array(builder, &header, input->content) ? sercat_builder_finish(builder) : NULL;
}

/* numpy.save() may be called several times on one open file. */
static sercat_node *read_first(sercat_context *context, const sercat_input *input,
                               sercat_reading *reading)
{
    struct text text = input->content;
    struct npy_header header;
    uint64_t nitems;
    uint64_t nbytes;

    if (!reading->many)
        return read_npy(context, input);
    if (!parse_header(context, text, &header, &nitems))
        return NULL;
    if (header.storage.element &&
        !__builtin_mul_overflow(nitems, header.storage.element->nbytes, &nbytes) &&
        nbytes < text.nbytes - header.nbytes)
        reading->nbytes_left = text.nbytes - header.nbytes - nbytes;
    return read_npy(
        context, sercat_input_from_memory(context, text.bytes, text.nbytes - reading->nbytes_left));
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
        .flags = SERCAT_KEEPS_STORAGE,
        .bid = bid,
        .read = read_npy,
        .read_with = read_first,
        .write = npy_write,
        .kept_details = SERCAT_UNITS | SERCAT_TITLES,
    };

    return &encoding;
}
