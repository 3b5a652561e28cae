/* The bytes of one member of a ZIP archive. */
#include "io/reading.h"
#include "io/zip.h"
#include "parallel/parallel.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

#define LOCAL_HEADER_NBYTES 30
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

    if (member->offset > file.nbytes || file.nbytes - member->offset < LOCAL_HEADER_NBYTES ||
        !text_starts_with(text_skip(file, member->offset), ZIP_LOCAL_HEADER))
        return 0;
    struct text rest = text_skip(file, member->offset + LOCAL_HEADER_NBYTES);
    memcpy(lengths, rest.bytes - sizeof lengths, sizeof lengths);
    bool has_name = lengths[0] == strlen(member->name) && text_starts_with(rest, member->name);
    /* Touching a header maps the pages around it too, which add up over many members. */
    input_pass(file.bytes + member->offset, LOCAL_HEADER_NBYTES);
    return has_name ? member->offset + LOCAL_HEADER_NBYTES + lengths[0] + lengths[1] : 0;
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

static uInt one_step(size_t nbytes)
{
    return (uInt)(nbytes < STEP_NBYTES ? nbytes : STEP_NBYTES);
}

static bool inflate_start(const struct zip *zip, struct text packed, uint8_t *bytes, size_t nbytes)
{
    z_stream stream = {.next_in = (const Bytef *)packed.bytes, .next_out = bytes};
    const char *unreleased = packed.bytes;
    int status = inflateInit2(&stream, -MAX_WBITS);

    while (status == Z_OK && stream.total_out < nbytes) {
        stream.avail_in = one_step(packed.nbytes - stream.total_in);
        stream.avail_out = one_step(nbytes - stream.total_out);
        status = inflate(&stream, Z_NO_FLUSH);
        input_leave_behind(zip->file, &unreleased, (const char *)stream.next_in);
    }
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    inflateEnd(&stream);
    return stream.total_out == nbytes;
}

struct text zip_peek(sercat_context *context, const struct zip *zip,
                     const struct zip_member *member, size_t nbytes)
{
    const struct text failure = {NULL, 0};
    struct text packed = failure;

    if (!find_packed_bytes(context, zip, member, &packed))
        return failure;
    if (nbytes > member->nbytes)
        nbytes = member->nbytes;
    if (member->method == ZIP_STORED)
        return (struct text){packed.bytes, nbytes};

    uint8_t *bytes = sercat_allocate_array(context, nbytes, 1);
    if (!bytes || !(inflate_start(zip, packed, bytes, nbytes) ||
                    report_damage(context, member, "the compressed data is invalid")))
        return failure;
    return (struct text){(const char *)bytes, nbytes};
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
    for (size_t step = 0; step < nsteps; step++) {
        size_t nbytes_left = bytes.nbytes - step * CRC_STEP_NBYTES;
        crc =
            crc32_combine(crc, job.crcs[step],
                          (z_off_t)(nbytes_left < CRC_STEP_NBYTES ? nbytes_left : CRC_STEP_NBYTES));
    }
    free(job.crcs);
    return (uint32_t)crc;
}

static bool check_crc(sercat_context *context, const struct zip_member *member, struct text content)
{
    /* PyTorch can be told not to compute it, and then writes 0. */
    return (member->crc == 0 && member->method == ZIP_STORED) ||
           compute_crc(context, content) == member->crc ||
           report_damage(context, member, "CRC error");
}

bool zip_verify(sercat_context *context, const struct zip *zip, const struct zip_member *member)
{
    struct text content = {NULL, 0};

    if (member->is_verified || !find_packed_bytes(context, zip, member, &content))
        return member->is_verified;
    zip->members[member - zip->members].is_verified = check_crc(context, member, content);
    return member->is_verified;
}

sercat_input *zip_open(sercat_context *context, const struct zip *zip,
                       const struct zip_member *member)
{
    struct text content = zip_peek(context, zip, member, SIZE_MAX);

    if (!content.bytes || !check_crc(context, member, content))
        return NULL;

    sercat_input *input = input_new(context, content);
    input->is_mapped = zip->file->is_mapped && member->method == ZIP_STORED;
    /* Its share of the outermost file, however many archives lie between. */
    input->file_nbytes = (uint64_t)((double)member->packed_nbytes * (double)zip->file->file_nbytes /
                                    (double)zip->file->content.nbytes);
    return input;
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
        state->avail_in = one_step(packed.nbytes - state->total_in);
        state->next_out = out;
        state->avail_out = one_step(bytes || nbytes < sizeof dropped ? nbytes : sizeof dropped);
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

static bool spool_more(sercat_context *context, struct zip_stream *stream, struct spool *spool)
{
    if (!spool_make_room(context, spool))
        return false;
    uint64_t offset = spool_total_nbytes(spool);
    size_t nbytes = MIN(spool->capacity - spool->nbytes, stream->member->nbytes - offset);
    char *bytes = spool->bytes + spool->nbytes;

    spool->nbytes += nbytes;
    return zip_stream_read(context, stream, offset, nbytes, bytes);
}

const char *zip_stream_spool(sercat_context *context, struct zip_stream *stream)
{
    struct spool spool = {0};
    sercat_input whole = {0};
    bool ok = true;

    while (ok && spool_total_nbytes(&spool) < stream->member->nbytes)
        ok = spool_more(context, stream, &spool);
    ok = ok && spool_finish(stream->context, &spool, &whole);
    spool_free(&spool);
    return ok ? whole.content.bytes : NULL;
}
