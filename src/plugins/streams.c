#include "plugins/streams.h"

#include <limits.h>
#include <stdlib.h>

#ifdef HAVE_LIBBZ2
#include <bzlib.h>
#endif
#ifdef HAVE_LIBLZ4
#include <lz4frame.h>
#endif
#ifdef HAVE_LIBLZMA
#include <lzma.h>
#endif
#ifdef HAVE_LIBZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

struct stream {
    enum stream_format format;
    bool compresses;
    int level;           /* of a compressor */
    uint64_t max_nbytes; /* of an expander */
    bool has_header;     /* of an LZ4 compressor: it has been written */
    void *state;         /* the library's */
};

struct stream_library {
    bool (*start)(struct stream *stream);
    enum sercat_step (*step)(struct stream *stream, sercat_flow *flow);
    void (*end)(struct stream *stream); /* also after a start that failed, if there is a state */
};

/* configure may leave out every library that uses it. */
__attribute__((unused)) static void advance(sercat_flow *flow, size_t nbytes_taken,
                                            size_t nbytes_given)
{
    flow->in += nbytes_taken;
    flow->in_nbytes -= nbytes_taken;
    flow->out += nbytes_given;
    flow->out_nbytes -= nbytes_given;
}

#ifdef HAVE_LIBBZ2
#define BZIP2_BEST_LEVEL 9

static bool start_bzip2(struct stream *stream)
{
    int level = stream->level < 0 ? BZIP2_BEST_LEVEL : stream->level + (stream->level == 0);

    stream->state = calloc(1, sizeof(bz_stream));
    return stream->state &&
           (stream->compresses ? BZ2_bzCompressInit(stream->state, level, 0, 0)
                               : BZ2_bzDecompressInit(stream->state, 0, 0)) == BZ_OK;
}

static enum sercat_step step_bzip2(struct stream *stream, sercat_flow *flow)
{
    unsigned in_nbytes = flow->in_nbytes < UINT_MAX ? (unsigned)flow->in_nbytes : UINT_MAX;
    unsigned out_nbytes = flow->out_nbytes < UINT_MAX ? (unsigned)flow->out_nbytes : UINT_MAX;
    bz_stream *state = stream->state;

    state->next_in = (char *)flow->in;
    state->avail_in = in_nbytes;
    state->next_out = (char *)flow->out;
    state->avail_out = out_nbytes;
    int status = stream->compresses ? BZ2_bzCompress(state, in_nbytes > 0 ? BZ_RUN : BZ_FINISH)
                                    : BZ2_bzDecompress(state);
    advance(flow, in_nbytes - state->avail_in, out_nbytes - state->avail_out);
    flow->fault = "a block is corrupt, or has the wrong checksum";
    if (status < 0)
        return status == BZ_MEM_ERROR ? SERCAT_STEP_NO_MEMORY : SERCAT_STEP_DAMAGED;
    return status == BZ_STREAM_END ? SERCAT_STEP_END : SERCAT_STEP_MORE;
}

static void end_bzip2(struct stream *stream)
{
    (stream->compresses ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(stream->state);
    free(stream->state);
}
#endif

#ifdef HAVE_LIBLZMA
static bool start_xz(struct stream *stream)
{
    uint32_t preset = stream->level < 0 ? LZMA_PRESET_DEFAULT : (uint32_t)stream->level;
    lzma_options_lzma options;

    stream->state = calloc(1, sizeof(lzma_stream));
    if (!stream->state)
        return false;
    if (!stream->compresses)
        return lzma_auto_decoder(stream->state, stream->max_nbytes, 0) == LZMA_OK;
    if (stream->format == STREAM_XZ)
        return lzma_easy_encoder(stream->state, preset, LZMA_CHECK_CRC64) == LZMA_OK;
    return !lzma_lzma_preset(&options, preset) &&
           lzma_alone_encoder(stream->state, &options) == LZMA_OK;
}

static enum sercat_step step_xz(struct stream *stream, sercat_flow *flow)
{
    lzma_stream *state = stream->state;

    state->next_in = flow->in;
    state->avail_in = flow->in_nbytes;
    state->next_out = flow->out;
    state->avail_out = flow->out_nbytes;
    lzma_ret status =
        lzma_code(state, stream->compresses && flow->in_nbytes == 0 ? LZMA_FINISH : LZMA_RUN);
    advance(flow, flow->in_nbytes - state->avail_in, flow->out_nbytes - state->avail_out);
    flow->fault = status == LZMA_OPTIONS_ERROR ? "it has options that liblzma does not know"
                                               : "a block is corrupt, or has the wrong checksum";
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR)
        return SERCAT_STEP_NO_MEMORY;
    if (status == LZMA_STREAM_END)
        return SERCAT_STEP_END;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? SERCAT_STEP_MORE : SERCAT_STEP_DAMAGED;
}

static void end_xz(struct stream *stream)
{
    lzma_end(stream->state);
    free(stream->state);
}
#endif

#ifdef HAVE_LIBZSTD
static bool start_zstd(struct stream *stream)
{
    int level = stream->level < 0 ? ZSTD_CLEVEL_DEFAULT : stream->level + (stream->level == 0);
    int window_log = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;

    if (stream->compresses) {
        stream->state = ZSTD_createCCtx();
        return stream->state &&
               !ZSTD_isError(ZSTD_CCtx_setParameter(stream->state, ZSTD_c_checksumFlag, 1)) &&
               !ZSTD_isError(ZSTD_CCtx_setParameter(stream->state, ZSTD_c_compressionLevel, level));
    }
    while (window_log > 0 && UINT64_C(1) << window_log > stream->max_nbytes)
        window_log--;
    stream->state = ZSTD_createDCtx();
    return stream->state &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(stream->state, ZSTD_d_windowLogMax, window_log));
}

static enum sercat_step step_zstd(struct stream *stream, sercat_flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_nbytes, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_nbytes, 0};
    bool goes_on = stream->compresses && in.size > 0;
    size_t result =
        stream->compresses
            ? ZSTD_compressStream2(stream->state, &out, &in, goes_on ? ZSTD_e_continue : ZSTD_e_end)
            : ZSTD_decompressStream(stream->state, &out, &in);
    ZSTD_ErrorCode error = ZSTD_getErrorCode(result);

    advance(flow, in.pos, out.pos);
    flow->fault = ZSTD_getErrorName(result);
    if (error == ZSTD_error_memory_allocation || error == ZSTD_error_frameParameter_windowTooLarge)
        return SERCAT_STEP_NO_MEMORY;
    if (error != ZSTD_error_no_error)
        return SERCAT_STEP_DAMAGED;
    return result == 0 && !goes_on ? SERCAT_STEP_END : SERCAT_STEP_MORE;
}

static void end_zstd(struct stream *stream)
{
    if (stream->compresses)
        ZSTD_freeCCtx(stream->state);
    else
        ZSTD_freeDCtx(stream->state);
}
#endif

#ifdef HAVE_LIBLZ4
#define LZ4_BLOCK_NBYTES (64 << 10)

static bool start_lz4(struct stream *stream)
{
    LZ4F_cctx *compressor = NULL;
    LZ4F_dctx *expander = NULL;
    size_t result = stream->compresses ? LZ4F_createCompressionContext(&compressor, LZ4F_VERSION)
                                       : LZ4F_createDecompressionContext(&expander, LZ4F_VERSION);

    stream->state = stream->compresses ? (void *)compressor : expander;
    return !LZ4F_isError(result);
}

/* With independent blocks, the output does not depend on how the input is divided into steps. */
static enum sercat_step compress_lz4(struct stream *stream, sercat_flow *flow)
{
    const LZ4F_preferences_t preferences = {
        .frameInfo = {.blockSizeID = LZ4F_max64KB,
                      .blockMode = LZ4F_blockIndependent,
                      .contentChecksumFlag = LZ4F_contentChecksumEnabled},
        .compressionLevel = stream->level < 0 ? 0 : stream->level};
    enum sercat_step step = SERCAT_STEP_MORE;
    size_t nbytes_taken = 0;
    size_t result;

    if (!stream->has_header) {
        stream->has_header = true;
        result = LZ4F_compressBegin(stream->state, flow->out, flow->out_nbytes, &preferences);
    } else if (flow->in_nbytes > 0) {
        nbytes_taken = flow->in_nbytes < LZ4_BLOCK_NBYTES ? flow->in_nbytes : LZ4_BLOCK_NBYTES;
        result = LZ4F_compressUpdate(stream->state, flow->out, flow->out_nbytes, flow->in,
                                     nbytes_taken, NULL);
    } else {
        step = SERCAT_STEP_END;
        result = LZ4F_compressEnd(stream->state, flow->out, flow->out_nbytes, NULL);
    }
    if (LZ4F_isError(result))
        return SERCAT_STEP_NO_MEMORY;
    advance(flow, nbytes_taken, result);
    return step;
}

static enum sercat_step step_lz4(struct stream *stream, sercat_flow *flow)
{
    size_t nbytes_taken = flow->in_nbytes;
    size_t nbytes_given = flow->out_nbytes;

    if (stream->compresses)
        return compress_lz4(stream, flow);

    size_t result =
        LZ4F_decompress(stream->state, flow->out, &nbytes_given, flow->in, &nbytes_taken, NULL);
    flow->fault = LZ4F_getErrorName(result);
    if (LZ4F_isError(result))
        return SERCAT_STEP_DAMAGED;
    advance(flow, nbytes_taken, nbytes_given);
    return result == 0 ? SERCAT_STEP_END : SERCAT_STEP_MORE;
}

static void end_lz4(struct stream *stream)
{
    if (stream->compresses)
        LZ4F_freeCompressionContext(stream->state);
    else
        LZ4F_freeDecompressionContext(stream->state);
}
#endif

static const struct stream_library libraries[] = {
#ifdef HAVE_LIBBZ2
    [STREAM_BZIP2] = {start_bzip2, step_bzip2, end_bzip2},
#endif
#ifdef HAVE_LIBLZMA
    [STREAM_XZ] = {start_xz, step_xz, end_xz},
    [STREAM_LZMA] = {start_xz, step_xz, end_xz},
#endif
#ifdef HAVE_LIBZSTD
    [STREAM_ZSTD] = {start_zstd, step_zstd, end_zstd},
#endif
#ifdef HAVE_LIBLZ4
    [STREAM_LZ4] = {start_lz4, step_lz4, end_lz4},
#else
    [STREAM_LZ4] = {0},
#endif
};

static struct stream *start(struct stream model)
{
    struct stream *stream = libraries[model.format].start ? malloc(sizeof *stream) : NULL;

    if (!stream)
        return NULL;
    *stream = model;
    if (libraries[model.format].start(stream))
        return stream;
    stream_free(stream);
    return NULL;
}

void *stream_new_compressor(int format, int level)
{
    return start((struct stream){format, .compresses = true, .level = level});
}

void *stream_new_expander(int format, uint64_t max_nbytes)
{
    return start((struct stream){format, .max_nbytes = max_nbytes});
}

enum sercat_step stream_step(void *state, sercat_flow *flow)
{
    struct stream *stream = state;

    return libraries[stream->format].step(stream, flow);
}

void stream_free(void *state)
{
    struct stream *stream = state;

    if (stream && stream->state)
        libraries[stream->format].end(stream);
    free(stream);
}
