/* MessagePack, with the arrays that Flax stores in it. */
#ifndef SERCAT_PLUGINS_MSGPACK_MSGPACK_PLUGIN_H
#define SERCAT_PLUGINS_MSGPACK_MSGPACK_PLUGIN_H

#include "plugins/common.h"

#include <msgpack.h>

/* ---- Tokens ---- */

/* The bytes that are still to be read. Copy it to look ahead. */
struct tokens {
    const char *next;
    const char *end;
    msgpack_zone *zone; /* the library wants one, but puts nothing in it for a token */
};

/*
 * Takes a value, or the start of an array or a map: that has a size, and its items are the next
 * tokens. Strings are borrowed. False, without a report or a move, if no whole token is there.
 */
bool tokens_take(struct tokens *tokens, msgpack_object *token);
/* Takes a token only if it has that type. */
bool tokens_take_type(struct tokens *tokens, msgpack_object_type type, msgpack_object *token);
/* Passes over a value with all that is inside it. */
bool tokens_skip_value(struct tokens *tokens);
/* The tokens inside an extension. */
struct tokens tokens_inside(const struct tokens *outer, const msgpack_object_ext *extension);

bool token_is_string(const msgpack_object *token, const char *string);

/* ---- Reading ---- */

struct reader {
    sercat_context *context;
    sercat_builder *builder;
    struct tokens tokens;
    bool has_failed; /* in a function below, which has reported it */
};

/* These add what Flax would have made. False, with nothing added or taken, for any other value. */
bool flax_add_extension(struct reader *reader, const msgpack_object_ext *extension);
/* The start of a map with that many members has just been taken. */
bool flax_add_chunked_array(struct reader *reader, uint32_t nmembers);

#endif
