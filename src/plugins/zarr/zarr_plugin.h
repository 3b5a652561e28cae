/*
 * What the parts of the Zarr plugin share. Zarr's data types are NumPy's, so an array is read by
 * assembling a .npy file from its chunks and handing that to the npy encoding.
 */
#ifndef SERCAT_PLUGINS_ZARR_PLUGIN_H
#define SERCAT_PLUGINS_ZARR_PLUGIN_H

#include <sercat/plugin.h>

#define MAX_RANK 32
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

/* A group or an array in a store. */
struct place {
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

struct data_type {
    const char *descr; /* as a .npy header spells it */
    char byte_order;
    char kind; /* NumPy's letter; 'V' for a record */
    size_t nbytes;
};

/* An array's metadata, of either version. */
struct layout {
    struct data_type type;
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
bool layout_from_version2(const struct place *place, const sercat_node *metadata,
                          struct layout *layout);
bool layout_from_version3(const struct place *place, const sercat_node *metadata,
                          struct layout *layout);

/* data_type.c */
bool data_type_from_version2(const struct place *place, const sercat_node *dtype,
                             struct data_type *type);
bool data_type_from_version3(const struct place *place, const char *name, char byte_order,
                             struct data_type *type);

/* fill.c: stores a fill value in a zeroed item. False, without a report, if it does not fit. */
bool fill_encode(sercat_context *context, const sercat_node *value, const struct data_type *type,
                 uint8_t *item);

/* chunks.c */
const sercat_node *chunks_read(const struct place *place, const struct layout *layout);

/* decompress.c: false, without a report, unless the result has exactly nbytes. */
bool decompress(enum compressor compressor, const uint8_t *packed, size_t packed_nbytes,
                uint8_t *bytes, size_t nbytes);

/* writer.c */
bool zarr_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* text.c: strings that the context owns. */
char *text_printf(sercat_context *context, const char *format, ...) SERCAT_PRINTF(2, 3);
/* Empty for NULL and for anything but a string. */
const char *text_of_node(sercat_context *context, const sercat_node *node);
const char *text_of_member(sercat_context *context, const sercat_node *record, const char *name);

/* Reports "PATH: message" and returns false. */
bool place_report(const struct place *place, enum sercat_problem problem, const char *format, ...)
    SERCAT_PRINTF(3, 4);

#endif
