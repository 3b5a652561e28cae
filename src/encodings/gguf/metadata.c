/* The values of a GGUF header. */
#include "encodings/gguf/reader.h"

#include <inttypes.h>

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

bool gguf_has_room(struct gguf_reader *reader, uint64_t count, size_t least_nbytes)
{
    return count <= reader->rest.nbytes / least_nbytes ||
           sercat_report(reader->context, SERCAT_INVALID, reader->rest.bytes, NULL,
                         "the file ends inside its header");
}

static bool take_items(struct gguf_reader *reader, uint64_t count, size_t item_nbytes,
                       struct text *bytes)
{
    if (!gguf_has_room(reader, count, item_nbytes))
        return false;
    *bytes = (struct text){reader->rest.bytes, (size_t)count * item_nbytes};
    reader->rest = text_skip(reader->rest, bytes->nbytes);
    return true;
}

bool gguf_take_integer(struct gguf_reader *reader, size_t nbytes, uint64_t *value)
{
    struct text bytes;

    *value = 0;
    if (!take_items(reader, 1, nbytes, &bytes))
        return false;
    memcpy(value, bytes.bytes, nbytes);
    return true;
}

static bool take_string(struct gguf_reader *reader, struct text *string)
{
    uint64_t nbytes;

    return gguf_take_integer(reader, sizeof(uint64_t), &nbytes) &&
           take_items(reader, nbytes, 1, string);
}

bool gguf_take_name(struct gguf_reader *reader, struct hash_table *seen, name_id *name)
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

static bool take_type(struct gguf_reader *reader, uint64_t *type)
{
    const char *position = reader->rest.bytes;

    return gguf_take_integer(reader, sizeof(uint32_t), type) &&
           (*type < COUNT_OF(value_types) ||
            sercat_report(reader->context, SERCAT_INVALID, position, NULL,
                          "GGUF has no type of value with the number %" PRIu64, *type));
}

/* Adds one number if the rank is 0, and otherwise a vector of count. */
static bool add_numbers(struct gguf_reader *reader, sercat_builder *builder, enum sercat_type type,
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

static bool add_value(struct gguf_reader *reader, sercat_builder *builder, uint64_t type)
{
    struct text string;
    uint64_t count;

    if (type == VALUE_STRING)
        return take_string(reader, &string) && builder_add_string(builder, string, string.bytes);
    if (type != VALUE_LIST)
        return add_numbers(reader, builder, value_types[type], 0, 1);
    if (!take_type(reader, &type) || !gguf_take_integer(reader, sizeof(uint64_t), &count))
        return false;
    if (value_types[type] != SERCAT_TYPE_NONE)
        return add_numbers(reader, builder, value_types[type], 1, count);

    bool ok = sercat_begin_list(builder);
    for (uint64_t i = 0; ok && i < count; i++)
        ok = add_value(reader, builder, type);
    return ok && sercat_end(builder);
}

static bool find_alignment(struct gguf_reader *reader, const sercat_node *metadata)
{
    const sercat_node *given = sercat_member(reader->context, metadata, "general.alignment");

    reader->alignment = DEFAULT_ALIGNMENT;
    return !given ||
           (node_get_unsigned(given, &reader->alignment) && reader->alignment <= UINT32_MAX &&
            __builtin_popcountll(reader->alignment) == 1) ||
           sercat_report(reader->context, SERCAT_INVALID, NULL, NULL,
                         "general.alignment must be a power of two");
}

const sercat_node *gguf_take_metadata(struct gguf_reader *reader, uint64_t count)
{
    sercat_builder *builder = sercat_builder_new(reader->context);
    struct hash_table seen = {0};
    bool ok = sercat_begin_record(builder);

    for (uint64_t i = 0; ok && i < count; i++) {
        name_id key;
        uint64_t type;

        ok = gguf_take_name(reader, &seen, &key) && take_type(reader, &type);
        if (ok) {
            builder_set_name(builder, key);
            ok = add_value(reader, builder, type);
        }
    }
    hash_table_free(&seen);

    const sercat_node *metadata = ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
    return metadata && find_alignment(reader, metadata) ? metadata : NULL;
}
