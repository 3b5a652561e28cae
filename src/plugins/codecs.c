#include "plugins/codecs.h"

#include "plugins/streams.h"

#include <libdeflate.h>
#include <limits.h>
#include <string.h>

struct job {
    enum codec codec;
    const struct codec_settings *settings; /* when encoding */
    const void *in;
    size_t in_nbytes;
    void *out;
    size_t capacity;
};

struct codec_library {
    size_t (*decode)(const struct job *job);
    size_t (*encode)(const struct job *job);
    size_t max_nbytes; /* that its interface can count */
};

#define DEFAULT_DEFLATE_LEVEL 6

static size_t decode_deflate(const struct job *job)
{
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    size_t nbytes;

    if (!state)
        return CODEC_FAILED;
    enum libdeflate_result result =
        (job->codec == CODEC_GZIP ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
            state, job->in, job->in_nbytes, job->out, job->capacity, &nbytes);
    libdeflate_free_decompressor(state);
    if (result == LIBDEFLATE_SUCCESS)
        return nbytes;
    return result == LIBDEFLATE_INSUFFICIENT_SPACE ? CODEC_NO_ROOM : CODEC_FAILED;
}

static size_t encode_deflate(const struct job *job)
{
    int level = job->settings->level;
    struct libdeflate_compressor *state =
        libdeflate_alloc_compressor(level < 0 ? DEFAULT_DEFLATE_LEVEL : level);

    if (!state)
        return CODEC_FAILED;
    size_t nbytes =
        (job->codec == CODEC_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
            state, job->in, job->in_nbytes, job->out, job->capacity);
    libdeflate_free_compressor(state);
    return nbytes > 0 ? nbytes : CODEC_FAILED;
}

#ifdef HAVE_LIBZSTD
#include <zstd.h>
#include <zstd_errors.h>

static size_t decode_zstd(const struct job *job)
{
    size_t nbytes = ZSTD_decompress(job->out, job->capacity, job->in, job->in_nbytes);

    if (!ZSTD_isError(nbytes))
        return nbytes;
    return ZSTD_getErrorCode(nbytes) == ZSTD_error_dstSize_tooSmall ? CODEC_NO_ROOM : CODEC_FAILED;
}

static size_t encode_zstd(const struct job *job)
{
    size_t nbytes =
        ZSTD_compress(job->out, job->capacity, job->in, job->in_nbytes, job->settings->level);

    return ZSTD_isError(nbytes) ? CODEC_FAILED : nbytes;
}
#endif

#ifdef HAVE_LIBLZ4
#include <lz4.h>

static size_t decode_lz4(const struct job *job)
{
    int nbytes = LZ4_decompress_safe(job->in, job->out, (int)job->in_nbytes, (int)job->capacity);

    return nbytes >= 0 ? (size_t)nbytes : CODEC_FAILED;
}

static size_t encode_lz4(const struct job *job)
{
    int nbytes = LZ4_compress_default(job->in, job->out, (int)job->in_nbytes, (int)job->capacity);

    return nbytes > 0 ? (size_t)nbytes : CODEC_FAILED;
}
#endif

#ifdef HAVE_LIBLZF
#include <errno.h>
#include <lzf.h>

static size_t decode_lzf(const struct job *job)
{
    size_t nbytes =
        lzf_decompress(job->in, (unsigned)job->in_nbytes, job->out, (unsigned)job->capacity);

    if (nbytes > 0)
        return nbytes;
    return errno == E2BIG ? CODEC_NO_ROOM : CODEC_FAILED;
}

static size_t encode_lzf(const struct job *job)
{
    size_t nbytes =
        lzf_compress(job->in, (unsigned)job->in_nbytes, job->out, (unsigned)job->capacity);

    return nbytes > 0 ? nbytes : CODEC_FAILED;
}
#endif

#ifdef HAVE_LZO2
#include <lzo/lzo1x.h>

static size_t decode_lzo(const struct job *job)
{
    lzo_uint nbytes = job->capacity;
    int status = lzo1x_decompress_safe(job->in, job->in_nbytes, job->out, &nbytes, NULL);

    if (status == LZO_E_OK)
        return nbytes;
    return status == LZO_E_OUTPUT_OVERRUN ? CODEC_NO_ROOM : CODEC_FAILED;
}
#endif

#if defined HAVE_LIBBZ2 || defined HAVE_LIBLZMA
/* A stream states the size of its dictionary. The highest preset of xz needs a quarter of this. */
#define MAX_WINDOW_NBYTES (256 << 20)

static enum stream_format stream_format_of(const struct job *job)
{
    return job->codec == CODEC_BZ2 ? STREAM_BZIP2 : STREAM_XZ;
}

/* Runs a new stream, which may be NULL, to its end, and frees it. */
static size_t run_stream(const struct job *job, void *stream)
{
    sercat_flow flow = {job->in, job->in_nbytes, job->out, job->capacity, NULL};
    enum sercat_step step = stream ? SERCAT_STEP_MORE : SERCAT_STEP_NO_MEMORY;
    bool has_moved = true;

    while (step == SERCAT_STEP_MORE && has_moved) {
        const sercat_flow before = flow;
        step = stream_step(stream, &flow);
        has_moved = flow.in != before.in || flow.out != before.out;
    }
    stream_free(stream);
    if (step == SERCAT_STEP_END)
        return job->capacity - flow.out_nbytes;
    return step == SERCAT_STEP_MORE && flow.out_nbytes == 0 ? CODEC_NO_ROOM : CODEC_FAILED;
}

static size_t decode_stream(const struct job *job)
{
    return run_stream(job, stream_new_expander(stream_format_of(job), MAX_WINDOW_NBYTES));
}

static size_t encode_stream(const struct job *job)
{
    size_t nbytes =
        run_stream(job, stream_new_compressor(stream_format_of(job), job->settings->level));

    return nbytes == CODEC_NO_ROOM ? CODEC_FAILED : nbytes;
}
#endif

#ifdef HAVE_BLOSC
#include <blosc.h>

static size_t decode_blosc(const struct job *job)
{
    size_t nbytes;

    if (blosc_cbuffer_validate(job->in, job->in_nbytes, &nbytes) != 0)
        return CODEC_FAILED;
    if (nbytes > job->capacity)
        return CODEC_NO_ROOM;
    return (size_t)blosc_decompress_ctx(job->in, job->out, nbytes, 1) == nbytes ? nbytes
                                                                                : CODEC_FAILED;
}

static size_t encode_blosc(const struct job *job)
{
    const struct codec_settings *settings = job->settings;

    /* Blosc prints its own complaint about settings that it does not like. */
    if (settings->level < 0 || settings->level > 9 || settings->shuffle < BLOSC_NOSHUFFLE ||
        settings->shuffle > BLOSC_BITSHUFFLE || job->in_nbytes > BLOSC_MAX_BUFFERSIZE ||
        blosc_compname_to_compcode(settings->compressor) < 0)
        return CODEC_FAILED;
    int nbytes = blosc_compress_ctx(settings->level, settings->shuffle, settings->item_nbytes,
                                    job->in_nbytes, job->in, job->out, job->capacity,
                                    settings->compressor, 0, 1);
    return nbytes > 0 ? (size_t)nbytes : CODEC_FAILED;
}
#endif

static const struct codec_library libraries[] = {
    [CODEC_ZLIB] = {decode_deflate, encode_deflate, SIZE_MAX},
    [CODEC_GZIP] = {decode_deflate, encode_deflate, SIZE_MAX},
#ifdef HAVE_LIBZSTD
    [CODEC_ZSTD] = {decode_zstd, encode_zstd, SIZE_MAX},
#endif
#ifdef HAVE_LIBLZ4
    [CODEC_LZ4] = {decode_lz4, encode_lz4, INT_MAX},
#endif
#ifdef HAVE_LIBLZF
    [CODEC_LZF] = {decode_lzf, encode_lzf, UINT_MAX},
#endif
#ifdef HAVE_LZO2
    [CODEC_LZO] = {decode_lzo, NULL, UINT_MAX},
#endif
#ifdef HAVE_LIBBZ2
    [CODEC_BZ2] = {decode_stream, encode_stream, SIZE_MAX},
#endif
#ifdef HAVE_LIBLZMA
    [CODEC_XZ] = {decode_stream, encode_stream, SIZE_MAX},
#endif
#ifdef HAVE_BLOSC
    [CODEC_BLOSC] = {decode_blosc, encode_blosc, INT_MAX},
#else
    [CODEC_BLOSC] = {0},
#endif
};

bool codec_is_built(enum codec codec)
{
    return libraries[codec].decode != NULL;
}

static size_t run(size_t (*operation)(const struct job *job), struct job job)
{
    size_t max_nbytes = libraries[job.codec].max_nbytes;

    if (job.capacity > max_nbytes)
        job.capacity = max_nbytes;
    return operation && job.in_nbytes <= max_nbytes ? operation(&job) : CODEC_FAILED;
}

size_t codec_decode(enum codec codec, const void *in, size_t in_nbytes, void *out, size_t capacity)
{
    /* No codec makes an empty stream, and liblzf would read a byte of one. */
    if (in_nbytes == 0)
        return CODEC_FAILED;
    return run(libraries[codec].decode, (struct job){codec, NULL, in, in_nbytes, out, capacity});
}

/* LZF grows most, by one part in 32, and bzip2 has the longest header. */
size_t codec_bound(size_t nbytes)
{
    return nbytes + nbytes / 16 + 1024;
}

size_t codec_encode(enum codec codec, const struct codec_settings *settings, const void *in,
                    size_t in_nbytes, void *out, size_t capacity)
{
    return run(libraries[codec].encode,
               (struct job){codec, settings, in, in_nbytes, out, capacity});
}

/* Bytes beyond the last whole row stay where they are. */
static void transpose(const uint8_t *restrict in, uint8_t *restrict out, size_t nbytes,
                      size_t nrows, size_t ncolumns)
{
    size_t nmoved = nrows * ncolumns;

    for (size_t row = 0; row < nrows; row++) {
        for (size_t column = 0; column < ncolumns; column++)
            out[column * nrows + row] = in[row * ncolumns + column];
    }
    memcpy(out + nmoved, in + nmoved, nbytes - nmoved);
}

void codec_shuffle(const uint8_t *in, uint8_t *out, size_t nbytes, size_t item_nbytes)
{
    transpose(in, out, nbytes, item_nbytes ? nbytes / item_nbytes : 0, item_nbytes);
}

void codec_unshuffle(const uint8_t *in, uint8_t *out, size_t nbytes, size_t item_nbytes)
{
    size_t nitems = item_nbytes ? nbytes / item_nbytes : 0;

    transpose(in, out, nbytes, nitems ? item_nbytes : 0, nitems);
}

static uint32_t add_with_carry(uint32_t sum, uint32_t word)
{
    sum += word;
    return (sum & 0xFFFF) + (sum >> 16);
}

uint32_t codec_fletcher32(const uint8_t *bytes, size_t nbytes)
{
    uint32_t sum = 0;
    uint32_t sum_of_sums = 0;

    for (size_t i = 0; i < nbytes; i += 2) {
        sum = add_with_carry(sum, (uint32_t)bytes[i] << 8 | (i + 1 < nbytes ? bytes[i + 1] : 0));
        sum_of_sums = add_with_carry(sum_of_sums, sum);
    }
    return sum_of_sums << 16 | sum;
}

uint32_t codec_crc32c(const uint8_t *bytes, size_t nbytes)
{
    const uint32_t polynomial = 0x82F63B78;
    uint32_t table[256];
    uint32_t crc = UINT32_MAX;

    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? polynomial : 0);
    }
    for (size_t i = 0; i < nbytes; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xFF];
    return ~crc;
}
