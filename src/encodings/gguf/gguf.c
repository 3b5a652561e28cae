/* The arrays of a GGUF file, which stay in the mapped input, and the file as a whole. */
#include "encodings/gguf/gguf.h"

#include "encodings/gguf/reader.h"
#include "io/input.h"
#include "sercat/container.h"
#include "tree/blocks.h"
#include "tree/quantised.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAGIC "GGUF"
/* An empty name, a rank of 0, a type and an offset. */
#define LEAST_ENTRY_NBYTES 24
/* ggml allows four axes. */
#define MAX_RANK 8
#define UNKNOWN_NBYTES UINT64_MAX

/* By ggml's numbers. The sizes of the types that sercat lacks still show whether a file is whole.
 */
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

struct entry {
    const char *source;
    struct path path;
    struct array_type type; /* block_nbytes is 0 if nothing is known of it */
    size_t rank;
    uint64_t shape[MAX_RANK]; /* in row-major order, and in blocks along the last axis */
    uint64_t offset;
    uint64_t nbytes;
};

static bool refuse(const struct gguf_reader *reader, const struct entry *entry, const char *message)
{
    return path_report(reader->context, SERCAT_INVALID, entry->source, &entry->path, "%s", message);
}

/* ---- The table of arrays ---- */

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

static bool measure(const struct gguf_reader *reader, struct entry *entry)
{
    uint64_t one = 1;
    uint64_t *row_length = entry->rank > 0 ? &entry->shape[entry->rank - 1] : &one;

    entry->nbytes = entry->type.block_nbytes > 0 ? entry->type.block_nbytes : UNKNOWN_NBYTES;
    if (entry->nbytes == UNKNOWN_NBYTES)
        return true;
    if (*row_length % entry->type.block_nvalues != 0)
        return refuse(reader, entry, "the rows of this array are not whole blocks of its type");
    *row_length /= entry->type.block_nvalues;
    for (size_t axis = 0; axis < entry->rank; axis++) {
        if (__builtin_mul_overflow(entry->nbytes, entry->shape[axis], &entry->nbytes) ||
            entry->nbytes == UNKNOWN_NBYTES)
            entry->nbytes = UNKNOWN_NBYTES - 1;
    }
    return true;
}

static bool take_entry(struct gguf_reader *reader, struct hash_table *seen, struct entry *entry)
{
    name_id name;
    uint64_t number;

    entry->source = reader->rest.bytes;
    if (!gguf_take_name(reader, seen, &name) ||
        !gguf_take_integer(reader, sizeof(uint32_t), &number))
        return false;
    entry->path = path_member(NULL, name);
    if (number > MAX_RANK)
        return refuse(reader, entry, "this array has more axes than GGUF allows");
    entry->rank = (size_t)number;
    /* The file gives the fastest axis first. */
    for (size_t axis = entry->rank; axis-- > 0;) {
        if (!gguf_take_integer(reader, sizeof(uint64_t), &entry->shape[axis]))
            return false;
    }
    if (!gguf_take_integer(reader, sizeof(uint32_t), &number) ||
        !gguf_take_integer(reader, sizeof(uint64_t), &entry->offset))
        return false;
    entry->type = describe_type(reader->context, number);
    return measure(reader, entry);
}

static struct entry *take_entries(struct gguf_reader *reader, uint64_t count)
{
    struct entry *entries = gguf_has_room(reader, count, LEAST_ENTRY_NBYTES)
                                ? sercat_allocate_array(reader->context, count, sizeof *entries)
                                : NULL;
    struct hash_table seen = {0};

    hash_table_put(&seen, name_of(GGUF_METADATA), 1);
    for (uint64_t i = 0; entries && i < count; i++) {
        if (!take_entry(reader, &seen, &entries[i]))
            entries = NULL;
    }
    hash_table_free(&seen);
    return entries;
}

/* ---- The data ---- */

static uint64_t align(const struct gguf_reader *reader, uint64_t position)
{
    return (position + reader->alignment - 1) & -reader->alignment;
}

/* Makes an array's offset count from the start of the file. */
static bool locate(const struct gguf_reader *reader, struct entry *entry, uint64_t data_start)
{
    uint64_t least_nbytes = entry->nbytes == UNKNOWN_NBYTES ? 0 : entry->nbytes;

    if (entry->offset % reader->alignment != 0)
        return refuse(reader, entry, "the offset of this array is not aligned");
    if (__builtin_add_overflow(entry->offset, data_start, &entry->offset) ||
        entry->offset > reader->file.nbytes || least_nbytes > reader->file.nbytes - entry->offset)
        return refuse(reader, entry, "the file ends before this array does");
    return true;
}

static bool add_array(const struct gguf_reader *reader, const struct entry *entry)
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

static int compare_places(const void *left_entry, const void *right_entry)
{
    const struct entry *left = left_entry;
    const struct entry *right = right_entry;

    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return (left->nbytes > right->nbytes) - (left->nbytes < right->nbytes);
}

/* Every byte after the header is an array's, or padding. Some writers do not pad the last array. */
static bool check_coverage(const struct gguf_reader *reader, struct entry *entries, size_t count)
{
    uint64_t end = reader->file.nbytes - reader->rest.nbytes;

    qsort(entries, count, sizeof *entries, compare_places);
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[i];

        if (entry->offset != align(reader, end))
            return refuse(reader, entry,
                          entry->offset < end ? "this array overlaps another"
                                              : "there is a gap before this array");
        if (entry->nbytes != UNKNOWN_NBYTES)
            end = entry->offset + entry->nbytes;
        else
            end = i + 1 < count ? entry[1].offset : reader->file.nbytes;
    }
    if (reader->file.nbytes == end || reader->file.nbytes == align(reader, end))
        return true;
    if (reader->file.nbytes < align(reader, end))
        return sercat_report(reader->context, SERCAT_INVALID, reader->file.bytes + end, NULL,
                             "the file ends inside its last padding");
    return sercat_report(reader->context, SERCAT_INVALID, reader->file.bytes + end, NULL,
                         "%" PRIu64 " bytes follow the last array",
                         reader->file.nbytes - align(reader, end));
}

static bool add_arrays(struct gguf_reader *reader, uint64_t count)
{
    struct entry *entries = take_entries(reader, count);
    uint64_t data_start = align(reader, reader->file.nbytes - reader->rest.nbytes);
    bool ok = true;

    if (!entries)
        return false;
    for (size_t i = 0; context_goes_on(reader->context, ok) && i < count; i++)
        ok &= locate(reader, &entries[i], data_start) && add_array(reader, &entries[i]);
    return ok && check_coverage(reader, entries, (size_t)count);
}

/* ---- The whole ---- */

static bool take_version(struct gguf_reader *reader)
{
    uint64_t version;

    if (!text_starts_with(reader->file, MAGIC))
        return sercat_report(reader->context, SERCAT_INVALID, reader->file.bytes, NULL,
                             "a GGUF file begins with " MAGIC);
    reader->rest = text_skip(reader->file, strlen(MAGIC));
    if (!gguf_take_integer(reader, sizeof(uint32_t), &version))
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
    struct gguf_reader reader = {context, builder, .file = input->content};
    uint64_t narrays;
    uint64_t nmetadata;

    if (!take_version(&reader) || !gguf_take_integer(&reader, sizeof(uint64_t), &narrays) ||
        !gguf_take_integer(&reader, sizeof(uint64_t), &nmetadata))
        return NULL;

    const sercat_node *metadata = gguf_take_metadata(&reader, nmetadata);
    sercat_set_role(builder, SERCAT_GROUP);
    if (!metadata || !sercat_begin_record(builder) || !add_arrays(&reader, narrays))
        return NULL;
    if (nmetadata > 0) {
        builder_set_name(builder, name_of(GGUF_METADATA));
        sercat_add_node(builder, metadata);
    }
    return sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

static int bid(const sercat_input *input)
{
    return input->content.bytes && text_starts_with(input->content, MAGIC) ? SERCAT_BID_CERTAIN
                                                                           : SERCAT_BID_NO;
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
