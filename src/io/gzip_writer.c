/* One gzip member, gathered in batches that have enough blocks for every thread. */
#include "base/memory.h"
#include "io/deflate.h"
#include "io/gzip.h"

#include <endian.h>
#include <stdlib.h>
#include <zlib.h>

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
