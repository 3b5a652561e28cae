/* One safetensors file. The arrays stay in the mapped input. */
#include "base/hash_table.h"
#include "encodings/encodings.h"
#include "encodings/header.h"
#include "encodings/safetensors/safetensors.h"
#include "io/input.h"

#define LENGTH_NBYTES sizeof(uint64_t)

static const struct dtype {
    const char *name;
    unsigned nbits;
    enum sercat_type type; /* SERCAT_TYPE_NONE if sercat lacks it */
} dtypes[] = {
    {"BOOL", 8, SERCAT_TYPE_BOOL},
    {"I8", 8, SERCAT_TYPE_INT8},
    {"U8", 8, SERCAT_TYPE_UINT8},
    {"I16", 16, SERCAT_TYPE_INT16},
    {"U16", 16, SERCAT_TYPE_UINT16},
    {"I32", 32, SERCAT_TYPE_INT32},
    {"U32", 32, SERCAT_TYPE_UINT32},
    {"I64", 64, SERCAT_TYPE_INT64},
    {"U64", 64, SERCAT_TYPE_UINT64},
    {"F8_E4M3", 8, SERCAT_TYPE_FLOAT8_E4M3},
    {"F8_E5M2", 8, SERCAT_TYPE_FLOAT8_E5M2},
    {"F16", 16, SERCAT_TYPE_FLOAT16},
    {"BF16", 16, SERCAT_TYPE_BFLOAT16},
    {"F32", 32, SERCAT_TYPE_FLOAT32},
    {"F64", 64, SERCAT_TYPE_FLOAT64},
    {"C64", 64, SERCAT_TYPE_COMPLEX64},
    {"F4", 4, SERCAT_TYPE_NONE},
    {"F6_E2M3", 6, SERCAT_TYPE_NONE},
    {"F6_E3M2", 6, SERCAT_TYPE_NONE},
    {"F8_E8M0", 8, SERCAT_TYPE_FLOAT8_E8M0},
    {"F8_E4M3FNUZ", 8, SERCAT_TYPE_FLOAT8_E4M3FNUZ},
    {"F8_E5M2FNUZ", 8, SERCAT_TYPE_FLOAT8_E5M2FNUZ},
};

struct header_entry {
    const struct dtype *dtype;
    size_t rank;
    uint64_t shape[SERCAT_MAX_RANK];
    struct extent extent;
};

struct reader {
    sercat_context *context;
    sercat_builder *builder;
    struct text data;
    struct extent *extents;
    size_t nextents;
};

const char *safetensors_type_name(enum sercat_type type)
{
    for (size_t i = 0; type != SERCAT_TYPE_NONE && i < COUNT_OF(dtypes); i++) {
        if (dtypes[i].type == element_usual_type(type))
            return dtypes[i].name;
    }
    return NULL;
}

/* ---- The header ---- */

/* The input must have at least the length. */
static uint64_t header_nbytes(struct text content)
{
    uint64_t nbytes;

    memcpy(&nbytes, content.bytes, sizeof nbytes);
    return nbytes;
}

static const sercat_node *read_header(struct reader *reader, struct text content)
{
    sercat_context *context = reader->context;
    const char *fault = NULL;

    if (content.nbytes < LENGTH_NBYTES || header_nbytes(content) > content.nbytes - LENGTH_NBYTES)
        fault = "the file ends inside its header";
    else if (header_nbytes(content) > SAFETENSORS_MAX_HEADER_NBYTES)
        fault = "the header is longer than the 100 MB that safetensors allows";
    if (fault) {
        sercat_report(context, SERCAT_INVALID, content.bytes, NULL, "%s", fault);
        return NULL;
    }

    struct text text = {content.bytes + LENGTH_NBYTES, header_nbytes(content)};
    if (!text_starts_with(text, "{") || !text_is_utf8(text)) {
        sercat_report(context, SERCAT_INVALID, text.bytes, NULL,
                      "the header must be UTF-8 and begin with {");
        return NULL;
    }
    reader->data = text_skip(content, LENGTH_NBYTES + text.nbytes);
    return sercat_read_as(context, "json", "the header",
                          sercat_input_from_memory(context, text.bytes, text.nbytes));
}

static bool check_names(sercat_context *context, const sercat_node *record, const struct path *path)
{
    struct hash_table seen = {0};
    bool ok = true;

    for (struct cursor cursor = cursor_start(record); ok && cursor_next(&cursor);) {
        struct path member_path = path_item(path, &cursor);
        ok = hash_table_put(&seen, cursor.label, 1) == 0 ||
             path_report(context, SERCAT_INVALID, node_source(cursor.item), &member_path,
                         "the header has this name twice");
    }
    hash_table_free(&seen);
    return ok;
}

static bool check_metadata(sercat_context *context, const sercat_node *metadata,
                           const struct path *path)
{
    bool ok = node_kind(metadata) == SERCAT_RECORD || node_kind(metadata) == SERCAT_NULL;

    for (struct cursor cursor = cursor_start(metadata); ok && cursor_next(&cursor);)
        ok = node_kind(cursor.item) == SERCAT_STRING;
    return ok ? check_names(context, metadata, path)
              : path_report(context, SERCAT_INVALID, node_source(metadata), path,
                            "the metadata must be a record of strings");
}

/* ---- One array ---- */

/* Returns what is wrong with the entry, or NULL. */
static const char *parse_entry(const struct reader *reader, const sercat_node *node,
                               struct header_entry *entry)
{
    uint64_t offsets[SERCAT_MAX_RANK];
    size_t noffsets;
    struct text type;

    if (!node_get_string(node_member(node, "dtype"), &type))
        return "an array needs a dtype";
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (text_equals(type, dtypes[i].name))
            entry->dtype = &dtypes[i];
    }
    if (!entry->dtype)
        return context_printf(reader->context, "safetensors has no dtype %s",
                              node_description(reader->context, node_member(node, "dtype")));
    if (!header_get_sizes(node_member(node, "shape"), entry->shape, &entry->rank))
        return "shape must be a list of at most 64 sizes";
    if (!header_get_sizes(node_member(node, "data_offsets"), offsets, &noffsets) || noffsets != 2 ||
        offsets[0] > offsets[1])
        return "data_offsets must be a start and an end";
    entry->extent.offset = offsets[0];
    entry->extent.nbytes = offsets[1] - offsets[0];

    uint64_t nbits = sercat_shape_product(entry->rank, entry->shape, entry->dtype->nbits);
    if (nbits % 8 != 0 || nbits / 8 != entry->extent.nbytes)
        return "data_offsets do not fit the shape and the dtype";
    return offsets[1] > reader->data.nbytes ? "the file ends before this array does" : NULL;
}

static bool add_array(struct reader *reader, const sercat_node *node, const struct path *path)
{
    sercat_context *context = reader->context;
    struct header_entry entry = {.extent.name = path->name};
    const char *fault = parse_entry(reader, node, &entry);

    if (fault)
        return path_report(context, SERCAT_INVALID, node_source(node), path, "%s", fault);
    if (node_count(node) > 3) {
        if (!check_names(context, node, path))
            return false;
        path_report(context, SERCAT_DEPARTURE, node_source(node), path,
                    "an array has only dtype, shape and data_offsets");
    }
    reader->extents[reader->nextents++] = entry.extent;
    builder_set_name(reader->builder, path->name);
    sercat_set_role(reader->builder, SERCAT_DATASET);
    if (entry.dtype->type == SERCAT_TYPE_NONE) {
        const char *reason = context_printf(context, "sercat has no type %s", entry.dtype->name);
        sercat_add_placeholder(reader->builder, &(sercat_storage){.unread = reason});
    } else {
        sercat_add_array(reader->builder, sercat_element_of(entry.dtype->type),
                         reader->data.bytes + entry.extent.offset, entry.rank, entry.shape,
                         SERCAT_ROW_MAJOR);
    }
    return !builder_has_failed(reader->builder);
}

/* ---- The whole ---- */

const sercat_node *safetensors_add_arrays(sercat_builder *builder, const sercat_input *input)
{
    sercat_context *context = builder_context(builder);
    struct reader reader = {.context = context, .builder = builder};
    const sercat_node *header = read_header(&reader, input->content);
    bool ok = true;

    if (!header || !check_names(context, header, NULL) ||
        !(reader.extents =
              sercat_allocate_array(context, node_count(header), sizeof(struct extent))))
        return NULL;
    for (struct cursor cursor = cursor_start(header);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path path = path_item(NULL, &cursor);
        ok &= name_is(cursor.label, SAFETENSORS_METADATA)
                  ? check_metadata(context, cursor.item, &path)
                  : add_array(&reader, cursor.item, &path);
    }
    return ok && header_check_extents(context, reader.data, 0, 1, reader.extents, reader.nextents)
               ? header
               : NULL;
}

static sercat_node *read_file(sercat_context *context, const sercat_input *input)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_set_role(builder, SERCAT_GROUP);
    sercat_begin_record(builder);

    const sercat_node *header = safetensors_add_arrays(builder, input);
    const sercat_node *metadata = node_member(header, SAFETENSORS_METADATA);
    if (sercat_count(metadata) > 0) {
        builder_set_name(builder, name_of(SAFETENSORS_METADATA));
        sercat_add_node(builder, metadata);
    }
    return header && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

/* cereal's binary of one string of JSON begins the same way, but has no such names in it. */
static int bid(const sercat_input *input)
{
    struct text content = input->content;

    if (content.nbytes <= LENGTH_NBYTES || content.bytes[LENGTH_NBYTES] != '{' ||
        header_nbytes(content) > SAFETENSORS_MAX_HEADER_NBYTES)
        return SERCAT_BID_NO;

    struct text header = text_skip(content, LENGTH_NBYTES);
    if (header.nbytes > header_nbytes(content))
        header.nbytes = header_nbytes(content);
    if (memmem(header.bytes, header.nbytes, "\"data_offsets\"", strlen("\"data_offsets\"")) ||
        text_starts_with(header, "{\"" SAFETENSORS_METADATA))
        return SERCAT_BID_CERTAIN;
    /* A file without arrays, or one that ends early in its header. It beats a guess at a binary. */
    bool has_no_data = header_nbytes(content) >= content.nbytes - LENGTH_NBYTES;
    return has_no_data ? SERCAT_BID_POSSIBLE + 2 : SERCAT_BID_NO;
}

const void *safetensors_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "named arrays, as Hugging Face stores models",
        .extensions = ".safetensors",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_KEEPS_STORAGE | SERCAT_BY_NAME | SERCAT_ARRAYS_ONLY,
        .bid = bid,
        .read = read_file,
        .write = safetensors_write,
        .separator = '.',
    };

    return &encoding;
}
