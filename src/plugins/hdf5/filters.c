/* HDF5's filters, on top of the codecs. Their numbers and values are the HDF Group's registry's. */
#include "hdf5_plugin.h"

#include "plugins/codecs.h"

#include <stdlib.h>
#include <string.h>

enum {
    FILTER_LZO = 305,
    FILTER_BZIP2 = 307,
    FILTER_LZF = 32000,
    FILTER_BLOSC = 32001,
    FILTER_LZ4 = 32004,
    FILTER_ZSTD = 32015
};

/* Where Blosc's filter has these among its values. */
enum {
    BLOSC_ITEM_NBYTES = 2,
    BLOSC_LEVEL = 4,
    BLOSC_SHUFFLE,
    BLOSC_COMPRESSOR
};

#define DEFAULT_LEVEL 4
#define CHECKSUM_NBYTES 4
/* LZ4's filter writes the size of the chunk and of a block, and then each block after its size. */
#define LZ4_HEADER_NBYTES 12
#define LZ4_SIZE_NBYTES 4

static size_t run_in_library(H5Z_filter_t id, unsigned flags, size_t nvalues,
                             const unsigned *values, size_t nbytes, size_t *capacity, void **bytes);

/* libhdf5 does not tell a filter its own number. */
#define DEFINE_FILTER(function, id)                                                               \
    static size_t function(unsigned flags, size_t nvalues, const unsigned *values, size_t nbytes, \
                           size_t *capacity, void **bytes)                                        \
    {                                                                                             \
        return run_in_library(id, flags, nvalues, values, nbytes, capacity, bytes);               \
    }

DEFINE_FILTER(run_lzo, FILTER_LZO)
DEFINE_FILTER(run_bzip2, FILTER_BZIP2)
DEFINE_FILTER(run_lzf, FILTER_LZF)
DEFINE_FILTER(run_blosc, FILTER_BLOSC)
DEFINE_FILTER(run_lz4, FILTER_LZ4)
DEFINE_FILTER(run_zstd, FILTER_ZSTD)

static const struct compressor {
    H5Z_filter_t id;
    enum codec codec;
    const char *name;
    H5Z_func_t function; /* NULL if libhdf5 has its own */
    size_t level_index;  /* among the values */
} compressors[] = {
    {H5Z_FILTER_DEFLATE, CODEC_ZLIB, "deflate", NULL, 0},
    {FILTER_LZO, CODEC_LZO, "lzo", run_lzo, 0},
    {FILTER_BZIP2, CODEC_BZ2, "bzip2", run_bzip2, 0},
    {FILTER_LZF, CODEC_LZF, "lzf", run_lzf, FILTER_MAX_NVALUES},
    {FILTER_BLOSC, CODEC_BLOSC, "blosc", run_blosc, BLOSC_LEVEL},
    {FILTER_LZ4, CODEC_LZ4, "lz4", run_lz4, FILTER_MAX_NVALUES},
    {FILTER_ZSTD, CODEC_ZSTD, "zstd", run_zstd, 0},
};

static const struct compressor *compressor_of(const struct filter *filter)
{
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        if (compressors[i].id == filter->id)
            return &compressors[i];
    }
    return NULL;
}

static int level_of(const struct filter *filter)
{
    size_t index = compressor_of(filter)->level_index;

    return index < filter->nvalues ? (int)filter->values[index] : DEFAULT_LEVEL;
}

/* ---- Running filters ---- */

static uint64_t load_big_endian(const uint8_t *bytes, size_t nbytes)
{
    uint64_t number = 0;

    for (size_t i = 0; i < nbytes; i++)
        number = number << 8 | bytes[i];
    return number;
}

static void store_big_endian(uint8_t *bytes, size_t nbytes, uint64_t number)
{
    for (; nbytes > 0; number >>= 8)
        bytes[--nbytes] = (uint8_t)number;
}

/* A block that would not shrink is stored as it is. */
static size_t decode_lz4(const uint8_t *in, size_t nbytes, uint8_t *out, size_t capacity)
{
    const uint8_t *end = in + nbytes;

    if (nbytes < LZ4_HEADER_NBYTES)
        return CODEC_FAILED;
    uint64_t total = load_big_endian(in, sizeof total);
    size_t block_nbytes = load_big_endian(in + sizeof total, LZ4_SIZE_NBYTES);
    if (total > capacity)
        return CODEC_NO_ROOM;
    in += LZ4_HEADER_NBYTES;
    for (size_t done = 0; done < total; done += block_nbytes, in += nbytes) {
        block_nbytes = total - done < block_nbytes ? total - done : block_nbytes;
        if (end - in < LZ4_SIZE_NBYTES)
            return CODEC_FAILED;
        nbytes = load_big_endian(in, LZ4_SIZE_NBYTES);
        in += LZ4_SIZE_NBYTES;
        if (nbytes > (size_t)(end - in))
            return CODEC_FAILED;
        if (nbytes == block_nbytes)
            memcpy(out + done, in, nbytes);
        else if (codec_decode(CODEC_LZ4, in, nbytes, out + done, block_nbytes) != block_nbytes)
            return CODEC_FAILED;
    }
    return total;
}

static size_t encode_lz4(const uint8_t *in, size_t nbytes, uint8_t *out, size_t capacity)
{
    size_t start = LZ4_HEADER_NBYTES + LZ4_SIZE_NBYTES;
    size_t block_nbytes = codec_encode(CODEC_LZ4, &(struct codec_settings){.level = 1}, in, nbytes,
                                       out + start, capacity - start);

    if (block_nbytes >= nbytes)
        memcpy(out + start, in, block_nbytes = nbytes);
    store_big_endian(out, sizeof(uint64_t), nbytes);
    store_big_endian(out + sizeof(uint64_t), LZ4_SIZE_NBYTES, nbytes);
    store_big_endian(out + LZ4_HEADER_NBYTES, LZ4_SIZE_NBYTES, block_nbytes);
    return start + block_nbytes;
}

static size_t run_checksum(bool decodes, const uint8_t *in, size_t nbytes, uint8_t *out)
{
    uint8_t checksum[CHECKSUM_NBYTES];

    if (decodes && nbytes < CHECKSUM_NBYTES)
        return CODEC_FAILED;
    nbytes -= decodes ? CHECKSUM_NBYTES : 0;
    store_big_endian(checksum, sizeof checksum, __builtin_bswap32(codec_fletcher32(in, nbytes)));
    memcpy(mempcpy(out, in, nbytes), checksum, sizeof checksum);
    if (!decodes)
        return nbytes + sizeof checksum;
    return memcmp(in + nbytes, checksum, sizeof checksum) == 0 ? nbytes : CODEC_FAILED;
}

static size_t compress(const struct filter *filter, const uint8_t *in, size_t nbytes, uint8_t *out,
                       size_t capacity)
{
    static const char *const inner[] = {"blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"};
    unsigned index = filter->values[BLOSC_COMPRESSOR];
    const struct codec_settings settings = {
        .level = level_of(filter),
        .compressor = inner[index < COUNT_OF(inner) ? index : 0],
        .shuffle = (int)filter->values[BLOSC_SHUFFLE],
        .item_nbytes = filter->values[BLOSC_ITEM_NBYTES],
    };

    return codec_encode(compressor_of(filter)->codec, &settings, in, nbytes, out, capacity);
}

bool filter_can_run(const struct filter *filter)
{
    const struct compressor *compressor = compressor_of(filter);

    return compressor ? codec_is_built(compressor->codec)
                      : filter->id == H5Z_FILTER_FLETCHER32 ||
                            (filter->id == H5Z_FILTER_SHUFFLE && filter->values[0] > 0);
}

size_t filter_run(const struct filter *filter, bool decodes, const uint8_t *in, size_t nbytes,
                  uint8_t *out, size_t capacity)
{
    if (filter->id == FILTER_LZ4)
        return (decodes ? decode_lz4 : encode_lz4)(in, nbytes, out, capacity);
    if (compressor_of(filter))
        return decodes ? codec_decode(compressor_of(filter)->codec, in, nbytes, out, capacity)
                       : compress(filter, in, nbytes, out, capacity);
    if (nbytes + CHECKSUM_NBYTES > capacity)
        return CODEC_NO_ROOM;
    if (filter->id == H5Z_FILTER_FLETCHER32)
        return run_checksum(decodes, in, nbytes, out);
    (decodes ? codec_unshuffle : codec_shuffle)(in, out, nbytes, filter->values[0]);
    return nbytes;
}

/* libhdf5 does not say how large a chunk will be, but it is less than 4 GiB. */
static size_t run_in_library(H5Z_filter_t id, unsigned flags, size_t nvalues,
                             const unsigned *values, size_t nbytes, size_t *capacity, void **bytes)
{
    struct filter filter = {.id = id};

    for (; filter.nvalues < nvalues && filter.nvalues < FILTER_MAX_NVALUES; filter.nvalues++)
        filter.values[filter.nvalues] = values[filter.nvalues];
    for (size_t room = 4 * codec_bound(nbytes); room / 4 <= UINT32_MAX; room *= 4) {
        void *out = H5allocate_memory(room, false);
        size_t made = out ? filter_run(&filter, flags & H5Z_FLAG_REVERSE, *bytes, nbytes, out, room)
                          : CODEC_FAILED;
        if (made < CODEC_NO_ROOM) {
            H5free_memory(*bytes);
            *bytes = out;
            *capacity = room;
            return made;
        }
        H5free_memory(out);
        if (made == CODEC_FAILED)
            break;
    }
    return 0;
}

void filters_register(void)
{
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        const struct compressor *compressor = &compressors[i];
        if (compressor->function && codec_is_built(compressor->codec))
            H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, compressor->id, true, true,
                                        compressor->name, NULL, NULL, compressor->function});
    }
}

/* ---- Between filters and a storage ---- */

struct filter filter_at(hid_t creation, unsigned index)
{
    struct filter filter = {.nvalues = FILTER_MAX_NVALUES};

    filter.id =
        H5Pget_filter2(creation, index, NULL, &filter.nvalues, filter.values, 0, NULL, NULL);
    if (filter.nvalues > FILTER_MAX_NVALUES)
        filter.nvalues = FILTER_MAX_NVALUES;
    return filter;
}

bool filter_describe(const struct filter *filter, sercat_storage *storage)
{
    storage->is_shuffled |= filter->id == H5Z_FILTER_SHUFFLE;
    storage->has_checksum |= filter->id == H5Z_FILTER_FLETCHER32;
    if (filter->id == H5Z_FILTER_SZIP)
        storage->codec = "szip";
    if (!compressor_of(filter))
        return filter->id == H5Z_FILTER_SZIP;
    storage->codec = compressor_of(filter)->name;
    storage->level = level_of(filter);
    return true;
}

/*
 * The filter that the storage was read with, unless --compress has changed it. Otherwise deflate,
 * the only one that every reader of HDF5 has. LZO is never written, since few have it.
 */
static struct filter choose_compressor(const sercat_storage *storage)
{
    const struct filter *own = storage_details(storage, ENCODING_NAME);
    unsigned level = storage->level >= 1 && storage->level <= 9 ? storage->level : DEFAULT_LEVEL;
    sercat_storage before = {0};

    if (own && own->id != FILTER_LZO && filter_describe(own, &before) &&
        text_is(before.codec, storage->codec) && before.level == storage->level)
        return *own;
    return (struct filter){H5Z_FILTER_DEFLATE, 1, {level}};
}

/* libhdf5 refuses to keep a checksum of pointers. */
bool filters_set(hid_t creation, const sercat_storage *storage)
{
    bool ok = !storage->is_shuffled || H5Pset_shuffle(creation) >= 0;

    if (ok && storage->codec) {
        struct filter filter = choose_compressor(storage);
        ok =
            (filter.id == H5Z_FILTER_SZIP
                 ? H5Pset_szip(creation,
                               filter.values[0] & (H5_SZIP_EC_OPTION_MASK | H5_SZIP_NN_OPTION_MASK),
                               filter.values[1])
                 : H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL, filter.nvalues,
                                 filter.values)) >= 0;
    }
    return ok &&
           (!storage->has_checksum || sercat_has_forms(storage->element, SERCAT_POINTER_FORMS) ||
            H5Pset_fletcher32(creation) >= 0);
}
