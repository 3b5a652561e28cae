/* The filters whose libraries sercat itself does not link. */
#include "plugins/streams.h"

#include <stdlib.h>

struct compressor {
    void *stream;
    sercat_output *compressed;
    uint8_t room[STREAM_MIN_ROOM_NBYTES];
};

static void *new_compressor(int format, int level, sercat_output *compressed)
{
    void *stream = stream_new_compressor(format, level);
    struct compressor *compressor = stream ? malloc(sizeof *compressor) : NULL;

    if (!compressor) {
        stream_free(stream);
        return NULL;
    }
    compressor->stream = stream;
    compressor->compressed = compressed;
    return compressor;
}

static bool compress(void *state, const void *bytes, size_t nbytes)
{
    struct compressor *compressor = state;
    sercat_flow flow = {.in = bytes, .in_nbytes = nbytes};
    enum sercat_step step;

    do {
        flow.out = compressor->room;
        flow.out_nbytes = sizeof compressor->room;
        step = stream_step(compressor->stream, &flow);
        sercat_write(compressor->compressed, compressor->room,
                     sizeof compressor->room - flow.out_nbytes);
    } while (step == SERCAT_STEP_MORE && (flow.in_nbytes > 0 || nbytes == 0));
    return step == SERCAT_STEP_MORE || step == SERCAT_STEP_END;
}

static void free_compressor(void *state)
{
    struct compressor *compressor = state;

    stream_free(compressor->stream);
    free(compressor);
}

/* A factory is unused if configure has left its library out. */
#define DEFINE_FACTORY(factory, format, description)                                           \
    __attribute__((unused)) static const void *factory(void)                                   \
    {                                                                                          \
        static const sercat_filter filter = {description, format,         stream_new_expander, \
                                             stream_step, stream_free,    new_compressor,      \
                                             compress,    free_compressor};                    \
        return &filter;                                                                        \
    }

DEFINE_FACTORY(bzip2_filter, STREAM_BZIP2, "bzip2 streams (.bz2)")
DEFINE_FACTORY(xz_filter, STREAM_XZ, "xz streams (.xz)")
DEFINE_FACTORY(lzma_filter, STREAM_LZMA, "the format before xz (.lzma)")
DEFINE_FACTORY(zstd_filter, STREAM_ZSTD, "Zstandard frames (.zst .zstd)")
DEFINE_FACTORY(lz4_filter, STREAM_LZ4, "LZ4 frames (.lz4)")

SERCAT_BEGIN_MANIFEST("Compressed files")
#ifdef HAVE_LIBBZ2
SERCAT_EXPORT("bzip2", SERCAT_FILTER, bzip2_filter)
#endif
#ifdef HAVE_LIBLZMA
SERCAT_EXPORT("xz", SERCAT_FILTER, xz_filter)
SERCAT_EXPORT("lzma", SERCAT_FILTER, lzma_filter)
#endif
#ifdef HAVE_LIBZSTD
SERCAT_EXPORT("zstd", SERCAT_FILTER, zstd_filter)
#endif
#ifdef HAVE_LIBLZ4
SERCAT_EXPORT("lz4", SERCAT_FILTER, lz4_filter)
#endif
SERCAT_END_MANIFEST
