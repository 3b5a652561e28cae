/* Expanding gzip input. */
#include "base/progress.h"
#include "io/reading.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ONLY 16
/* zlib counts in 32 bits, and progress is reported after each step. */
#define STEP_NBYTES ((size_t)1 << 20)
#define MAX_DEFLATE_RATIO 1032

struct expansion {
    sercat_context *context;
    const sercat_input *input;
    z_stream stream;
    struct text rest;
    const char *unreleased;
    bool is_done;
};

bool gzip_recognise(struct text bytes)
{
    /* The magic, the only method, and none of the reserved flags: another binary may begin with the
     * magic. */
    return bytes.nbytes > 3 && text_starts_with(bytes, "\x1f\x8b\x08") &&
           (bytes.bytes[3] & 0xe0) == 0;
}

static uInt one_step(size_t nbytes)
{
    return (uInt)(nbytes < STEP_NBYTES ? nbytes : STEP_NBYTES);
}

/* Expands the front of rest into room, and adds to *nbytes. Returns zlib's status. */
static int inflate_step(z_stream *stream, struct text *rest, char *room, size_t room_nbytes,
                        size_t *nbytes)
{
    uInt nbytes_in = one_step(rest->nbytes);
    uInt nbytes_out = one_step(room_nbytes);

    stream->next_in = (const Bytef *)rest->bytes;
    stream->avail_in = nbytes_in;
    stream->next_out = (Bytef *)room;
    stream->avail_out = nbytes_out;
    int status = inflate(stream, Z_NO_FLUSH);
    *rest = text_skip(*rest, nbytes_in - stream->avail_in);
    *nbytes += nbytes_out - stream->avail_out;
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

static void start_expansion(struct expansion *expansion, sercat_context *context,
                            const sercat_input *input)
{
    *expansion = (struct expansion){context, input, .rest = input->content,
                                    .unreleased = input->content.bytes};
    if (inflateInit2(&expansion->stream, GZIP_ONLY + MAX_WBITS) != Z_OK)
        memory_exhausted();
}

static bool end_member(struct expansion *expansion)
{
    inflateReset(&expansion->stream);
    expansion->is_done = expansion->rest.nbytes == 0;
    return expansion->is_done || gzip_recognise(expansion->rest) ||
           sercat_report(expansion->context, SERCAT_INVALID, NULL, NULL,
                         "%zu stray bytes follow the gzip data", expansion->rest.nbytes);
}

/* Adds to *nbytes how much of the room it filled. */
static bool expand_some(struct expansion *expansion, char *room, size_t room_nbytes, size_t *nbytes)
{
    const sercat_input *input = expansion->input;
    int status = inflate_step(&expansion->stream, &expansion->rest, room, room_nbytes, nbytes);
    const char *position = expansion->rest.bytes;

    progress_tell("expanding", (uint64_t)(position - input->content.bytes), input->content.nbytes);
    if ((size_t)(position - expansion->unreleased) >= STEP_NBYTES) {
        input_release(input, expansion->unreleased, position);
        expansion->unreleased = position;
    }
    if (status == Z_STREAM_END)
        return end_member(expansion);
    return status == Z_OK || report_fault(expansion->context, &expansion->stream, status);
}

/* Whether the whole would pass --max-size at the compression ratio so far. */
static bool heads_past_limit(const struct expansion *expansion, uint64_t nbytes_expanded)
{
    size_t whole_nbytes = expansion->input->content.nbytes;
    size_t nbytes_read = whole_nbytes - expansion->rest.nbytes;
    double ratio =
        nbytes_read > 0 ? (double)nbytes_expanded / (double)nbytes_read : MAX_DEFLATE_RATIO;

    return ratio * (double)whole_nbytes >= (double)expansion->context->settings.max_size;
}

/* Refuses what is too large before it fills the disk, by expanding without keeping anything. */
static bool check_size(sercat_context *context, const sercat_input *input)
{
    char *scratch = memory_resize(NULL, STEP_NBYTES, 1);
    struct expansion expansion;
    size_t nbytes = 0;
    bool ok = true;

    start_expansion(&expansion, context, input);
    while (ok && !expansion.is_done && heads_past_limit(&expansion, nbytes))
        ok = expand_some(&expansion, scratch, STEP_NBYTES, &nbytes) &&
             context_has_room(context, nbytes);
    inflateEnd(&expansion.stream);
    free(scratch);
    return ok;
}

bool gzip_expand(sercat_context *context, sercat_input *input)
{
    struct spool spool = {0};
    struct expansion expansion;
    bool ok = check_size(context, input);

    start_expansion(&expansion, context, input);
    while (ok && !expansion.is_done)
        ok = spool_make_room(context, &spool) &&
             expand_some(&expansion, spool.bytes + spool.nbytes, spool.capacity - spool.nbytes,
                         &spool.nbytes);
    inflateEnd(&expansion.stream);
    ok = ok && spool_finish(context, &spool, input);
    spool_free(&spool);
    return ok;
}
