/*
 * A safetensors file is the length of its header in eight bytes, the header, and the data. The
 * header is a JSON record with a {"dtype", "shape", "data_offsets"} for each array.
 */
#ifndef SERCAT_ENCODINGS_SAFETENSORS_SAFETENSORS_H
#define SERCAT_ENCODINGS_SAFETENSORS_SAFETENSORS_H

#include "sercat/container.h"
#include "tree/builder.h"

/* The one member of a header that is no array: a record of strings. */
#define SAFETENSORS_METADATA "__metadata__"
/* The safetensors library refuses a longer header. */
#define SAFETENSORS_MAX_HEADER_NBYTES 100000000

/* The weights of a model's directory, and the pattern of the numbers in a shard's name. */
#define SAFETENSORS_WHOLE_FILE "model.safetensors"
#define SAFETENSORS_INDEX_FILE "model.safetensors.index.json"
#define SAFETENSORS_NUMBERS "-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9]"

/* The factories of two sercat_encodings: one file, and a directory of shards. */
const void *safetensors_encoding(void);
const void *safetensors_shards_encoding(void);

/* NULL if safetensors lacks the type. */
const char *safetensors_type_name(enum sercat_type type);

/* Checks a file, and adds its arrays to the record that is open. Returns its header, or NULL. */
const sercat_node *safetensors_add_arrays(sercat_builder *builder, const sercat_input *input);

/* ---- Writing ---- */

struct named_array {
    name_id name;
    const sercat_array *array;
    uint64_t offset; /* in the data of its file */
};

/* What one file holds. */
struct safetensors_contents {
    struct named_array *arrays;
    size_t narrays;
    const sercat_node *metadata; /* or NULL */
};

/* Finds the arrays of a tree, and reports all else as a loss. The context owns the result. */
bool safetensors_collect(sercat_context *context, const sercat_node *tree,
                         struct safetensors_contents *contents);
bool safetensors_write_contents(sercat_context *context, struct safetensors_contents contents,
                                sercat_output *output);

/* The writers of the two encodings. */
bool safetensors_write(sercat_context *context, const sercat_node *tree, sercat_output *output);
bool safetensors_write_shards(sercat_context *context, const sercat_node *tree,
                              sercat_output *directory);

/* ---- The marker "format": "pt" in the metadata, by which transformers knows PyTorch's weights
 * ---- */

/* Metadata, which may be NULL, with the marker unless it names a format already. */
const sercat_node *safetensors_add_marker(sercat_context *context, const sercat_node *metadata);
/* A view without the marker, and without its metadata if that held nothing else. */
const sercat_node *safetensors_drop_marker(sercat_context *context, const sercat_node *view);

#endif
