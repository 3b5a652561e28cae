/* An array's metadata: .zarray in version 2, zarr.json in version 3. */
#include "zarr_plugin.h"

#include <stdlib.h>
#include <string.h>

/* The codecs of version 3, as far as they have been read. */
struct codec_list {
    const struct zarr_node *place;
    struct zarr_array *layout;
    char byte_order; /* 0 until the codec "bytes" */
};

/* Zarr's data types are NumPy's. */
static bool read_data_type(const struct zarr_node *place, const sercat_node *descr,
                           struct zarr_type *type)
{
    const char *name = text_of_node(place->context, descr);
    const sercat_dtype *dtype = sercat_parse_dtype(place->context, descr);

    if (!dtype)
        return false;
    if (*name && !strchr("<>|", *name))
        return place_report(place, SERCAT_INVALID, "the data type '%s' has no byte order", name);
    *type = (struct zarr_type){dtype, *name, (char)(*name ? name[1] : 'V'),
                               sercat_dtype_element(dtype)->nbytes};
    return type->nbytes > 0 || place_report(place, SERCAT_UNSUPPORTED, "the items have no size");
}

static const sercat_node *string_node(sercat_context *context, const char *text)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_add_string(builder, text, strlen(text));
    return sercat_builder_finish(builder);
}

static bool data_type_from_version3(const struct zarr_node *place, const char *name,
                                    char byte_order, struct zarr_type *type)
{
    static const struct {
        const char *prefix; /* the number of bits follows */
        char kind;
    } families[] = {{"int", 'i'}, {"uint", 'u'}, {"float", 'f'}, {"complex", 'c'}, {"r", 'V'}};

    if (strcmp(name, "bool") == 0)
        return read_data_type(place, string_node(place->context, "|b1"), type);
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        size_t prefix_nbytes = strlen(families[i].prefix);
        char *end;

        if (strncmp(name, families[i].prefix, prefix_nbytes) != 0)
            continue;

        unsigned long nbits = strtoul(name + prefix_nbytes, &end, 10);
        if (*end == '\0' && nbits > 0 && nbits % 8 == 0) {
            const char *descr =
                text_printf(place->context, "%c%c%lu", byte_order, families[i].kind, nbits / 8);
            return read_data_type(place, string_node(place->context, descr), type);
        }
    }
    return place_report(place, SERCAT_UNSUPPORTED, "cannot read the data type '%s'", name);
}

static bool read_number(const sercat_child *child, void *numbers)
{
    return sercat_get_unsigned(child->node, (uint64_t *)numbers + child->index);
}

static bool read_numbers(const sercat_node *list, size_t nitems, uint64_t *numbers)
{
    return list && sercat_kind_of(list) == SERCAT_LIST && sercat_count(list) == nitems &&
           sercat_each(list, read_number, numbers);
}

static bool read_shapes(const struct zarr_node *place, const sercat_node *metadata,
                        const sercat_node *chunk_shape, struct zarr_array *layout)
{
    const sercat_node *shape = sercat_member(place->context, metadata, "shape");

    *layout = (struct zarr_array){
        .rank = sercat_count(shape),
        .fill_value = sercat_member(place->context, metadata, "fill_value"),
    };
    if (layout->rank > MAX_RANK || !read_numbers(shape, layout->rank, layout->shape))
        return place_report(place, SERCAT_INVALID, "shape must be a list of up to %d extents",
                            MAX_RANK);
    if (!read_numbers(chunk_shape, layout->rank, layout->chunk_shape))
        return place_report(place, SERCAT_INVALID, "the chunks need one extent for each axis");
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->chunk_shape[axis] == 0 && layout->shape[axis] > 0)
            return place_report(place, SERCAT_INVALID, "the chunks have an extent of 0");
        layout->axes[axis] = axis;
    }
    return true;
}

static bool read_compressor(const struct zarr_node *place, const char *name,
                            struct zarr_array *layout)
{
    if (layout->compressor != COMPRESSOR_NONE)
        return place_report(place, SERCAT_UNSUPPORTED, "cannot read the codec '%s' after another",
                            name);
    if (strcmp(name, "zlib") == 0 || strcmp(name, "gzip") == 0)
        layout->compressor = COMPRESSOR_DEFLATE;
    else if (strcmp(name, "zstd") == 0)
        layout->compressor = COMPRESSOR_ZSTD;
    else if (strcmp(name, "blosc") == 0)
        layout->compressor = COMPRESSOR_BLOSC;
    else
        return place_report(place, SERCAT_UNSUPPORTED,
                            "cannot read the codec '%s'; use zlib, gzip, zstd or blosc", name);
    return true;
}

static bool read_separator(const struct zarr_node *place, const char *given, char otherwise,
                           struct zarr_array *layout)
{
    layout->separator = (char)(*given ? *given : otherwise);
    return (strlen(given) <= 1 && strchr("./", layout->separator)) ||
           place_report(place, SERCAT_INVALID, "chunk names cannot be separated by '%s'", given);
}

static bool refuse_filter(const sercat_child *filter, void *state)
{
    const struct zarr_node *place = state;

    return place_report(place, SERCAT_UNSUPPORTED, "cannot read the filter '%s'",
                        text_of_member(place->context, filter->node, "id"));
}

bool layout_from_version2(const struct zarr_node *place, const sercat_node *metadata,
                          struct zarr_array *layout)
{
    sercat_context *context = place->context;
    const sercat_node *compressor = sercat_member(context, metadata, "compressor");
    const char *order = text_of_member(context, metadata, "order");

    if (!read_shapes(place, metadata, sercat_member(context, metadata, "chunks"), layout) ||
        !sercat_each(sercat_member(context, metadata, "filters"), refuse_filter, (void *)place))
        return false;
    if (strcmp(order, "C") != 0 && strcmp(order, "F") != 0)
        return place_report(place, SERCAT_INVALID, "order must be \"C\" or \"F\"");
    for (size_t i = 0; *order == 'F' && i < layout->rank; i++)
        layout->axes[i] = layout->rank - 1 - i;
    if (compressor && sercat_kind_of(compressor) != SERCAT_NULL &&
        !read_compressor(place, text_of_member(context, compressor, "id"), layout))
        return false;
    return read_separator(place, text_of_member(context, metadata, "dimension_separator"), '.',
                          layout) &&
           read_data_type(place, sercat_member(context, metadata, "dtype"), &layout->type);
}

/* Version 3 gives each choice as a name, or as a record of a name and a configuration. */
static const char *name_of(sercat_context *context, const sercat_node *choice)
{
    const sercat_node *name = sercat_member(context, choice, "name");

    return text_of_node(context, name ? name : choice);
}

static const sercat_node *setting_of(sercat_context *context, const sercat_node *choice,
                                     const char *name)
{
    return sercat_member(context, sercat_member(context, choice, "configuration"), name);
}

static bool read_transpose(const struct codec_list *pipeline, const sercat_node *codec)
{
    struct zarr_array *layout = pipeline->layout;
    uint64_t order[MAX_RANK];
    uint64_t axes_seen = 0;
    bool ok =
        read_numbers(setting_of(pipeline->place->context, codec, "order"), layout->rank, order);

    for (size_t i = 0; ok && i < layout->rank; i++) {
        ok = order[i] < layout->rank && !(axes_seen >> order[i] & 1);
        if (ok) {
            axes_seen |= UINT64_C(1) << order[i];
            order[i] = layout->axes[order[i]];
        }
    }
    if (!ok)
        return place_report(pipeline->place, SERCAT_INVALID, "transpose needs each axis once");
    memcpy(layout->axes, order, layout->rank * sizeof *order);
    return true;
}

static bool read_codec(const sercat_child *codec, void *state)
{
    struct codec_list *pipeline = state;
    sercat_context *context = pipeline->place->context;
    const char *name = name_of(context, codec->node);

    if (pipeline->byte_order)
        return read_compressor(pipeline->place, name, pipeline->layout);
    if (strcmp(name, "transpose") == 0)
        return read_transpose(pipeline, codec->node);
    if (strcmp(name, "bytes") != 0)
        return place_report(pipeline->place, SERCAT_UNSUPPORTED, "cannot read the codec '%s'",
                            name);

    const char *endian = text_of_node(context, setting_of(context, codec->node, "endian"));
    pipeline->byte_order = strcmp(endian, "big") == 0 ? '>' : '<';
    return !*endian || strcmp(endian, "big") == 0 || strcmp(endian, "little") == 0 ||
           place_report(pipeline->place, SERCAT_INVALID, "endian must be \"little\" or \"big\"");
}

static bool read_key_encoding(const struct zarr_node *place, const sercat_node *encoding,
                              struct zarr_array *layout)
{
    const char *name = name_of(place->context, encoding);
    const sercat_node *separator = setting_of(place->context, encoding, "separator");

    layout->keys_begin_with_c = strcmp(name, "default") == 0;
    if (!layout->keys_begin_with_c && strcmp(name, "v2") != 0)
        return place_report(place, SERCAT_UNSUPPORTED, "cannot read the chunk key encoding '%s'",
                            name);
    return read_separator(place, text_of_node(place->context, separator),
                          layout->keys_begin_with_c ? '/' : '.', layout);
}

bool layout_from_version3(const struct zarr_node *place, const sercat_node *metadata,
                          struct zarr_array *layout)
{
    sercat_context *context = place->context;
    const sercat_node *grid = sercat_member(context, metadata, "chunk_grid");
    struct codec_list pipeline = {.place = place, .layout = layout};

    if (strcmp(name_of(context, grid), "regular") != 0)
        return place_report(place, SERCAT_UNSUPPORTED, "cannot read the chunk grid '%s'",
                            name_of(context, grid));
    if (sercat_count(sercat_member(context, metadata, "storage_transformers")) > 0)
        return place_report(place, SERCAT_UNSUPPORTED, "cannot read storage transformers");
    if (!read_shapes(place, metadata, setting_of(context, grid, "chunk_shape"), layout) ||
        !read_key_encoding(place, sercat_member(context, metadata, "chunk_key_encoding"), layout) ||
        !sercat_each(sercat_member(context, metadata, "codecs"), read_codec, &pipeline))
        return false;
    if (!pipeline.byte_order)
        return place_report(place, SERCAT_INVALID, "the codec 'bytes' is missing");
    return data_type_from_version3(place,
                                   name_of(context, sercat_member(context, metadata, "data_type")),
                                   pipeline.byte_order, &layout->type);
}
