/*
 * The library decodes every value that holds no others. For an array or a map it would allocate all
 * the items that the file claims, and it stops at 32 levels, so their starts are taken here.
 */
#include "plugins/msgpack/msgpack_plugin.h"

#include <string.h>

/* A short container has its size in the low half of its first byte. Others have 2 or 4 bytes. */
enum first_byte {
    SHORT_MAP = 0x80,
    SHORT_ARRAY = 0x90,
    ARRAY_16 = 0xDC,
    ARRAY_32,
    MAP_16,
    MAP_32
};

static bool is_container(uint8_t first)
{
    return (first & 0xE0) == SHORT_MAP || (first >= ARRAY_16 && first <= MAP_32);
}

static bool take_start(struct tokens *tokens, msgpack_object *token)
{
    const uint8_t *bytes = (const uint8_t *)tokens->next;
    size_t width = bytes[0] < ARRAY_16 ? 0 : bytes[0] == ARRAY_16 || bytes[0] == MAP_16 ? 2 : 4;
    uint32_t size = width == 0 ? bytes[0] & 0x0F : 0;

    if (width >= (size_t)(tokens->end - tokens->next))
        return false;
    for (size_t i = 1; i <= width; i++)
        size = size << 8 | bytes[i];
    if (bytes[0] < SHORT_ARRAY || bytes[0] >= MAP_16)
        *token = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map.size = size};
    else
        *token = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array.size = size};
    tokens->next += 1 + width;
    return true;
}

bool tokens_take(struct tokens *tokens, msgpack_object *token)
{
    size_t nbytes = 0;

    if (tokens->next == tokens->end)
        return false;
    if (is_container((uint8_t)*tokens->next))
        return take_start(tokens, token);

    msgpack_unpack_return status = msgpack_unpack(
        tokens->next, (size_t)(tokens->end - tokens->next), &nbytes, tokens->zone, token);
    if (status != MSGPACK_UNPACK_SUCCESS && status != MSGPACK_UNPACK_EXTRA_BYTES)
        return false;
    /* The library's count of an extension's bytes wraps around at the largest size. */
    if (token->type == MSGPACK_OBJECT_EXT && token->via.ext.size >= nbytes)
        return false;
    tokens->next += nbytes;
    return true;
}

bool tokens_take_type(struct tokens *tokens, msgpack_object_type type, msgpack_object *token)
{
    struct tokens ahead = *tokens;

    if (!tokens_take(&ahead, token) || token->type != type)
        return false;
    *tokens = ahead;
    return true;
}

bool tokens_skip_value(struct tokens *tokens)
{
    msgpack_object token;

    for (uint64_t nleft = 1; nleft > 0; nleft--) {
        if (!tokens_take(tokens, &token))
            return false;
        if (token.type == MSGPACK_OBJECT_ARRAY)
            nleft += token.via.array.size;
        else if (token.type == MSGPACK_OBJECT_MAP)
            nleft += 2 * (uint64_t)token.via.map.size;
        if (nleft - 1 > (uint64_t)(tokens->end - tokens->next))
            return false;
    }
    return true;
}

struct tokens tokens_inside(const struct tokens *outer, const msgpack_object_ext *extension)
{
    return (struct tokens){extension->ptr, extension->ptr + extension->size, outer->zone};
}

bool token_is_string(const msgpack_object *token, const char *string)
{
    return token->type == MSGPACK_OBJECT_STR && token->via.str.size == strlen(string) &&
           memcmp(token->via.str.ptr, string, token->via.str.size) == 0;
}
