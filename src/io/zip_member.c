/* The bytes of one member of a ZIP archive. */
#include "io/reading.h"
#include "io/zip.h"
#include "parallel/parallel.h"

#include <libdeflate.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define LOCAL_HEADER_NBYTES 30
#define FLAG_ENCRYPTED 1
#define MAX_DEFLATE_RATIO 1032
/* zlib counts in 32 bits, and the pages of the file are released after each step. */
#define STEP_NBYTES ((size_t)2 << 20)
#define MAX_KEPT_NBYTES ((size_t)16 << 20)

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
    if (lengths[0] != strlen(member->name) || !text_starts_with(rest, member->name))
        return 0;
    return member->offset + LOCAL_HEADER_NBYTES + lengths[0] + lengths[1];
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

/* Fills head and then rest, if the stream has enough. */
static bool inflate_into(const struct zip *zip, struct text packed, uint8_t *head,
                         size_t head_nbytes, uint8_t *rest, size_t rest_nbytes)
{
    z_stream stream = {.next_in = (const Bytef *)packed.bytes};
    size_t nbytes = head_nbytes + rest_nbytes;
    const char *unreleased = packed.bytes;
    int status = inflateInit2(&stream, -MAX_WBITS);

    while (status == Z_OK && stream.total_out < nbytes) {
        bool is_head = stream.total_out < head_nbytes;

        stream.avail_in = one_step(packed.nbytes - stream.total_in);
        stream.next_out =
            is_head ? head + stream.total_out : rest + (stream.total_out - head_nbytes);
        stream.avail_out = one_step((is_head ? head_nbytes : nbytes) - stream.total_out);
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
    if (!bytes || !(inflate_into(zip, packed, bytes, nbytes, NULL, 0) ||
                    report_damage(context, member, "the compressed data is invalid")))
        return failure;
    return (struct text){(const char *)bytes, nbytes};
}

/* ---- The CRC ---- */

/* Bytes whose CRC is worked out in steps, side by side. */
struct crc_job {
    const sercat_input *file; /* whose pages are released, or NULL */
    struct text bytes;
    uint32_t *crcs; /* of each step */
};

static void sum_steps(void *state, uint64_t first, uint64_t end)
{
    const struct crc_job *job = state;

    for (uint64_t step = first; step < end; step++) {
        struct text rest = text_skip(job->bytes, step * STEP_NBYTES);

        job->crcs[step] = libdeflate_crc32(0, rest.bytes, one_step(rest.nbytes));
        if (job->file)
            input_release(job->file, rest.bytes, rest.bytes + one_step(rest.nbytes));
    }
}

static uint32_t compute_crc(const sercat_context *context, const sercat_input *file,
                            struct text bytes)
{
    size_t nsteps = (bytes.nbytes + STEP_NBYTES - 1) / STEP_NBYTES;
    struct crc_job job = {file, bytes, memory_allocate(nsteps, sizeof *job.crcs)};
    uLong crc = 0;

    parallel_run(context->settings.threads, nsteps, 1, sum_steps, &job);
    for (size_t step = 0; step < nsteps; step++)
        crc = crc32_combine(crc, job.crcs[step], one_step(bytes.nbytes - step * STEP_NBYTES));
    free(job.crcs);
    return (uint32_t)crc;
}

static bool check_crc(sercat_context *context, const sercat_input *file,
                      const struct zip_member *member, struct text content)
{
    /* PyTorch can be told not to compute it, and then writes 0. */
    return (member->crc == 0 && member->method == ZIP_STORED) ||
           compute_crc(context, file, content) == member->crc ||
           report_damage(context, member, "CRC error");
}

/* The member is about to be read, so a small one keeps its pages until the next is verified. */
bool zip_verify(sercat_context *context, const struct zip *zip, const struct zip_member *member)
{
    struct text content = {NULL, 0};

    if (member->is_verified || !find_packed_bytes(context, zip, member, &content))
        return member->is_verified;
    if (zip->last_verified.bytes)
        input_release(zip->file, zip->last_verified.bytes,
                      zip->last_verified.bytes + zip->last_verified.nbytes);
    ((struct zip *)zip)->last_verified = content;
    zip->members[member - zip->members].is_verified =
        check_crc(context, content.nbytes > MAX_KEPT_NBYTES ? zip->file : NULL, member, content);
    return member->is_verified;
}

sercat_input *zip_open(sercat_context *context, const struct zip *zip,
                       const struct zip_member *member)
{
    struct text content = zip_peek(context, zip, member, SIZE_MAX);

    if (!content.bytes || !check_crc(context, zip->file, member, content))
        return NULL;

    sercat_input *input = input_new(context, content);
    input->is_mapped = zip->file->is_mapped && member->method == ZIP_STORED;
    /* Its share of the outermost file, however many archives lie between. */
    input->file_nbytes = (uint64_t)((double)member->packed_nbytes * (double)zip->file->file_nbytes /
                                    (double)zip->file->content.nbytes);
    return input;
}

bool zip_inflate_rest(sercat_context *context, const struct zip *zip,
                      const struct zip_member *member, size_t nbytes_skipped, void *rest)
{
    size_t nbytes = member->nbytes - nbytes_skipped;
    uint8_t *head = sercat_allocate_array(context, nbytes_skipped, 1);
    struct text packed = {NULL, 0};

    if (!head || !find_packed_bytes(context, zip, member, &packed))
        return false;
    if (!inflate_into(zip, packed, head, nbytes_skipped, rest, nbytes))
        return report_damage(context, member, "the compressed data is invalid");
    return libdeflate_crc32(libdeflate_crc32(0, head, nbytes_skipped), rest, nbytes) ==
               member->crc ||
           report_damage(context, member, "CRC error");
}
