#include "base/gzip.h"
#include "base/intake.h"
#include "base/memory.h"
#include "base/progress.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ONLY 16
/* zlib counts in 32 bits, and progress wants to hear from us. */
#define STEP_NBYTES ((size_t)1 << 20)

bool gzip_recognise(struct text bytes)
{
    /* The magic, the only method, and none of the reserved flags: a binary can begin anyhow. */
    return bytes.nbytes > 3 && text_starts_with(bytes, "\x1f\x8b\x08") &&
           (bytes.bytes[3] & 0xe0) == 0;
}

static uInt one_step(size_t nbytes)
{
    return (uInt)(nbytes < STEP_NBYTES ? nbytes : STEP_NBYTES);
}

/* Moves bytes from the front of rest to the end of intake, and returns zlib's status. */
static int inflate_step(z_stream *stream, struct text *rest, struct intake *intake)
{
    uInt nbytes_in = one_step(rest->nbytes);
    uInt nbytes_out = one_step(intake->capacity - intake->nbytes);

    stream->next_in = (const Bytef *)rest->bytes;
    stream->avail_in = nbytes_in;
    stream->next_out = (Bytef *)intake->bytes + intake->nbytes;
    stream->avail_out = nbytes_out;
    int status = inflate(stream, Z_NO_FLUSH);
    rest->bytes += nbytes_in - stream->avail_in;
    rest->nbytes -= nbytes_in - stream->avail_in;
    intake->nbytes += nbytes_out - stream->avail_out;
    return status;
}

static bool report_fault(sercat_context *context, const z_stream *stream, int status)
{
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (status == Z_BUF_ERROR)
        return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                             "the gzip data ends early: the file is truncated");
    return sercat_report(context, SERCAT_INVALID, NULL, NULL, "the gzip data is damaged: %s",
                         stream->msg ? stream->msg : zError(status));
}

static bool inflate_members(sercat_context *context, const sercat_input *input, z_stream *stream,
                            struct intake *intake)
{
    struct text rest = input->content;
    const char *released = rest.bytes;

    while (intake_make_room(context, intake)) {
        int status = inflate_step(stream, &rest, intake);

        progress_tell("expanding", input->content.nbytes - rest.nbytes, input->content.nbytes);
        if ((size_t)(rest.bytes - released) >= STEP_NBYTES) {
            input_release(input, released, rest.bytes);
            released = rest.bytes;
        }
        if (status == Z_OK)
            continue;
        if (status != Z_STREAM_END)
            return report_fault(context, stream, status);
        if (rest.nbytes == 0)
            return true;
        if (!gzip_recognise(rest))
            return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                                 "%zu stray bytes follow the gzip data", rest.nbytes);
        inflateReset(stream);
    }
    return false;
}

bool gzip_expand(sercat_context *context, sercat_input *input)
{
    z_stream stream = {0};
    struct intake intake = {0};

    if (inflateInit2(&stream, GZIP_ONLY + MAX_WBITS) != Z_OK)
        memory_exhausted();
    bool ok =
        inflate_members(context, input, &stream, &intake) && intake_finish(context, &intake, input);
    inflateEnd(&stream);
    intake_free(&intake);
    return ok;
}
