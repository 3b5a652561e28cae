/*
 * Writing deflate streams. Their blocks are compressed independently, each ending on a byte
 * boundary, so that any number of threads gives the same bytes.
 */
#include "io/writing.h"

#include <endian.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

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
