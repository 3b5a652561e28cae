/*
 * What the two halves of the reader share. A file is little-endian, and has these parts:
 *
 *     "GGUF", the version, the number of arrays, the number of metadata
 *     for each of the metadata: its key, the number of its type, and its value
 *     for each array: its name, its rank, its shape, the number of its type, and its offset
 *     the data of each array, aligned
 */
#ifndef SERCAT_ENCODINGS_GGUF_READER_H
#define SERCAT_ENCODINGS_GGUF_READER_H

#include "base/hash_table.h"
#include "tree/builder.h"

#define GGUF_METADATA "__metadata__"

struct gguf_reader {
    sercat_context *context;
    sercat_builder *builder;
    struct text file;
    struct text rest; /* of the header */
    uint64_t alignment;
};

/* Takes an unsigned integer of four or eight bytes. */
bool gguf_take_integer(struct gguf_reader *reader, size_t nbytes, uint64_t *value);
/* Takes a name, which must not be among those that were seen before. */
bool gguf_take_name(struct gguf_reader *reader, struct hash_table *seen, name_id *name);
/* Fails unless the rest has room for count things of at least least_nbytes each. */
bool gguf_has_room(struct gguf_reader *reader, uint64_t count, size_t least_nbytes);

/* Takes the metadata, as a record, and sets the alignment that they give. */
const sercat_node *gguf_take_metadata(struct gguf_reader *reader, uint64_t count);

#endif
