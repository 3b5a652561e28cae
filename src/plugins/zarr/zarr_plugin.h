/* What the parts of the Zarr plugin share. */
#ifndef SERCAT_PLUGINS_ZARR_PLUGIN_H
#define SERCAT_PLUGINS_ZARR_PLUGIN_H

#include <sercat/plugin.h>

#define MAX_RANK 32

/* A group or an array in a store. */
struct zarr_node {
    sercat_context *context;
    const sercat_input *directory;
    const char *path; /* from the store's root: empty, or with a slash at the end */
};

enum compressor {
    COMPRESSOR_NONE,
    COMPRESSOR_DEFLATE, /* in a zlib or a gzip wrapper */
    COMPRESSOR_ZSTD,
    COMPRESSOR_BLOSC
};

struct zarr_type {
    const sercat_dtype *dtype;
    char byte_order;
    char kind; /* NumPy's letter; 'V' for a record */
    size_t nbytes;
};

/* An array's metadata, of either version. */
struct zarr_array {
    struct zarr_type type;
    size_t rank;
    uint64_t shape[MAX_RANK];
    uint64_t chunk_shape[MAX_RANK];
    uint64_t axes[MAX_RANK]; /* their order inside a chunk, slowest first */
    enum compressor compressor;
    bool keys_begin_with_c;
    char separator;
    const sercat_node *fill_value;
};

/* reader.c */
sercat_node *zarr_read(sercat_context *context, const sercat_input *input);
sercat_node *finch_read(sercat_context *context, const sercat_input *input);

/* layout.c */
bool layout_from_version2(const struct zarr_node *place, const sercat_node *metadata,
                          struct zarr_array *layout);
bool layout_from_version3(const struct zarr_node *place, const sercat_node *metadata,
                          struct zarr_array *layout);

/* fill.c: stores a fill value in a zeroed item. False, without a report, if it does not fit. */
bool fill_encode(sercat_context *context, const sercat_node *value, const struct zarr_type *type,
                 uint8_t *item);

/* chunks.c: all items of an array in row-major order, and in the byte order of the store. */
const void *chunks_read(const struct zarr_node *place, const struct zarr_array *layout);

/* writer.c */
bool zarr_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* plugin.c: strings that the context owns. */
char *text_printf(sercat_context *context, const char *format, ...) SERCAT_PRINTF(2, 3);
/* Empty for NULL and for anything but a string. */
const char *text_of_node(sercat_context *context, const sercat_node *node);
const char *text_of_member(sercat_context *context, const sercat_node *record, const char *name);

/* Reports "PATH: message" and returns false. */
bool place_report(const struct zarr_node *place, enum sercat_problem problem, const char *format,
                  ...) SERCAT_PRINTF(3, 4);

#endif
