/*
 * Deflate streams, and the filters gzip and zlib, which wrap one in different headers and
 * checksums. Blocks are compressed independently, each ending on a byte boundary, so that any
 * number of threads gives the same bytes.
 */
#include "io/writing.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#define MEMORY_LEVEL 8
/* What Z_SYNC_FLUSH may add to deflateBound(). */
#define FLUSH_NBYTES 16
#define BLOCK_NBYTES ((size_t)256 << 10)
/* Deflate, with a window of 32 KB. */
#define ZLIB_HEADER "\x78\x9c"
#define BLOCKS_PER_THREAD 8
#define MAX_BLOCKS 128

/* What inflateInit2() adds to the size of the window, to tell the two apart. */
enum wrapper {
    ZLIB = 0,
    GZIP = 16
};

struct deflate_job {
    const char *bytes;
    int level;
};

static void write_block(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct deflate_job *job = state;
    z_stream stream = {.next_in = (const Bytef *)job->bytes + first,
                       .avail_in = (uInt)(end - first)};

    if (deflateInit2(&stream, job->level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_NBYTES;
    Bytef *block = memory_resize(NULL, stream.avail_out, 1);
    stream.next_out = block;
    deflate(&stream, Z_SYNC_FLUSH);
    sercat_write(output, block, stream.total_out);
    deflateEnd(&stream);
    free(block);
}

void deflate_write(sercat_output *output, struct text bytes, int level)
{
    const struct deflate_job job = {bytes.bytes, level};

    output_in_parallel(output, bytes.nbytes, BLOCK_NBYTES, write_block, &job);
}

void deflate_finish(sercat_output *output)
{
    static const uint8_t empty_last_block[] = {3, 0};

    output_bytes(output, empty_last_block, sizeof empty_last_block);
}

const uint8_t *sercat_compress(sercat_context *context, const void *bytes, size_t nbytes,
                               size_t *compressed_nbytes)
{
    uint32_t checksum = htobe32((uint32_t)adler32_z(1, bytes, nbytes));

    if (!context->compressed)
        context->compressed = sercat_output_to_memory(context);
    sercat_output *output = context->compressed;
    output->next = output->start;
    output_string(output, ZLIB_HEADER);
    deflate_write(output, (struct text){bytes, nbytes}, context->settings.compress);
    deflate_finish(output);
    output_bytes(output, &checksum, sizeof checksum);
    return sercat_output_bytes(output, compressed_nbytes);
}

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
    size_t capacity = MIN(nblocks, MAX_BLOCKS) * BLOCK_NBYTES;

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
        size_t nbytes_taken = MIN(rest.nbytes, compressor->capacity - compressor->nbytes);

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
