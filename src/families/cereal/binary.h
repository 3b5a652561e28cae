/* The parts of the encodings binary and portable. */
#ifndef SERCAT_FAMILIES_CEREAL_BINARY_H
#define SERCAT_FAMILIES_CEREAL_BINARY_H

#include "declaration/cereal.h"
#include "declaration/walk.h"
#include "tree/decoding.h"

/*
 * Reads by the declaration, and returns the typed tree that cereal's JSON archive of the same
 * values has. It borrows the input, all of which must be used. On a fault it sets partial.
 */
sercat_node *binary_read(sercat_context *context, const sercat_input *input,
                         struct decoding *decoding, bool is_portable);

/* Little-endian, with nothing before it. Fails at a value that has no stored type. */
bool binary_write(sercat_context *context, const sercat_node *tree, sercat_output *output);
/* The same after a mark, in the byte order that the settings give. */
bool binary_write_portable(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* The hook offsets of both. */
void binary_offsets(sercat_context *context, const sercat_input *input,
                    const sercat_reading *reading, const sercat_node *stored,
                    void (*visit)(const sercat_range *range, void *state), void *state);

/* ---- binary_stream.c: the bytes, taken in order as typed values ---- */

struct stream {
    sercat_context *context;
    const char *next;
    const char *end;
    enum sercat_type size_type;
    bool is_big_endian;
};

/* Each of these moves past what it reads, or reports why it cannot. Nodes get their source. */

/* The next nbytes, which are a value of the type called what. */
const char *stream_take(struct stream *stream, uint64_t nbytes, const char *what,
                        const struct path *path);
bool stream_scalar(struct stream *stream, enum sercat_type type, const struct path *path,
                   sercat_node *node);
bool stream_string(struct stream *stream, const struct path *path, sercat_node *node);
bool stream_bitset(struct stream *stream, const struct type *type, const struct path *path,
                   sercat_node *node);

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

/* ---- binary_skim.c and binary_load.c: quick paths, for lengths of 64 bits ---- */

struct skimmer {
    const char *end;
    bool is_big_endian;
    struct history *history; /* whose context may be given reports */
    bool is_plain;           /* becomes false at a string that fails skim_is_plain_text() */
    unsigned depth;
};

/* Whether skim_value() and skim_load_items() support a type. Its parts must be asked about too. */
bool skim_can_check(const struct type *type, bool is_big_endian);
bool skim_can_load(const struct type *type);
/* UTF-8 without NUL. */
bool skim_is_plain_text(struct text text);
/* Checks one value and its views, and returns its end. After NULL, the reader must decide. */
const char *skim_value(struct skimmer *skimmer, const struct type *type, const char *next);
/* The list of nitems that have passed that check, and are little-endian. */
sercat_node *skim_load_items(struct history *history, const struct type *item, uint64_t nitems,
                             const char *bytes);

/* ---- binary_columns.c ---- */

/* For a piece_state whose items can be loaded, are their own view, and do not hold themselves. */
list_splitter binary_split;

/* ---- Long lists ---- */

/*
 * A list of the next nitems, or NULL after a report to the stream's context. Long lists are
 * deferred only if the input that holds the bytes is given.
 */
sercat_node *binary_read_items(struct stream *stream, const struct history *history,
                               const sercat_input *input, const struct type *item, uint64_t nitems);

/*
 * Makes a deferred list of the next nitems, which lie in the input. False, with nothing changed or
 * reported, if the list is short, has a fault, or cannot be deferred. The lists inside it then
 * need no second try, up to *tried_end.
 */
bool binary_defer_list(struct stream *stream, struct history *history, const sercat_input *input,
                       const struct type *item, uint64_t nitems, const char **tried_end,
                       sercat_node *list);

#endif
