/* The steps that work on bytes: compressors, checksums and shuffling. filters.c has the others. */
#include "zarr_plugin.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define CHECKSUM_NBYTES sizeof(uint32_t)
#define DEFAULT_LZMA_PRESET 6
#define LZMA_RAW_FORMAT 3

const char fault_too_large[] = "it expands to more than a chunk, or past --max-size";
static const char fault_compressed[] = "it cannot be decompressed";

uint8_t *chunk_data_allocate(const struct chunk_data *data, size_t nitems, size_t item_nbytes)
{
    return nitems <= data->max_nbytes / item_nbytes ? calloc(nitems + 1, item_nbytes) : NULL;
}

void chunk_data_replace(struct chunk_data *data, uint8_t *memory, size_t nbytes)
{
    free(data->memory);
    data->memory = memory;
    data->bytes = memory;
    data->nbytes = nbytes;
}

/* ---- Compressors ---- */

static size_t try_codec(enum codec codec, struct chunk_data *data, size_t capacity)
{
    uint8_t *memory = malloc(capacity + 1);
    size_t nbytes =
        memory ? codec_decode(codec, data->bytes, data->nbytes, memory, capacity) : CODEC_NO_ROOM;

    if (nbytes < CODEC_NO_ROOM)
        chunk_data_replace(data, memory, nbytes);
    else
        free(memory);
    return nbytes;
}

static const char *decompress(const struct step *step, struct chunk_data *data)
{
    for (size_t capacity = data->expected_nbytes;; capacity = 2 * capacity + 1) {
        bool is_last = capacity >= data->max_nbytes;
        size_t nbytes = try_codec(step->kind->codec, data, is_last ? data->max_nbytes : capacity);

        if (nbytes != CODEC_NO_ROOM)
            return nbytes == CODEC_FAILED ? fault_compressed : NULL;
        if (is_last)
            return fault_too_large;
    }
}

/* The size comes before the block. */
static const char *decompress_lz4(const struct step *step, struct chunk_data *data)
{
    uint32_t nbytes;

    if (data->nbytes < sizeof nbytes)
        return fault_compressed;
    memcpy(&nbytes, data->bytes, sizeof nbytes);
    if (nbytes > data->max_nbytes)
        return fault_too_large;
    data->bytes += sizeof nbytes;
    data->nbytes -= sizeof nbytes;
    return try_codec(step->kind->codec, data, nbytes) == nbytes ? NULL : fault_compressed;
}

static int integer_setting(sercat_context *context, const sercat_node *settings, const char *name,
                           int otherwise)
{
    int64_t value;

    return sercat_get_integer(sercat_member(context, settings, name), &value) && value == (int)value
               ? (int)value
               : otherwise;
}

/* Decoding needs none of the settings, but a writer compresses in the same way. */
static bool configure_compressor(struct zarr_array *array, const sercat_node *settings,
                                 struct step *step)
{
    sercat_context *context = array->node.context;
    const struct step_kind *kind = step->kind;
    const char *shuffle = text_of_member(context, settings, "shuffle");
    const char *compressor = text_of_member(context, settings, "cname");
    int level = integer_setting(context, settings, "level", 1);

    if (!codec_is_built(kind->codec))
        return node_report(&array->node, SERCAT_UNSUPPORTED,
                           "sercat was built without the codec '%s'", kind->name);
    if (kind->codec == CODEC_BLOSC)
        level = integer_setting(context, settings, "clevel", level);
    if (kind->codec == CODEC_XZ)
        level = integer_setting(context, settings, "preset", DEFAULT_LZMA_PRESET);
    array->storage.codec = kind->storage_name;
    array->storage.level = level;
    array->details.compressor = kind;
    array->details.settings = (struct codec_settings){
        .compressor = *compressor ? compressor : "lz4",
        .shuffle = text_is(shuffle, "noshuffle") ? 0
                   : text_is(shuffle, "bitshuffle")
                       ? 2
                       : integer_setting(context, settings, "shuffle", 1),
    };
    return integer_setting(context, settings, "format", 0) != LZMA_RAW_FORMAT ||
           node_report(&array->node, SERCAT_UNSUPPORTED, "cannot read LZMA's raw format");
}

/* ---- Checksums and shuffling ---- */

static uint32_t compute_checksum(const char *name, const uint8_t *bytes, size_t nbytes)
{
    if (text_is(name, "crc32c"))
        return codec_crc32c(bytes, nbytes);
    if (text_is(name, "fletcher32"))
        return codec_fletcher32(bytes, nbytes);
    return (uint32_t)(text_is(name, "crc32") ? crc32_z(0, bytes, nbytes)
                                             : adler32_z(1, bytes, nbytes));
}

static const char *verify(const struct step *step, struct chunk_data *data)
{
    uint32_t stated;

    if (data->nbytes < CHECKSUM_NBYTES)
        return "it has no checksum";
    data->nbytes -= CHECKSUM_NBYTES;
    memcpy(&stated, data->bytes + (step->is_first ? 0 : data->nbytes), CHECKSUM_NBYTES);
    data->bytes += step->is_first ? CHECKSUM_NBYTES : 0;
    return compute_checksum(step->kind->name, data->bytes, data->nbytes) == stated
               ? NULL
               : "its checksum is wrong";
}

static bool configure_checksum(struct zarr_array *array, const sercat_node *settings,
                               struct step *step)
{
    const char *location = text_of_member(array->node.context, settings, "location");
    const char *name = step->kind->name;

    step->is_first = *location ? text_is(location, "start") : text_among(name, "crc32 adler32");
    return true;
}

static const char *unshuffle(const struct step *step, struct chunk_data *data)
{
    uint8_t *memory = chunk_data_allocate(data, data->nbytes, 1);

    if (!memory)
        return fault_too_large;
    codec_unshuffle(data->bytes, memory, data->nbytes, step->item_nbytes);
    chunk_data_replace(data, memory, data->nbytes);
    return NULL;
}

static bool configure_shuffle(struct zarr_array *array, const sercat_node *settings,
                              struct step *step)
{
    int nbytes = integer_setting(array->node.context, settings, "elementsize", 4);

    step->item_nbytes = nbytes > 1 ? (size_t)nbytes : 1;
    array->storage.is_shuffled = true;
    return true;
}

/* ---- Chains ---- */

static const struct step_kind byte_kinds[] = {
    {"zlib", STEP_COMPRESSOR, CODEC_ZLIB, decompress, configure_compressor,
     .storage_name = "deflate"},
    {"gzip", STEP_COMPRESSOR, CODEC_GZIP, decompress, configure_compressor,
     .storage_name = "deflate"},
    {"zstd", STEP_COMPRESSOR, CODEC_ZSTD, decompress, configure_compressor, .storage_name = "zstd"},
    {"lz4", STEP_COMPRESSOR, CODEC_LZ4, decompress_lz4, configure_compressor,
     .storage_name = "lz4"},
    {"bz2", STEP_COMPRESSOR, CODEC_BZ2, decompress, configure_compressor, .storage_name = "bzip2"},
    {"lzma", STEP_COMPRESSOR, CODEC_XZ, decompress, configure_compressor, .storage_name = "lzma"},
    {"blosc", STEP_COMPRESSOR, CODEC_BLOSC, decompress, configure_compressor,
     .storage_name = "blosc"},
    {"adler32", STEP_CHECKSUM, .decode = verify, .configure = configure_checksum},
    {"crc32", STEP_CHECKSUM, .decode = verify, .configure = configure_checksum},
    {"crc32c", STEP_CHECKSUM, .decode = verify, .configure = configure_checksum},
    {"fletcher32", STEP_CHECKSUM, .decode = verify, .configure = configure_checksum},
    {"shuffle", STEP_SHUFFLE, .decode = unshuffle, .configure = configure_shuffle},
    {0},
};

static const struct step_kind *find_kind(const struct step_kind *kind, const char *name)
{
    for (; kind->name; kind++) {
        if (text_is(kind->name, name) || text_is(kind->storage_name, name))
            return kind;
    }
    return NULL;
}

const struct step_kind *step_kind_named(const char *name)
{
    const struct step_kind *kind = find_kind(byte_kinds, name);

    return kind ? kind : find_kind(filter_kinds, name);
}

bool step_add(struct zarr_array *array, struct chain *chain, const char *name,
              const sercat_node *settings)
{
    const struct step_kind *kind = step_kind_named(name);

    if (!kind)
        return node_report(&array->node, SERCAT_UNSUPPORTED, "cannot read the codec '%s'", name);
    if (chain->nsteps == MAX_NSTEPS)
        return node_report(&array->node, SERCAT_UNSUPPORTED, "cannot read more than %d codecs",
                           MAX_NSTEPS);

    struct step *step = &chain->steps[chain->nsteps++];
    step->kind = kind;
    return !kind->configure || kind->configure(array, settings, step);
}

const char *steps_decode(const struct chain *chain, struct chunk_data *data)
{
    const char *fault = NULL;

    for (size_t i = chain->nsteps; !fault && i-- > 0;)
        fault = chain->steps[i].kind->decode(&chain->steps[i], data);
    return fault;
}
