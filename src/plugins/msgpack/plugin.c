/* From the tokens of MessagePack to a tree. */
#include "plugins/msgpack/msgpack_plugin.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define EXTENSION ".msgpack"
#define UNUSED_BYTE 0xC1
/* Nearly any bytes are tokens. These are how much evidence a bid needs: see has_evidence(). */
#define TELLING_KEY_NBYTES 3
#define TELLING_FILE_NBYTES 64

static bool add_value(struct reader *reader);

static bool take(struct reader *reader, msgpack_object *token)
{
    struct tokens *tokens = &reader->tokens;

    return tokens_take(tokens, token) ||
           sercat_report(reader->context, SERCAT_INVALID, tokens->next, NULL,
                         tokens->next < tokens->end && (uint8_t)*tokens->next == UNUSED_BYTE
                             ? "0xC1 begins no value of MessagePack"
                             : "the file ends inside a value");
}

static void add_bytes(const struct reader *reader, const char *bytes, size_t nbytes)
{
    sercat_element *element = sercat_allocate(reader->context, sizeof *element);

    *element = (sercat_element){SERCAT_TYPE_BYTES, .nbytes = nbytes};
    sercat_add_array(reader->builder, element, bytes, 0, NULL, SERCAT_ROW_MAJOR);
}

static void add_float32(const struct reader *reader, double value)
{
    float *narrow = sercat_allocate(reader->context, sizeof *narrow);

    *narrow = (float)value;
    sercat_add_array(reader->builder, sercat_element_of(SERCAT_TYPE_FLOAT32), narrow, 0, NULL,
                     SERCAT_ROW_MAJOR);
}

static bool add_extension(struct reader *reader, const msgpack_object *token)
{
    sercat_builder *builder = reader->builder;
    msgpack_timestamp time;

    if (flax_add_extension(reader, &token->via.ext))
        return !reader->has_failed;

    bool is_time = msgpack_object_to_timestamp(token, &time);
    sercat_begin_record(builder);
    set_name(builder, "$type");
    add_text(builder, is_time ? "timestamp" : "extension");
    set_name(builder, is_time ? "seconds" : "code");
    sercat_add_integer(builder, is_time ? time.tv_sec : token->via.ext.type);
    set_name(builder, is_time ? "nanoseconds" : "data");
    if (is_time)
        sercat_add_unsigned(builder, time.tv_nsec);
    else
        add_bytes(reader, token->via.ext.ptr, token->via.ext.size);
    return sercat_end(builder);
}

/* A key that is no text is named as JSON spells it. */
static bool take_key(struct reader *reader)
{
    const char *position = reader->tokens.next;
    char digits[sizeof "-18446744073709551615"];
    const char *name = digits;
    msgpack_object key;

    if (!take(reader, &key))
        return false;
    if (key.type == MSGPACK_OBJECT_STR || key.type == MSGPACK_OBJECT_BIN) {
        sercat_set_name(reader->builder, key.via.str.ptr, key.via.str.size);
        return true;
    }
    if (key.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        (void)snprintf(digits, sizeof digits, "%" PRIu64, key.via.u64);
    else if (key.type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        (void)snprintf(digits, sizeof digits, "%" PRId64, key.via.i64);
    else if (key.type == MSGPACK_OBJECT_BOOLEAN)
        name = key.via.boolean ? "true" : "false";
    else if (key.type == MSGPACK_OBJECT_NIL)
        name = "null";
    else
        return sercat_report(reader->context, SERCAT_UNSUPPORTED, position, NULL,
                             "a key must be text, an integer, a boolean or nil");
    set_name(reader->builder, name);
    return true;
}

static bool add_map(struct reader *reader, uint32_t nmembers)
{
    if (flax_add_chunked_array(reader, nmembers))
        return !reader->has_failed;

    bool ok = sercat_begin_record(reader->builder);
    for (uint32_t i = 0; ok && i < nmembers; i++)
        ok = take_key(reader) && add_value(reader);
    return ok && sercat_end(reader->builder);
}

static bool add_list(struct reader *reader, uint32_t nitems)
{
    bool ok = sercat_begin_list(reader->builder);

    for (uint32_t i = 0; ok && i < nitems; i++)
        ok = add_value(reader);
    return ok && sercat_end(reader->builder);
}

static bool add_value(struct reader *reader)
{
    msgpack_object token;

    if (!take(reader, &token))
        return false;
    switch (token.type) {
    case MSGPACK_OBJECT_MAP:
        return add_map(reader, token.via.map.size);
    case MSGPACK_OBJECT_ARRAY:
        return add_list(reader, token.via.array.size);
    case MSGPACK_OBJECT_EXT:
        return add_extension(reader, &token);
    case MSGPACK_OBJECT_BOOLEAN:
        sercat_add_boolean(reader->builder, token.via.boolean);
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        sercat_add_unsigned(reader->builder, token.via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        sercat_add_integer(reader->builder, token.via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
        add_float32(reader, token.via.f64);
        break;
    case MSGPACK_OBJECT_FLOAT64:
        sercat_add_float(reader->builder, token.via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        sercat_add_string(reader->builder, token.via.str.ptr, token.via.str.size);
        break;
    case MSGPACK_OBJECT_BIN:
        add_bytes(reader, token.via.bin.ptr, token.via.bin.size);
        break;
    default:
        sercat_add_null(reader->builder);
    }
    return true;
}

static struct tokens tokens_of(const sercat_input *input, msgpack_zone *unused_zone)
{
    size_t nbytes;
    const char *bytes = (const char *)sercat_input_bytes(input, &nbytes);

    return (struct tokens){bytes, bytes ? bytes + nbytes : NULL, unused_zone};
}

static sercat_node *read_with(sercat_context *context, const sercat_input *input,
                              sercat_reading *reading)
{
    struct reader reader = {context, sercat_builder_new(context),
                            .tokens = tokens_of(input, &(msgpack_zone){.chunk_size = 0})};

    if (!add_value(&reader))
        return NULL;
    reading->nbytes_left = (size_t)(reader.tokens.end - reader.tokens.next);
    if (reading->nbytes_left == 0 || reading->many)
        return sercat_builder_finish(reader.builder);
    sercat_report(context, SERCAT_INVALID, reader.tokens.next, NULL,
                  "%zu bytes follow the value; if they are more values, use --many",
                  reading->nbytes_left);
    return NULL;
}

/* The length of the next token if it is a string of printable ASCII; or else 0. */
static size_t measure_word(struct tokens tokens)
{
    msgpack_object token;

    if (!tokens_take_type(&tokens, MSGPACK_OBJECT_STR, &token))
        return 0;
    for (size_t i = 0; i < token.via.str.size; i++) {
        if (!isprint((uint8_t)token.via.str.ptr[i]))
            return 0;
    }
    return token.via.str.size;
}

/*
 * MessagePack has no signature. Other data seldom begins with a map whose first key is a word. It
 * is also seldom one whole array or map, unless it is very short.
 */
static bool has_evidence(const sercat_input *input)
{
    struct tokens whole = tokens_of(input, &(msgpack_zone){.chunk_size = 0});
    struct tokens inside = whole;
    msgpack_object root;

    if (!tokens_take(&inside, &root) ||
        (root.type != MSGPACK_OBJECT_MAP && root.type != MSGPACK_OBJECT_ARRAY))
        return false;
    if (root.type == MSGPACK_OBJECT_ARRAY)
        tokens_take_type(&inside, MSGPACK_OBJECT_MAP, &root);

    size_t word_nbytes = measure_word(inside);
    if (root.type == MSGPACK_OBJECT_MAP && root.via.map.size > 0 &&
        word_nbytes >= TELLING_KEY_NBYTES)
        return true;
    return (word_nbytes > 0 || whole.end - whole.next >= TELLING_FILE_NBYTES) &&
           tokens_skip_value(&whole) && whole.next == whole.end;
}

/* The name of the file is enough to beat a guess at a binary. */
static int bid(const sercat_input *input)
{
    const char *name = sercat_input_name(input);
    size_t nbytes;

    if (has_evidence(input))
        return SERCAT_BID_LIKELY;
    return sercat_input_bytes(input, &nbytes) && nbytes > 0 &&
                   strcasestr(strrchr(name, '/') ? strrchr(name, '/') : name, EXTENSION)
               ? SERCAT_BID_POSSIBLE + 3
               : SERCAT_BID_NO;
}

static const void *msgpack_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "MessagePack, with the arrays of Flax",
        .extensions = EXTENSION,
        .model = SERCAT_MODEL_VIEW,
        .flags = SERCAT_BY_NAME,
        .separator = '.',
        .bid = bid,
        .read_with = read_with,
    };

    return &encoding;
}

SERCAT_BEGIN_MANIFEST("MessagePack")
SERCAT_EXPORT("msgpack", SERCAT_ENCODING, msgpack_encoding)
SERCAT_END_MANIFEST
