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

bool safetensors_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

#endif
