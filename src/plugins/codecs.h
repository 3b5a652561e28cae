/*
 * Compression and checksums for the chunks of HDF5 and Zarr. Both plugins link this code. It calls
 * nothing in the host and keeps no state, so any thread or process may use it.
 */
#ifndef SERCAT_PLUGINS_CODECS_H
#define SERCAT_PLUGINS_CODECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum codec {
    CODEC_ZLIB,
    CODEC_GZIP,
    CODEC_ZSTD,
    CODEC_LZ4, /* one block, without a header */
    CODEC_LZF,
    CODEC_LZO, /* LZO1X; it only decodes */
    CODEC_BZ2,
    CODEC_XZ, /* also decodes the older .lzma format */
    CODEC_BLOSC
};

struct codec_settings {
    int level; /* on the codec's own scale */
    /* For Blosc only: */
    const char *compressor; /* such as "lz4" */
    int shuffle;            /* 0: none, 1: bytes, 2: bits */
    size_t item_nbytes;
};

/* In place of a number of bytes. LZ4 cannot tell the two apart, and gives CODEC_FAILED. */
#define CODEC_FAILED SIZE_MAX
#define CODEC_NO_ROOM (SIZE_MAX - 1)

/* False if configure left the codec's library out. Decoding and encoding then fail. */
bool codec_is_built(enum codec codec);

/* Returns the number of bytes that it put in out, CODEC_FAILED or CODEC_NO_ROOM. */
size_t codec_decode(enum codec codec, const void *in, size_t in_nbytes, void *out, size_t capacity);

/* A capacity that is enough for any codec to encode nbytes. */
size_t codec_bound(size_t nbytes);
/* Returns the number of bytes that it put in out, or CODEC_FAILED. */
size_t codec_encode(enum codec codec, const struct codec_settings *settings, const void *in,
                    size_t in_nbytes, void *out, size_t capacity);

/* Shuffling puts the first bytes of all items first, then the second bytes, and so on. */
void codec_shuffle(const uint8_t *in, uint8_t *out, size_t nbytes, size_t item_nbytes);
void codec_unshuffle(const uint8_t *in, uint8_t *out, size_t nbytes, size_t item_nbytes);

/* As HDF5 computes it, over big-endian words. */
uint32_t codec_fletcher32(const uint8_t *bytes, size_t nbytes);
uint32_t codec_crc32c(const uint8_t *bytes, size_t nbytes);

#endif
