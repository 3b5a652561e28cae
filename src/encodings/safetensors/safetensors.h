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

/* How the names of a model's files begin, unless it is PEFT's or diffusers'. */
#define SAFETENSORS_STEM "model"
/* The pattern of the numbers in a shard's name. */
#define SAFETENSORS_NUMBERS "-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9]"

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

/* ---- A model's directory ---- */

/* What its reader leaves in the context for its writer. */
struct shards_layout {
    const char *stem;         /* of the names that its library looks for, such as "adapter_model" */
    const sercat_node *files; /* records that have the names of the files, and of their arrays */
    size_t nfiles;
    const sercat_node *index; /* or NULL */
    const char *index_name;
    struct text index_text;
};

/* Whether a file of the weights is PyTorch's, and not safetensors. */
bool shards_is_state_dict(const char *file);

/* ---- The marker "format": "pt", by which transformers knows the weights of PyTorch ---- */

/* Metadata, which may be NULL, with the marker unless it names a format already. */
const sercat_node *safetensors_add_marker(sercat_context *context, const sercat_node *metadata);
/* A view without the marker, and without its metadata if that held nothing else. */
const sercat_node *safetensors_drop_marker(sercat_context *context, const sercat_node *view);

#endif
