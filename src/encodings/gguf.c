/*
 * GGUF, the format of llama.cpp's models. A file is little-endian, and has these parts:
 *
 *     "GGUF", the version, the number of arrays, the number of metadata
 *     for each of the metadata: its key, the number of its type, and its value
 *     for each array: its name, its rank, its shape, the number of its type, and its offset
 *     the data of each array, aligned, which stays in the mapped input
 */
#include "base/hash_table.h"
#include "encodings/encodings.h"
#include "encodings/header.h"
#include "io/input.h"
#include "sercat/container.h"
#include "tree/blocks.h"
#include "tree/builder.h"
#include "tree/quantised.h"

#include <inttypes.h>
#include <sys/param.h>

#define MAGIC "GGUF"
#define METADATA "__metadata__"
/* An empty name, a rank of 0, a type and an offset. */
#define LEAST_ENTRY_NBYTES 24
/* ggml allows four axes. */
#define MAX_RANK 8
#define DEFAULT_ALIGNMENT 32

/* The types of value that are no number. */
enum {
    VALUE_STRING = 8,
    VALUE_LIST = 9
};

static const enum sercat_type
    value_types[] = {SERCAT_TYPE_UINT8,   SERCAT_TYPE_INT8,   SERCAT_TYPE_UINT16,
                     SERCAT_TYPE_INT16,   SERCAT_TYPE_UINT32, SERCAT_TYPE_INT32,
                     SERCAT_TYPE_FLOAT32, SERCAT_TYPE_BOOL,   [10] = SERCAT_TYPE_UINT64,
                     SERCAT_TYPE_INT64,   SERCAT_TYPE_FLOAT64};

/* By ggml's numbers. The sizes of types that sercat lacks still show whether a file is whole. */
static const struct array_type {
    enum sercat_type type;
    const char *name;
    size_t block_nvalues;
    size_t block_nbytes;
} array_types[] = {
    [0] = {.type = SERCAT_TYPE_FLOAT32},
    [1] = {.type = SERCAT_TYPE_FLOAT16},
    [2] = {.type = SERCAT_TYPE_Q4_0},
    [3] = {.type = SERCAT_TYPE_Q4_1},
    [6] = {.type = SERCAT_TYPE_Q5_0},
    [7] = {.type = SERCAT_TYPE_Q5_1},
    [8] = {.type = SERCAT_TYPE_Q8_0},
    [10] = {.type = SERCAT_TYPE_Q2_K},
    [11] = {.type = SERCAT_TYPE_Q3_K},
    [12] = {.type = SERCAT_TYPE_Q4_K},
    [13] = {.type = SERCAT_TYPE_Q5_K},
    [14] = {.type = SERCAT_TYPE_Q6_K},
    [15] = {.type = SERCAT_TYPE_Q8_K},
    [16] = {SERCAT_TYPE_NONE, "iq2_xxs", 256, 66},
    [17] = {SERCAT_TYPE_NONE, "iq2_xs", 256, 74},
    [18] = {SERCAT_TYPE_NONE, "iq3_xxs", 256, 98},
    [19] = {SERCAT_TYPE_NONE, "iq1_s", 256, 50},
    [20] = {SERCAT_TYPE_NONE, "iq4_nl", 32, 18},
    [21] = {SERCAT_TYPE_NONE, "iq3_s", 256, 110},
    [22] = {SERCAT_TYPE_NONE, "iq2_s", 256, 82},
    [23] = {SERCAT_TYPE_NONE, "iq4_xs", 256, 136},
    [24] = {.type = SERCAT_TYPE_INT8},
    [25] = {.type = SERCAT_TYPE_INT16},
    [26] = {.type = SERCAT_TYPE_INT32},
    [27] = {.type = SERCAT_TYPE_INT64},
    [28] = {.type = SERCAT_TYPE_FLOAT64},
    [29] = {SERCAT_TYPE_NONE, "iq1_m", 256, 56},
    [30] = {.type = SERCAT_TYPE_BFLOAT16},
    [34] = {SERCAT_TYPE_NONE, "tq1_0", 256, 54},
    [35] = {SERCAT_TYPE_NONE, "tq2_0", 256, 66},
    [39] = {SERCAT_TYPE_NONE, "mxfp4", 32, 17},
};

struct reader {
    sercat_context *context;
    sercat_builder *builder;
    struct text file;
    struct text rest; /* of the header */
    uint64_t alignment;
};

struct entry {
    const char *source;
    struct path path;
    struct array_type type; /* block_nbytes is 0 if nothing is known of it */
    size_t rank;
    uint64_t shape[MAX_RANK]; /* in row-major order, and in blocks along the last axis */
    uint64_t offset;
    uint64_t nbytes;
};

/* ---- The parts of a header ---- */

/* Fails unless the rest has room for count things of at least least_nbytes each. */
static bool has_room(struct reader *reader, uint64_t count, size_t least_nbytes)
{
    return count <= reader->rest.nbytes / least_nbytes ||
           sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes, NULL,
                         "the file ends inside its header");
}

static bool take_items(struct reader *reader, uint64_t count, size_t item_nbytes,
                       struct text *bytes)
{
    if (!has_room(reader, count, item_nbytes))
        return false;
    *bytes = (struct text){reader->rest.bytes, (size_t)count * item_nbytes};
    reader->rest = text_skip(reader->rest, bytes->nbytes);
    return true;
}

static bool take_integer(struct reader *reader, size_t nbytes, uint64_t *value)
{
    struct text bytes;

    *value = 0;
    if (!take_items(reader, 1, nbytes, &bytes))
        return false;
    memcpy(value, bytes.bytes, nbytes);
    return true;
}

static bool take_string(struct reader *reader, struct text *string)
{
    uint64_t nbytes;

    return take_integer(reader, sizeof(uint64_t), &nbytes) && take_items(reader, nbytes, 1, string);
}

/* Takes a name, which must not be among those that were seen before. */
static bool take_name(struct reader *reader, struct hash_table *seen, name_id *name)
{
    struct text text;

    if (!take_string(reader, &text))
        return false;
    *name = name_intern(text);

    struct path path = path_member(NULL, *name);
    return hash_table_put(seen, *name, 1) == 0 ||
           sercat_report(reader->context, SERCAT_INVALID, text.bytes, NULL,
                         "the header has the name %s twice", path_string(reader->context, &path));
}

/* ---- The metadata ---- */

static bool take_type(struct reader *reader, uint64_t *type)
{
    const char *position = reader->rest.bytes;

    return take_integer(reader, sizeof(uint32_t), type) &&
           (*type < COUNT_OF(value_types) ||
            sercat_report(reader->context, SERCAT_INVALID, position, NULL,
                          "GGUF has no type of value with the number %" PRIu64, *type));
}

/* Adds one number if the rank is 0, and otherwise a vector of count. */
static bool add_numbers(struct reader *reader, sercat_builder *builder, enum sercat_type type,
                        size_t rank, uint64_t count)
{
    const sercat_element *element = sercat_element_of(type);
    struct text bytes;

    if (!take_items(reader, count, element->nbytes, &bytes))
        return false;
    for (size_t i = 0; type == SERCAT_TYPE_BOOL && i < bytes.nbytes; i++) {
        if ((uint8_t)bytes.bytes[i] > 1)
            return sercat_report(reader->context, SERCAT_INVALID, bytes.bytes + i, NULL,
                                 "a boolean is neither 0 nor 1");
    }
    sercat_add_array(builder, element, bytes.bytes, rank, &count, SERCAT_ROW_MAJOR);
    return !builder_has_failed(builder);
}

static bool add_value(struct reader *reader, sercat_builder *builder, uint64_t type)
{
    struct text string;
    uint64_t count;

    if (type == VALUE_STRING)
        return take_string(reader, &string) && builder_add_string(builder, string, string.bytes);
    if (type != VALUE_LIST)
        return add_numbers(reader, builder, value_types[type], 0, 1);
    if (!take_type(reader, &type) || !take_integer(reader, sizeof(uint64_t), &count))
        return false;
    if (value_types[type] != SERCAT_TYPE_NONE)
        return add_numbers(reader, builder, value_types[type], 1, count);

    bool ok = sercat_begin_list(builder);
    for (uint64_t i = 0; ok && i < count; i++)
        ok = add_value(reader, builder, type);
    return ok && sercat_end(builder);
}

static bool find_alignment(struct reader *reader, const sercat_node *metadata)
{
    const sercat_node *given = sercat_member(reader->context, metadata, "general.alignment");

    reader->alignment = DEFAULT_ALIGNMENT;
    return !given ||
           (node_get_unsigned(given, &reader->alignment) && reader->alignment <= UINT32_MAX &&
            __builtin_popcountll(reader->alignment) == 1) ||
           sercat_report(reader->context, SERCAT_INVALID, NULL, NULL,
                         "general.alignment must be a power of two");
}

/* Takes the metadata, as a record, and sets the alignment that they give. */
static const sercat_node *take_metadata(struct reader *reader, uint64_t count)
{
    sercat_builder *builder = sercat_builder_new(reader->context);
    struct hash_table seen = {0};
    bool ok = sercat_begin_record(builder);

    for (uint64_t i = 0; ok && i < count; i++) {
        name_id key;
        uint64_t type;

        ok = take_name(reader, &seen, &key) && take_type(reader, &type);
        if (ok) {
            builder_set_name(builder, key);
            ok = add_value(reader, builder, type);
        }
    }
    hash_table_free(&seen);

    const sercat_node *metadata = ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
    return metadata && find_alignment(reader, metadata) ? metadata : NULL;
}

/* ---- The table of arrays ---- */

static bool refuse(const struct reader *reader, const struct entry *entry, const char *message)
{
    return path_report(reader->context, SERCAT_INVALID, entry->source, &entry->path, "%s", message);
}

static struct array_type describe_type(sercat_context *context, uint64_t number)
{
    struct array_type type =
        number < COUNT_OF(array_types) ? array_types[number] : (struct array_type){0};
    const sercat_traits *traits = sercat_traits_of(type.type);

    if (type.type != SERCAT_TYPE_NONE)
        return (struct array_type){type.type, traits->name,
                                   traits->decode ? traits->block_nvalues : 1,
                                   traits->element.nbytes};
    if (!type.name)
        type.name = context_printf(context, "with ggml's number %" PRIu64, number);
    return type;
}

static bool measure(const struct reader *reader, struct entry *entry)
{
    uint64_t one = 1;
    uint64_t *row_length = entry->rank > 0 ? &entry->shape[entry->rank - 1] : &one;

    entry->nbytes = entry->type.block_nbytes > 0 ? entry->type.block_nbytes : UNKNOWN_NBYTES;
    if (entry->nbytes == UNKNOWN_NBYTES)
        return true;
    if (*row_length % entry->type.block_nvalues != 0)
        return refuse(reader, entry, "the rows of this array are not whole blocks of its type");
    *row_length /= entry->type.block_nvalues;
    entry->nbytes =
        MIN(sercat_shape_product(entry->rank, entry->shape, entry->nbytes), UNKNOWN_NBYTES - 1);
    return true;
}

static bool take_entry(struct reader *reader, struct hash_table *seen, struct entry *entry)
{
    name_id name;
    uint64_t number;

    entry->source = reader->rest.bytes;
    if (!take_name(reader, seen, &name) || !take_integer(reader, sizeof(uint32_t), &number))
        return false;
    entry->path = path_member(NULL, name);
    if (number > MAX_RANK)
        return refuse(reader, entry, "this array has more axes than GGUF allows");
    entry->rank = (size_t)number;
    /* The file gives the fastest axis first. */
    for (size_t axis = entry->rank; axis-- > 0;) {
        if (!take_integer(reader, sizeof(uint64_t), &entry->shape[axis]))
            return false;
    }
    if (!take_integer(reader, sizeof(uint32_t), &number) ||
        !take_integer(reader, sizeof(uint64_t), &entry->offset))
        return false;
    entry->type = describe_type(reader->context, number);
    return measure(reader, entry);
}

static struct entry *take_entries(struct reader *reader, uint64_t count)
{
    struct entry *entries = has_room(reader, count, LEAST_ENTRY_NBYTES)
                                ? sercat_allocate_array(reader->context, count, sizeof *entries)
                                : NULL;
    struct hash_table seen = {0};

    hash_table_put(&seen, name_of(METADATA), 1);
    for (uint64_t i = 0; entries && i < count; i++) {
        if (!take_entry(reader, &seen, &entries[i]))
            entries = NULL;
    }
    hash_table_free(&seen);
    return entries;
}

/* ---- The data ---- */

/* Makes an array's offset count from the start of the file. */
static bool locate(const struct reader *reader, struct entry *entry, uint64_t data_start)
{
    uint64_t least_nbytes = entry->nbytes == UNKNOWN_NBYTES ? 0 : entry->nbytes;

    if (entry->offset % reader->alignment != 0)
        return refuse(reader, entry, "the offset of this array is not aligned");
    if (__builtin_add_overflow(entry->offset, data_start, &entry->offset) ||
        entry->offset > reader->file.nbytes || least_nbytes > reader->file.nbytes - entry->offset)
        return refuse(reader, entry, "the file ends before this array does");
    return true;
}

static bool add_array(const struct reader *reader, const struct entry *entry)
{
    sercat_context *context = reader->context;
    const sercat_element *element = sercat_element_of(entry->type.type);
    sercat_node node;

    builder_set_name(reader->builder, entry->path.name);
    sercat_set_role(reader->builder, SERCAT_DATASET);
    if (entry->type.type == SERCAT_TYPE_NONE) {
        const char *reason = context_printf(context, "sercat has no type %s", entry->type.name);
        sercat_add_placeholder(reader->builder, &(sercat_storage){.unread = reason});
        return !builder_has_failed(reader->builder);
    }
    if (!array_make(context, element, reader->file.bytes + entry->offset, entry->rank, entry->shape,
                    SERCAT_ROW_MAJOR, &node))
        return false;
    if (element_is(element->type, SERCAT_CLASS_BLOCK)) {
        const sercat_array *values = quantised_values(context, array_header(&node));
        if (!values || !array_to_node(context, values, &node))
            return false;
    }
    return builder_add(reader->builder, &node);
}

static bool add_arrays(struct reader *reader, uint64_t count)
{
    sercat_context *context = reader->context;
    struct entry *entries = take_entries(reader, count);
    struct extent *extents =
        entries ? sercat_allocate_array(context, count, sizeof *extents) : NULL;
    uint64_t header_nbytes = reader->file.nbytes - reader->rest.nbytes;
    uint64_t data_start = (header_nbytes + reader->alignment - 1) & -reader->alignment;
    bool ok = true;

    if (!extents)
        return false;
    for (size_t i = 0; context_goes_on(context, ok) && i < count; i++) {
        ok &= locate(reader, &entries[i], data_start) && add_array(reader, &entries[i]);
        extents[i] = (struct extent){entries[i].offset, entries[i].nbytes, entries[i].path.name};
    }
    return ok && header_check_extents(context, reader->file, header_nbytes, reader->alignment,
                                      extents, count);
}

/* ---- The whole ---- */

static bool take_version(struct reader *reader)
{
    uint64_t version;

    if (!text_take_prefix(&reader->rest, MAGIC))
        return sercat_report(reader->context, SERCAT_INVALID, reader->file.bytes, NULL,
                             "a GGUF file begins with " MAGIC);
    if (!take_integer(reader, sizeof(uint32_t), &version))
        return false;
    if (version > 0 && (version & 0xFFFFFF) == 0)
        return sercat_report(reader->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "GGUF files of big-endian machines are not supported");
    return version == 2 || version == 3 ||
           sercat_report(reader->context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "this is version %" PRIu64 " of GGUF, but sercat reads 2 and 3", version);
}

static sercat_node *read_file(sercat_context *context, const sercat_input *input)
{
    sercat_builder *builder = sercat_builder_new(context);
    struct reader reader = {context, builder, .file = input->content, .rest = input->content};
    uint64_t narrays;
    uint64_t nmetadata;

    if (!take_version(&reader) || !take_integer(&reader, sizeof(uint64_t), &narrays) ||
        !take_integer(&reader, sizeof(uint64_t), &nmetadata))
        return NULL;

    const sercat_node *metadata = take_metadata(&reader, nmetadata);
    sercat_set_role(builder, SERCAT_GROUP);
    if (!metadata || !sercat_begin_record(builder) || !add_arrays(&reader, narrays))
        return NULL;
    if (nmetadata > 0) {
        builder_set_name(builder, name_of(METADATA));
        sercat_add_node(builder, metadata);
    }
    return sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

static int bid(const sercat_input *input)
{
    return text_starts_with(input->content, MAGIC) ? SERCAT_BID_CERTAIN : SERCAT_BID_NO;
}

const void *gguf_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "llama.cpp's models, whose arrays may be quantised",
        .extensions = ".gguf",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_BY_NAME,
        .separator = '.',
        .bid = bid,
        .read = read_file,
    };

    return &encoding;
}
