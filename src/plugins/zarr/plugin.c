/* Zarr stores and Finch's directories, as groups of attributes and datasets. */
#include "zarr_plugin.h"

/* A directory with a bid may be replaced on writing, so only Zarr's own metadata counts. */
static int zarr_bid(const sercat_input *input)
{
    return sercat_input_has(input, ".zgroup") || sercat_input_has(input, ".zarray") ||
                   sercat_input_has(input, "zarr.json")
               ? SERCAT_BID_CERTAIN
               : SERCAT_BID_NO;
}

static int finch_bid(const sercat_input *input)
{
    return sercat_input_has(input, "binsparse.json") ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

static const void *zarr_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Zarr store, read in versions 2 and 3 and written in 2",
        .extensions = ".zarr",
        .model = SERCAT_MODEL_GROUPS,
        .flags = SERCAT_DIRECTORY,
        .bid = zarr_bid,
        .read = zarr_read,
        .write = zarr_write,
    };

    return &encoding;
}

static const void *finch_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Finch's directory of .npy files, which is only read",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_DIRECTORY,
        .bid = finch_bid,
        .read = finch_read,
    };

    return &encoding;
}

SERCAT_BEGIN_MANIFEST("Directories of arrays, through zlib, libzstd and Blosc")
SERCAT_EXPORT("zarr", SERCAT_ENCODING, zarr_encoding)
SERCAT_EXPORT("bspnpy", SERCAT_ENCODING, finch_encoding)
SERCAT_END_MANIFEST
