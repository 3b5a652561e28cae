/* The bytes of one member of a ZIP archive. */
#include "base/progress.h"
#include "io/reading.h"
#include "io/zip.h"
#include "parallel/parallel.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#define FLAG_ENCRYPTED 1
#define MAX_DEFLATE_RATIO 1032
/* zlib counts in 32 bits, and the pages of the file are released after each step. */
#define STEP_NBYTES ((size_t)2 << 20)

static bool report_damage(sercat_context *context, const struct zip_member *member,
                          const char *fault)
{
    sercat_report(context, SERCAT_INVALID, NULL, NULL,
                  "%s: the ZIP archive is truncated or damaged: %s", member->name, fault);
    return false;
}

size_t zip_data_offset(const struct zip *zip, const struct zip_member *member)
{
    struct text file = zip->file->content;
    uint16_t lengths[2]; /* of the name and of the extra fields, which end the header */

    if (member->offset > file.nbytes || file.nbytes - member->offset < ZIP_LOCAL_HEADER_NBYTES ||
        !text_starts_with(text_skip(file, member->offset), ZIP_LOCAL_HEADER))
        return 0;
    struct text rest = text_skip(file, member->offset + ZIP_LOCAL_HEADER_NBYTES);
    memcpy(lengths, rest.bytes - sizeof lengths, sizeof lengths);
    bool has_name = lengths[0] == strlen(member->name) && text_starts_with(rest, member->name);
    /* Touching a header maps the pages around it too, which add up over many members. */
    input_pass(file.bytes + member->offset, ZIP_LOCAL_HEADER_NBYTES);
    return has_name ? member->offset + ZIP_LOCAL_HEADER_NBYTES + lengths[0] + lengths[1] : 0;
}

static bool find_packed_bytes(sercat_context *context, const struct zip *zip,
                              const struct zip_member *member, struct text *packed)
{
    struct text file = zip->file->content;
    size_t start = zip_data_offset(zip, member);

    if (member->flags & FLAG_ENCRYPTED ||
        (member->method != ZIP_STORED && member->method != ZIP_DEFLATED)) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "%s is %s", member->name,
                      member->flags & FLAG_ENCRYPTED ? "encrypted"
                                                     : "compressed by another method than deflate");
        return false;
    }
    if (start == 0)
        return report_damage(context, member, "the member is not where it should be");
    if (start > file.nbytes || member->packed_nbytes > file.nbytes - start ||
        (member->method == ZIP_STORED ? member->nbytes != member->packed_nbytes
                                      : member->nbytes / MAX_DEFLATE_RATIO > member->packed_nbytes))
        return report_damage(context, member, "it gives the wrong size");
    *packed = (struct text){file.bytes + start, member->packed_nbytes};
    return true;
}

/* ---- The CRC ---- */

/* Bytes whose CRC is worked out in steps, side by side. */
#define CRC_STEP_NBYTES sizeof(struct fetch_buffer)

struct crc_job {
    const char *bytes;
    uint32_t *crcs; /* of each step */
};

static void sum_step(void *state, uint64_t first, uint64_t end)
{
    const struct crc_job *job = state;
    struct fetch_buffer buffer;

    job->crcs[first / CRC_STEP_NBYTES] =
        libdeflate_crc32(0, input_fetch(job->bytes + first, end - first, &buffer), end - first);
    input_pass(job->bytes + first, end - first);
}

static uint32_t compute_crc(const sercat_context *context, struct text bytes)
{
    size_t nsteps = (bytes.nbytes + CRC_STEP_NBYTES - 1) / CRC_STEP_NBYTES;
    struct crc_job job = {bytes.bytes, memory_allocate(nsteps, sizeof *job.crcs)};
    uLong crc = 0;

    parallel_run(context->settings.threads, bytes.nbytes, CRC_STEP_NBYTES, sum_step, &job);
    for (size_t step = 0; step < nsteps; step++)
        crc = crc32_combine(crc, job.crcs[step],
                            (z_off_t)MIN(bytes.nbytes - step * CRC_STEP_NBYTES, CRC_STEP_NBYTES));
    free(job.crcs);
    return (uint32_t)crc;
}

bool zip_verify(sercat_context *context, const struct zip *zip, const struct zip_member *member)
{
    struct text content = {NULL, 0};

    /* PyTorch can be told not to compute it, and then writes 0. */
    if (member->is_verified || member->crc == 0)
        return true;
    if (!find_packed_bytes(context, zip, member, &content))
        return false;
    zip->members[member - zip->members].is_verified = compute_crc(context, content) == member->crc;
    return member->is_verified || report_damage(context, member, "CRC error");
}

/* ---- Parts of a compressed member ---- */

struct inflation {
    z_stream state; /* zeroed until it is started */
    uint32_t crc;   /* of all that it has given */
};

struct zip_stream {
    sercat_context *context;
    const struct zip *zip;
    const struct zip_member *member;
    struct inflation current;
    struct inflation mark; /* where a read last had to go back to, as the next may too */
};

static void end_inflation(struct inflation *inflation)
{
    inflateEnd(&inflation->state);
    *inflation = (struct inflation){0};
}

static void end_stream(void *state)
{
    struct zip_stream *stream = state;

    end_inflation(&stream->current);
    end_inflation(&stream->mark);
}

static void copy_inflation(struct inflation *to, struct inflation *from)
{
    end_inflation(to);
    to->crc = from->crc;
    if (inflateCopy(&to->state, &from->state) == Z_MEM_ERROR)
        memory_exhausted();
}

struct zip_stream *zip_stream_new(sercat_context *context, const struct zip *zip,
                                  const struct zip_member *member)
{
    struct zip_stream *stream = sercat_allocate(context, sizeof *stream);

    *stream = (struct zip_stream){context, zip, .member = member};
    sercat_on_close(context, end_stream, stream);
    return stream;
}

/* Inflates the next bytes. They are dropped if bytes is NULL. */
static bool advance(struct zip_stream *stream, struct text packed, uint64_t nbytes, uint8_t *bytes)
{
    z_stream *state = &stream->current.state;
    uint8_t dropped[BUFSIZ];
    int status = state->state ? Z_OK : inflateInit2(state, -MAX_WBITS);

    while (status == Z_OK && nbytes > 0) {
        const char *start = packed.bytes + state->total_in;
        uint8_t *out = bytes ? bytes : dropped;

        state->next_in = (const Bytef *)start;
        state->avail_in = (uInt)MIN(packed.nbytes - state->total_in, STEP_NBYTES);
        state->next_out = out;
        state->avail_out = (uInt)MIN(nbytes, bytes ? STEP_NBYTES : sizeof dropped);
        status = inflate(state, Z_NO_FLUSH);
        size_t ninflated = (size_t)(state->next_out - out);
        stream->current.crc = libdeflate_crc32(stream->current.crc, out, ninflated);
        input_step(stream->zip->file, start, (const char *)state->next_in);
        bytes = bytes ? bytes + ninflated : NULL;
        nbytes -= ninflated;
    }
    state->next_out = NULL;
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    return nbytes == 0;
}

bool zip_stream_read(sercat_context *context, struct zip_stream *stream, uint64_t offset,
                     size_t nbytes, void *bytes)
{
    struct inflation *current = &stream->current;
    bool goes_back = offset < current->state.total_out;
    struct text packed = {NULL, 0};

    if (!find_packed_bytes(context, stream->zip, stream->member, &packed))
        return false;
    if (goes_back && stream->mark.state.state && offset >= stream->mark.state.total_out)
        copy_inflation(current, &stream->mark);
    else if (goes_back)
        end_inflation(current);
    bool ok = advance(stream, packed, offset - current->state.total_out, NULL);
    if (ok && goes_back)
        copy_inflation(&stream->mark, current);
    if (!ok || !advance(stream, packed, nbytes, bytes))
        return report_damage(context, stream->member, "the compressed data is invalid");
    if (offset + nbytes < stream->member->nbytes)
        return true;
    ok = current->crc == stream->member->crc;
    end_stream(stream);
    return ok || report_damage(context, stream->member, "CRC error");
}

static bool inflate_some(sercat_context *context, void *state, uint64_t offset, char *room,
                         size_t *nbytes)
{
    struct zip_stream *stream = state;

    *nbytes = MIN(*nbytes, stream->member->nbytes - offset);
    return *nbytes == 0 || zip_stream_read(context, stream, offset, *nbytes, room);
}

const char *zip_stream_spool(sercat_context *context, struct zip_stream *stream)
{
    const sercat_input *whole = spool_collect(context, stream->context, inflate_some, stream);

    return whole ? whole->content.bytes : NULL;
}

/* ---- The start of any member, or all of it ---- */

struct text zip_peek(sercat_context *context, const struct zip *zip,
                     const struct zip_member *member, size_t nbytes)
{
    struct text packed = {NULL, 0};

    nbytes = MIN(nbytes, member->nbytes);
    if (!find_packed_bytes(context, zip, member, &packed) || member->method == ZIP_STORED)
        return (struct text){packed.bytes, nbytes};

    struct zip_stream stream = {context, zip, .member = member};
    char *bytes = sercat_allocate_array(context, nbytes, 1);
    bool ok = bytes != NULL;
    size_t offset = 0;
    for (; ok && nbytes - offset > STEP_NBYTES; offset += STEP_NBYTES) {
        progress_tell("expanding", offset, nbytes);
        ok = zip_stream_read(context, &stream, offset, STEP_NBYTES, bytes + offset);
    }
    ok = ok && zip_stream_read(context, &stream, offset, nbytes - offset, bytes + offset);
    end_stream(&stream);
    return (struct text){ok ? bytes : NULL, nbytes};
}

sercat_input *zip_open(sercat_context *context, const struct zip *zip,
                       const struct zip_member *member)
{
    struct text content = zip_peek(context, zip, member, SIZE_MAX);

    if (!content.bytes || (member->method == ZIP_STORED && !zip_verify(context, zip, member)))
        return NULL;

    sercat_input *input = input_new(context, content);
    input->is_mapped = zip->file->is_mapped && member->method == ZIP_STORED;
    /* Its share of the outermost file, however many archives lie between. */
    input->file_nbytes = (uint64_t)((double)member->packed_nbytes * (double)zip->file->file_nbytes /
                                    (double)zip->file->content.nbytes);
    return input;
}
