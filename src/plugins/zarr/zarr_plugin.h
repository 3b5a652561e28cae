/* What the parts of the Zarr plugin share. */
#ifndef SERCAT_PLUGINS_ZARR_PLUGIN_H
#define SERCAT_PLUGINS_ZARR_PLUGIN_H

#include "plugins/codecs.h"
#include "plugins/common.h"

#define MAX_RANK 32
#define MAX_NSTEPS 8
#define ENCODING_NAME "zarr"
/* The name of a dataset that is the whole view. */
#define ROOT_VALUE "$value"
/* The attribute in which xarray keeps the names of an array's dimensions in version 2. */
#define DIMENSIONS_ATTRIBUTE "_ARRAY_DIMENSIONS"

/* A group or an array in a store that is being read. */
struct zarr_node {
    sercat_context *context;
    const sercat_input *directory;
    const char *path; /* from the store's root: empty, or with a slash at the end */
    bool is_zipped;
};

/* What a storage's details tell the writer. */
struct zarr_details {
    /* Of an array. */
    struct zarr_array *array;
    const struct step_kind *compressor; /* or NULL */
    struct codec_settings settings;
    const sercat_node *fill_value; /* as version 2 spells it, or NULL to go by the storage's fill */

    /* Of the root. */
    bool is_consolidated;
    bool is_array; /* the group stands for a store that is one array with attributes */
};

/* ---- Steps: filters, compressors and checksums, each of which turns bytes into bytes ---- */

/* Bytes on their way through the steps. */
struct chunk_data {
    const uint8_t *bytes;
    size_t nbytes;
    uint8_t *memory;        /* from malloc() if they are no longer the file's own, or NULL */
    size_t expected_nbytes; /* a guess at what they expand to */
    size_t max_nbytes;
};

struct step {
    const struct step_kind *kind;
    const sercat_element *decoded; /* the numbers that a filter gives */
    const sercat_element *encoded; /* and those that it takes */
    double scale;
    double offset;
    size_t item_nbytes;    /* of shuffled items, or of labels */
    const uint8_t *labels; /* the item for each category */
    size_t nlabels;
    bool is_first; /* a checksum comes before the data */
};

enum step_class {
    STEP_FILTER, /* works on numbers; in version 3, before they become bytes */
    STEP_SHUFFLE,
    STEP_COMPRESSOR,
    STEP_CHECKSUM
};

struct zarr_array;

/*
 * Decoding runs on any thread, so it cannot report. Here and below, a function that returns a
 * string returns NULL for success, and otherwise the fault.
 */
struct step_kind {
    const char *name;
    enum step_class class;
    enum codec codec; /* of a compressor */
    const char *(*decode)(const struct step *step, struct chunk_data *data);
    bool (*configure)(struct zarr_array *array, const sercat_node *settings, struct step *step);
    const char *storage_name; /* of a compressor: its name in sercat_storage */
    /* Of a filter: makes one item in the machine's byte order. item holds the last, or zeros. */
    bool (*decode_item)(const struct step *step, long double encoded, uint8_t *item);
};

/* How the chunks of an array, or those inside a shard, are encoded. */
struct chain {
    uint64_t shape[MAX_RANK];
    uint64_t axes[MAX_RANK]; /* their order inside a chunk, slowest first */
    size_t nsteps;
    struct step steps[MAX_NSTEPS]; /* in the order of encoding */
    bool is_big_endian;            /* in version 3 */
    bool has_lengths;              /* each item comes after its length */

    /* If the chunk is a shard. */
    struct chain *inner;
    struct chain *index;
    bool index_is_first;
};

/* How the files of chunks are named, as in "0.1" or "c/0/1". */
struct key_style {
    char separator;
    bool begins_with_c;
};

struct stored_chunk {
    uint64_t place;   /* in the grid, in row-major order */
    bool is_reported; /* as damaged: a shard may be read in several regions, but is listed once */
};

/* An array of either version. */
struct zarr_array {
    struct zarr_node node;
    sercat_storage storage;
    struct zarr_details details;
    uint64_t shape[MAX_RANK];
    struct chain chain;
    bool has_dimension_names; /* in version 3 */
    struct key_style keys;
    bool may_be_nested; /* early writers put chunks in directories without saying so */

    /* In memory, a string of any length is a sercat_sequence, since it may hold NUL. */
    size_t item_nbytes;
    const uint8_t *stored_fill; /* in the file's byte order */

    /* The chunks that exist, in the order of their places. Listed on first use. */
    bool is_listed;
    struct stored_chunk *chunks;
    size_t nchunks;
    size_t capacity;
};

/* A region of an array, while chunks are copied into it. */
struct zarr_region {
    const struct zarr_array *array;
    const sercat_region *box;
    uint8_t *items;
    size_t max_nbytes;       /* that a chunk may expand to */
    sercat_context *context; /* keeps items of varying length; only its own thread decodes those */
};

struct zarr_chunk {
    const struct chain *chain;
    const uint8_t *bytes;
    size_t nbytes;
    uint64_t origin[MAX_RANK]; /* the index of its first item */
};

/* reader.c */
sercat_node *zarr_read(sercat_context *context, const sercat_input *input);
bool is_metadata_name(const char *name);
/* Warns of an entry of a node's directory that is no part of the store. Returns true. */
bool warn_of_stray(sercat_context *context, const struct zarr_node *node, const char *name);
sercat_node *finch_read(sercat_context *context, const sercat_input *input);

/* version2.c and version3.c fill in an array from its metadata, with the help of metadata.c. */
bool version2_read_array(struct zarr_array *array, const sercat_node *metadata);
bool version3_read_array(struct zarr_array *array, const sercat_node *metadata);
/* Refuses the members of a zarr.json that are unknown and must be understood. */
bool version3_check_members(const struct zarr_node *node, const sercat_node *metadata);
/* A choice in a zarr.json is a name, or a record of a name and a configuration. */
const char *choice_name(sercat_context *context, const sercat_node *choice);
const sercat_node *choice_setting(sercat_context *context, const sercat_node *choice,
                                  const char *name);
const char *choice_text(sercat_context *context, const sercat_node *choice, const char *name);

/* version3_types.c */
const sercat_element *version3_read_type(const struct zarr_node *node, const sercat_node *choice,
                                         bool is_big_endian);
/* NumPy's name for a type of a fixed size, without the byte order, or NULL. choice may be NULL. */
const char *version3_spell_type(sercat_context *context, const char *name,
                                const sercat_node *choice);

/* metadata.c */
bool is_absent(const sercat_node *node); /* NULL, or null */
/* Returns false. The message begins with the node's path, unless it may become that of $unread. */
bool node_report(const struct zarr_node *node, enum sercat_problem problem, const char *format, ...)
    SERCAT_PRINTF(3, 4);
/* Whether a node is a list of that many integers, none negative. */
bool metadata_get_numbers(const sercat_node *list, size_t nitems, uint64_t *numbers);
bool metadata_read_shapes(struct zarr_array *array, const sercat_node *shape,
                          const sercat_node *chunk_shape);
bool metadata_read_separator(struct zarr_array *array, const char *given, char otherwise);
/* A type as NumPy spells it, "<f8", or one of the small floats that it lacks, "bfloat16". */
const sercat_element *metadata_parse_type(sercat_context *context, const char *name);
void metadata_set_type(struct zarr_array *array, const sercat_element *element);
/* The last step: reads the fill value, and checks that a chunk is within --max-size. */
bool metadata_finish(struct zarr_array *array, const sercat_node *fill_value);

/* steps.c */
/* NULL if there is none. A compressor is also found by its name in sercat_storage. */
const struct step_kind *step_kind_named(const char *name);
bool step_add(struct zarr_array *array, struct chain *chain, const char *name,
              const sercat_node *settings);
/* Undoes all steps of a chain. The caller frees data->memory, also after a fault. */
const char *steps_decode(const struct chain *chain, struct chunk_data *data);
/* Room for the result of a step, or NULL. chunk_data_replace() takes it over. */
uint8_t *chunk_data_allocate(const struct chunk_data *data, size_t nitems, size_t item_nbytes);
void chunk_data_replace(struct chunk_data *data, uint8_t *memory, size_t nbytes);
extern const char fault_too_large[];

/* filters.c: ended by one without a name. */
extern const struct step_kind filter_kinds[];

static inline bool element_has_class(const sercat_element *element, unsigned classes)
{
    return (sercat_traits_of(element->type)->type_class & classes) != 0;
}

/* fill.c: stores a value in a zeroed item. False, without a report, if it does not fit. */
bool fill_parse(sercat_context *context, const sercat_node *value, const sercat_element *element,
                uint8_t *item);
/* The reverse for version 2. It adds null for what that cannot spell, and is then false. */
bool fill_add(sercat_builder *builder, const sercat_element *element, const uint8_t *item);

/* Sets zeroed items to a fill, which may be NULL. */
void fill_repeat(const uint8_t *fill, size_t item_nbytes, uint8_t *items, size_t nitems);

/* decode.c */
bool chunk_overlaps(const struct zarr_region *region, const struct zarr_chunk *chunk);
/* Copies the part of a chunk that lies in the region. */
const char *chunk_decode(const struct zarr_region *region, const struct zarr_chunk *chunk);
/* Visits the chunks in a shard that reach into the region. The shard's own steps must be undone. */
const char *shard_each(const struct zarr_region *region, const struct zarr_chunk *shard,
                       const char *(*visit)(void *state, const struct zarr_chunk *chunk),
                       void *state);

/* chunks.c: adds the array's value, which is read on demand. */
bool chunks_add_array(struct zarr_array *array, sercat_builder *builder);

/* keys.c */
/* Lists the chunks that exist, unless that has been done. */
bool keys_list(sercat_context *context, struct zarr_array *array);
/* The first of them whose place in the grid is that of an index, or comes after it. */
size_t keys_find(const struct zarr_array *array, const uint64_t *index);
/* The index of the first item of the chunk at a place in the grid. */
void keys_locate(const struct zarr_array *array, uint64_t place, uint64_t *origin);
/* The name of that chunk's file, in a grid of chunks of that shape. */
const char *keys_spell(sercat_context *context, struct key_style style, size_t rank,
                       const uint64_t *chunks, const uint64_t *origin);
/* As sercat_storage needs it. */
bool keys_count(sercat_context *context, const sercat_storage *storage, uint64_t *nstored,
                uint64_t *nchunks);

/* ---- Writing ---- */

/* A group or an array in a store that is being written. */
struct zarr_target {
    sercat_context *context;
    sercat_output *output;
    const char *path;            /* empty, or with a slash at the end */
    sercat_output *consolidated; /* collects all metadata as members of a JSON object, or NULL */
};

/* An array as it is written. */
struct zarr_plan {
    sercat_storage storage; /* with chunks, and with a fill only if the metadata states it */
    bool has_lengths;       /* its items are sercat_sequence */
    const struct step_kind *compressor;
    struct codec_settings settings;
};

/* scales.c */

bool is_scale(sercat_context *context, const sercat_node *dataset);
/* NetCDF-4 keeps a dimension that has no coordinates as a scale whose values mean nothing. */
bool is_bare_dimension(sercat_context *context, const sercat_node *dataset);
/* A list. NULL if the dataset has names already, or an axis that has not exactly one scale. */
const sercat_node *name_dimensions(sercat_context *context, const sercat_child *dataset);

/* writer.c */
bool zarr_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* write_array.c: plan->storage.element is NULL if the dataset is a loss that was allowed. */
bool plan_array(sercat_context *context, const sercat_node *dataset, struct zarr_plan *plan);
/* These return JSON text, or NULL on failure: that of a string, and that of .zarray. */
const char *json_quote(sercat_context *context, const char *text, size_t nbytes);
const char *plan_describe(sercat_context *context, struct zarr_plan *plan);

/* write_chunks.c */
bool chunks_write(const struct zarr_target *target, const struct zarr_plan *plan,
                  const sercat_node *dataset);

#endif
