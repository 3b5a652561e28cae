#include "zarr_plugin.h"

#define ZLIB_CONST

#include <blosc.h>
#include <limits.h>
#include <zlib.h>
#include <zstd.h>

#define DETECT_WRAPPER (MAX_WBITS + 32)

/* zlib counts in 32 bits. */
static uInt take_portion(size_t *nbytes_left)
{
    uInt nbytes = *nbytes_left < UINT_MAX ? (uInt)*nbytes_left : UINT_MAX;

    *nbytes_left -= nbytes;
    return nbytes;
}

static bool decompress_deflate(const uint8_t *packed, size_t packed_nbytes, uint8_t *bytes,
                               size_t nbytes)
{
    z_stream stream = {.next_in = packed, .next_out = bytes};
    int status = inflateInit2(&stream, DETECT_WRAPPER);

    while (status == Z_OK) {
        if (stream.avail_in == 0)
            stream.avail_in = take_portion(&packed_nbytes);
        if (stream.avail_out == 0)
            stream.avail_out = take_portion(&nbytes);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && nbytes == 0 && stream.avail_out == 0;
}

static bool decompress_blosc(const uint8_t *packed, size_t packed_nbytes, uint8_t *bytes,
                             size_t nbytes)
{
    size_t claimed_nbytes;

    return blosc_cbuffer_validate(packed, packed_nbytes, &claimed_nbytes) == 0 &&
           claimed_nbytes == nbytes &&
           (size_t)blosc_decompress_ctx(packed, bytes, nbytes, 1) == nbytes;
}

bool decompress(enum compressor compressor, const uint8_t *packed, size_t packed_nbytes,
                uint8_t *bytes, size_t nbytes)
{
    if (compressor == COMPRESSOR_DEFLATE)
        return decompress_deflate(packed, packed_nbytes, bytes, nbytes);
    if (compressor == COMPRESSOR_BLOSC)
        return decompress_blosc(packed, packed_nbytes, bytes, nbytes);
    return ZSTD_decompress(bytes, nbytes, packed, packed_nbytes) == nbytes;
}
