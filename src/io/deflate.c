/*
 * Writing zlib and gzip streams. Their blocks are compressed independently, each ending on a byte
 * boundary, so that any number of threads gives the same bytes.
 */
#include "io/writing.h"

#include <endian.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define DEFLATE_BLOCK_NBYTES ((size_t)256 << 10)
#define MEMORY_LEVEL 8
/* What Z_SYNC_FLUSH may add to deflateBound(). */
#define FLUSH_NBYTES 16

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

    output_in_parallel(output, bytes.nbytes, DEFLATE_BLOCK_NBYTES, write_block, &job);
}

void deflate_finish(sercat_output *output)
{
    static const uint8_t empty_last_block[] = {3, 0};

    output_bytes(output, empty_last_block, sizeof empty_last_block);
}

const uint8_t *sercat_compress(sercat_context *context, const void *bytes, size_t nbytes,
                               size_t *compressed_nbytes)
{
    /* Deflate, with a window of 32 KB. */
    static const uint8_t zlib_header[] = {0x78, 0x9c};
    uint32_t checksum = htobe32((uint32_t)adler32_z(1, bytes, nbytes));

    if (!context->compressed)
        context->compressed = sercat_output_to_memory(context);
    sercat_output *output = context->compressed;
    output->next = output->start;
    output_bytes(output, zlib_header, sizeof zlib_header);
    deflate_write(output, (struct text){bytes, nbytes}, context->settings.compress);
    deflate_finish(output);
    output_bytes(output, &checksum, sizeof checksum);
    return sercat_output_bytes(output, compressed_nbytes);
}

/* ---- One gzip member, gathered in batches that have enough blocks for every thread ---- */

#define BLOCKS_PER_THREAD 8
#define MAX_BLOCKS 128

struct gzip_writer {
    sercat_output *compressed;
    int level;
    char *batch; /* whole blocks are gathered here */
    size_t nbytes;
    size_t capacity;
    uint32_t checksum;
    uint32_t total_nbytes; /* modulo 2^32, as the format has it */
};

struct gzip_writer *gzip_writer_new(sercat_output *compressed, int level)
{
    /* Deflate, no name, no time, Unix. */
    static const uint8_t header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    struct gzip_writer *writer = memory_allocate(1, sizeof *writer);
    size_t nblocks = compressed->threads > 1 ? (size_t)compressed->threads * BLOCKS_PER_THREAD : 1;

    writer->compressed = compressed;
    writer->level = level;
    writer->capacity = (nblocks < MAX_BLOCKS ? nblocks : MAX_BLOCKS) * DEFLATE_BLOCK_NBYTES;
    writer->batch = memory_allocate(writer->capacity, 1);
    output_bytes(compressed, header, sizeof header);
    return writer;
}

static void deflate_batch(struct gzip_writer *writer)
{
    deflate_write(writer->compressed, (struct text){writer->batch, writer->nbytes}, writer->level);
    writer->checksum =
        (uint32_t)crc32_z(writer->checksum, (const Bytef *)writer->batch, writer->nbytes);
    writer->total_nbytes += (uint32_t)writer->nbytes;
    writer->nbytes = 0;
}

int gzip_writer_drain(void *sink, const char *bytes, size_t nbytes)
{
    struct gzip_writer *writer = sink;

    while (nbytes > 0 && writer->compressed->error_number == 0) {
        size_t nbytes_free = writer->capacity - writer->nbytes;
        size_t nbytes_taken = nbytes < nbytes_free ? nbytes : nbytes_free;

        memcpy(writer->batch + writer->nbytes, bytes, nbytes_taken);
        writer->nbytes += nbytes_taken;
        bytes += nbytes_taken;
        nbytes -= nbytes_taken;
        if (writer->nbytes == writer->capacity)
            deflate_batch(writer);
    }
    return writer->compressed->error_number;
}

void gzip_writer_finish(struct gzip_writer *writer)
{
    deflate_batch(writer);
    uint32_t trailer[] = {htole32(writer->checksum), htole32(writer->total_nbytes)};
    deflate_finish(writer->compressed);
    output_bytes(writer->compressed, trailer, sizeof trailer);
}

void gzip_writer_free(struct gzip_writer *writer)
{
    if (!writer)
        return;
    free(writer->batch);
    free(writer);
}
