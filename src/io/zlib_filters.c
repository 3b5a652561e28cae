/* gzip and zlib, which wrap the same deflate stream in different headers and checksums. */
#include "io/zlib_filters.h"

#include "io/writing.h"

#include <endian.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define BLOCKS_PER_THREAD 8
#define MAX_BLOCKS 128

/* What inflateInit2() adds to the size of the window, to tell the two apart. */
enum wrapper {
    ZLIB = 0,
    GZIP = 16
};

/* ---- Expanding ---- */

static void *new_expander(int wrapper, uint64_t max_nbytes)
{
    z_stream *stream = memory_allocate(1, sizeof *stream);

    (void)max_nbytes;
    if (inflateInit2(stream, wrapper + MAX_WBITS) != Z_OK)
        memory_exhausted();
    return stream;
}

static enum sercat_step expand(void *expander, sercat_flow *flow)
{
    z_stream *stream = expander;

    stream->next_in = flow->in;
    stream->avail_in = (uInt)flow->in_nbytes;
    stream->next_out = flow->out;
    stream->avail_out = (uInt)flow->out_nbytes;
    int status = inflate(stream, Z_NO_FLUSH);
    *flow = (sercat_flow){stream->next_in, stream->avail_in, stream->next_out, stream->avail_out,
                          stream->msg ? stream->msg : zError(status)};
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (status == Z_STREAM_END)
        return SERCAT_STEP_END;
    return status == Z_OK || status == Z_BUF_ERROR ? SERCAT_STEP_MORE : SERCAT_STEP_DAMAGED;
}

static void free_expander(void *expander)
{
    inflateEnd(expander);
    free(expander);
}

/* ---- Compressing, in batches that have enough blocks for every thread ---- */

struct compressor {
    enum wrapper wrapper;
    int level;
    sercat_output *compressed;
    char *batch;
    size_t nbytes;
    size_t capacity;
    uint32_t checksum;
    uint32_t total_nbytes; /* modulo 2^32, as gzip has it */
};

static void *new_compressor(int wrapper, int level, sercat_output *compressed)
{
    /* Deflate, no name, no time, Unix. */
    static const uint8_t gzip_header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    struct compressor *compressor = memory_allocate(1, sizeof *compressor);
    size_t nblocks = compressed->threads > 1 ? (size_t)compressed->threads * BLOCKS_PER_THREAD : 1;
    size_t capacity = (nblocks < MAX_BLOCKS ? nblocks : MAX_BLOCKS) * DEFLATE_BLOCK_NBYTES;

    *compressor = (struct compressor){wrapper,
                                      level,
                                      compressed,
                                      memory_allocate(capacity, 1),
                                      .capacity = capacity,
                                      .checksum = wrapper == ZLIB ? 1 : 0};
    if (wrapper == ZLIB)
        output_string(compressed, ZLIB_HEADER);
    else
        output_bytes(compressed, gzip_header, sizeof gzip_header);
    return compressor;
}

static void compress_batch(struct compressor *compressor)
{
    struct text batch = {compressor->batch, compressor->nbytes};

    deflate_write(compressor->compressed, batch, compressor->level);
    compressor->checksum = (uint32_t)(compressor->wrapper == ZLIB ? adler32_z : crc32_z)(
        compressor->checksum, (const Bytef *)batch.bytes, batch.nbytes);
    compressor->total_nbytes += (uint32_t)batch.nbytes;
    compressor->nbytes = 0;
}

static void finish(struct compressor *compressor)
{
    compress_batch(compressor);
    deflate_finish(compressor->compressed);

    const uint32_t zlib_trailer = htobe32(compressor->checksum);
    const uint32_t gzip_trailer[] = {htole32(compressor->checksum),
                                     htole32(compressor->total_nbytes)};
    if (compressor->wrapper == ZLIB)
        output_bytes(compressor->compressed, &zlib_trailer, sizeof zlib_trailer);
    else
        output_bytes(compressor->compressed, gzip_trailer, sizeof gzip_trailer);
}

static bool take_bytes(void *state, const void *bytes, size_t nbytes)
{
    struct compressor *compressor = state;
    struct text rest = {bytes, nbytes};

    if (nbytes == 0)
        finish(compressor);
    while (rest.nbytes > 0 && compressor->compressed->error_number == 0) {
        size_t nbytes_free = compressor->capacity - compressor->nbytes;
        size_t nbytes_taken = rest.nbytes < nbytes_free ? rest.nbytes : nbytes_free;

        memcpy(compressor->batch + compressor->nbytes, rest.bytes, nbytes_taken);
        compressor->nbytes += nbytes_taken;
        rest = text_skip(rest, nbytes_taken);
        if (compressor->nbytes == compressor->capacity)
            compress_batch(compressor);
    }
    return true;
}

static void free_compressor(void *state)
{
    struct compressor *compressor = state;

    free(compressor->batch);
    free(compressor);
}

const sercat_filter gzip_filter = {"gzip",        GZIP,           new_expander, expand,
                                   free_expander, new_compressor, take_bytes,   free_compressor};
const sercat_filter zlib_filter = {"zlib",        ZLIB,           new_expander, expand,
                                   free_expander, new_compressor, take_bytes,   free_compressor};
