/*
 * Assembling an array. This goes through the chunks that exist, not through the grid, which a few
 * bytes of metadata can make endless.
 */
#include "zarr_plugin.h"

#include <blosc.h>
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#define DETECT_WRAPPER (MAX_WBITS + 32)

struct assembly {
    const struct zarr_node *place;
    const struct zarr_array *layout;
    uint8_t *items;
    size_t strides[MAX_RANK];
    size_t chunk_strides[MAX_RANK];
    uint64_t chunk_nbytes;
    uint8_t *scratch; /* for one decompressed chunk */
};

enum key_match {
    KEY_NONE,
    KEY_PARTIAL, /* a directory of chunks */
    KEY_WHOLE
};

/* zlib counts in 32 bits. */
static uInt take_portion(size_t *nbytes_left)
{
    uInt nbytes = *nbytes_left < UINT_MAX ? (uInt)*nbytes_left : UINT_MAX;

    *nbytes_left -= nbytes;
    return nbytes;
}

static bool decompress_deflate(const uint8_t *packed, size_t packed_nbytes, uint8_t *bytes,
                               size_t nbytes)
{
    z_stream stream = {.next_in = packed, .next_out = bytes};
    int status = inflateInit2(&stream, DETECT_WRAPPER);

    while (status == Z_OK) {
        if (stream.avail_in == 0)
            stream.avail_in = take_portion(&packed_nbytes);
        if (stream.avail_out == 0)
            stream.avail_out = take_portion(&nbytes);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && nbytes == 0 && stream.avail_out == 0;
}

static bool decompress_blosc(const uint8_t *packed, size_t packed_nbytes, uint8_t *bytes,
                             size_t nbytes)
{
    size_t claimed_nbytes;

    return blosc_cbuffer_validate(packed, packed_nbytes, &claimed_nbytes) == 0 &&
           claimed_nbytes == nbytes &&
           (size_t)blosc_decompress_ctx(packed, bytes, nbytes, 1) == nbytes;
}

/* False, without a report, unless the result has exactly nbytes. */
static bool decompress(enum compressor compressor, const uint8_t *packed, size_t packed_nbytes,
                       uint8_t *bytes, size_t nbytes)
{
    if (compressor == COMPRESSOR_DEFLATE)
        return decompress_deflate(packed, packed_nbytes, bytes, nbytes);
    if (compressor == COMPRESSOR_BLOSC)
        return decompress_blosc(packed, packed_nbytes, bytes, nbytes);
    return ZSTD_decompress(bytes, nbytes, packed, packed_nbytes) == nbytes;
}

/* UINT64_MAX if it is more. */
static uint64_t count_bytes(const struct zarr_array *layout, const uint64_t *shape)
{
    uint64_t nbytes = layout->type.nbytes;

    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (__builtin_mul_overflow(nbytes, shape[axis], &nbytes))
            nbytes = UINT64_MAX;
    }
    return nbytes;
}

static void find_strides(struct assembly *assembly)
{
    const struct zarr_array *layout = assembly->layout;
    size_t stride = layout->type.nbytes;
    size_t chunk_stride = layout->type.nbytes;

    for (size_t i = layout->rank; i-- > 0;) {
        assembly->strides[i] = stride;
        stride *= layout->shape[i];
        assembly->chunk_strides[layout->axes[i]] = chunk_stride;
        chunk_stride *= layout->chunk_shape[layout->axes[i]];
    }
    assembly->chunk_nbytes = count_bytes(layout, layout->chunk_shape);
}

/* Finds the index of a chunk's first item. Zarr ignores chunks beyond the shape. */
static enum key_match match_key(const struct zarr_array *layout, const char *key, uint64_t *origin)
{
    if (layout->keys_begin_with_c && *key++ != 'c')
        return KEY_NONE;
    if (layout->rank == 0)
        return strcmp(key, layout->keys_begin_with_c ? "" : "0") == 0 ? KEY_WHOLE : KEY_NONE;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        char *end;

        if (*key == '\0')
            return layout->separator == '/' ? KEY_PARTIAL : KEY_NONE;
        if ((axis > 0 || layout->keys_begin_with_c) && *key++ != layout->separator)
            return KEY_NONE;
        if (!isdigit((unsigned char)*key) || (*key == '0' && isdigit((unsigned char)key[1])))
            return KEY_NONE;
        if (__builtin_mul_overflow(strtoull(key, &end, 10), layout->chunk_shape[axis],
                                   &origin[axis]) ||
            origin[axis] >= layout->shape[axis])
            return KEY_NONE;
        key = end;
    }
    return *key == '\0' ? KEY_WHOLE : KEY_NONE;
}

/* Copies the part of a chunk that lies inside the array. */
static void place_items(const struct assembly *assembly, const uint64_t *origin, size_t axis,
                        const uint8_t *from, uint8_t *to)
{
    const struct zarr_array *layout = assembly->layout;

    if (axis == layout->rank) {
        memcpy(to, from, layout->type.nbytes);
        return;
    }

    uint64_t extent = layout->shape[axis] - origin[axis];
    if (extent > layout->chunk_shape[axis])
        extent = layout->chunk_shape[axis];
    to += origin[axis] * assembly->strides[axis];
    if (axis + 1 == layout->rank && assembly->chunk_strides[axis] == layout->type.nbytes) {
        memcpy(to, from, extent * layout->type.nbytes);
        return;
    }
    for (uint64_t i = 0; i < extent; i++) {
        place_items(assembly, origin, axis + 1, from + i * assembly->chunk_strides[axis],
                    to + i * assembly->strides[axis]);
    }
}

static bool read_chunk(struct assembly *assembly, const char *key, const uint64_t *origin)
{
    const struct zarr_node *place = assembly->place;
    enum compressor compressor = assembly->layout->compressor;
    const sercat_input *input = sercat_input_open(place->context, place->directory, key);
    size_t nbytes;

    if (!input)
        return false;

    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);
    bool ok = bytes && nbytes == assembly->chunk_nbytes;
    if (bytes && compressor != COMPRESSOR_NONE) {
        if (!assembly->scratch)
            assembly->scratch = sercat_allocate_array(place->context, assembly->chunk_nbytes, 1);
        if (!assembly->scratch)
            return false;
        ok = decompress(compressor, bytes, nbytes, assembly->scratch, assembly->chunk_nbytes);
        bytes = assembly->scratch;
    }
    if (!ok) {
        return place_report(place, SERCAT_INVALID,
                            "chunk %s is truncated or damaged: it does not hold %" PRIu64 " bytes",
                            key, assembly->chunk_nbytes);
    }
    place_items(assembly, origin, 0, bytes, assembly->items);
    sercat_input_release(input);
    return true;
}

/* prefix is empty, or the key of a directory of chunks. */
static bool read_directory(struct assembly *assembly, const char *prefix)
{
    sercat_context *context = assembly->place->context;
    const sercat_input *directory = assembly->place->directory;
    uint64_t origin[MAX_RANK];

    if (*prefix)
        directory = sercat_input_open(context, directory, prefix);

    const char *const *names = directory ? sercat_input_list(context, directory) : NULL;
    for (; names && *names; names++) {
        const char *key = *prefix ? text_printf(context, "%s/%s", prefix, *names) : *names;
        enum key_match match = match_key(assembly->layout, key, origin);

        if ((match == KEY_PARTIAL && !read_directory(assembly, key)) ||
            (match == KEY_WHOLE && !read_chunk(assembly, key, origin)))
            return false;
    }
    return names != NULL;
}

/* items is zeroed, and has room for at least one. */
static bool fill_items(const struct assembly *assembly, size_t nbytes)
{
    const struct zarr_array *layout = assembly->layout;
    size_t item_nbytes = layout->type.nbytes;
    uint8_t *items = assembly->items;

    if (!fill_encode(assembly->place->context, layout->fill_value, &layout->type, items))
        return place_report(assembly->place, SERCAT_UNSUPPORTED,
                            "cannot read fill_value as a value of the array's type");
    if (items[0] == 0 && memcmp(items, items + 1, item_nbytes - 1) == 0)
        return true;
    for (size_t offset = item_nbytes; offset < nbytes; offset += item_nbytes)
        memcpy(items + offset, items, item_nbytes);
    return true;
}

const void *chunks_read(const struct zarr_node *place, const struct zarr_array *layout)
{
    uint64_t nbytes = count_bytes(layout, layout->shape);
    struct assembly assembly = {place, layout,
                                .items = sercat_allocate_array(place->context, nbytes, 1)};

    if (!assembly.items || nbytes == 0)
        return assembly.items;
    find_strides(&assembly);
    return fill_items(&assembly, nbytes) && read_directory(&assembly, "") ? assembly.items : NULL;
}
