/* The bytes of a binary archive, taken in order as typed values, for reader.c. */
#ifndef SERCAT_FAMILIES_CEREAL_BINARY_STREAM_H
#define SERCAT_FAMILIES_CEREAL_BINARY_STREAM_H

#include "declaration/declaration.h"

struct stream {
    sercat_context *context;
    const char *next;
    const char *end;
    bool is_big_endian;
    uint64_t swapped; /* the last scalar, if is_big_endian */
};

/* Each of these moves past what it reads, or reports why it cannot. Nodes get their source. */

/* The next nbytes, which are a value of the type called what. */
const char *stream_take(struct stream *stream, uint64_t nbytes, const char *what,
                        const struct path *path);
/* A scalar for element_load(), in the machine's byte order. It lasts until the next call. */
const void *stream_scalar_bytes(struct stream *stream, enum sercat_type type,
                                const struct path *path);
bool stream_scalar(struct stream *stream, enum sercat_type type, const struct path *path,
                   sercat_node *node);
bool stream_string(struct stream *stream, const struct path *path, sercat_node *node);

/* Checks a count, which was found at position, against the bytes left and against --max-size. */
bool stream_has_items(const struct stream *stream, uint64_t nitems, const struct type *item,
                      const char *position, const struct path *path);

/*
 * Whether nitems that passed that check can be read as one vector. If they can be packed but hold
 * a fault, reading them one by one will find it.
 */
bool stream_has_vector(const struct stream *stream, uint64_t nitems, const struct type *item);
/* Borrows the input, unless its byte order is not the machine's. */
bool stream_vector(struct stream *stream, uint64_t nitems, const struct type *item,
                   sercat_node *vector);

#endif
