/* Zarr stores and Finch's directories, as groups of attributes and datasets. */
#include "zarr_plugin.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Whether the directory at the first nbytes of path, which end with a slash, has an entry. */
static bool has_entry(const sercat_input *store, const char *path, size_t nbytes, const char *name)
{
    char entry[PATH_MAX];

    return snprintf(entry, sizeof entry, "%.*s%s", (int)nbytes, path, name) < PATH_MAX &&
           sercat_input_has(store, entry);
}

static bool has_metadata(const sercat_input *store, const char *path, size_t nbytes)
{
    return has_entry(store, path, nbytes, ".zgroup") || has_entry(store, path, nbytes, ".zarray") ||
           has_entry(store, path, nbytes, "zarr.json");
}

/* A directory with a bid may be replaced on writing, so only Zarr's own metadata counts. */
static int zarr_bid(const sercat_input *input)
{
    return has_metadata(input, "", 0) ? SERCAT_BID_CERTAIN : SERCAT_BID_NO;
}

/* Such as "0.1", "c/0/1" or, for a directory of chunks, "c/0/". */
static bool is_chunk_key(const char *key)
{
    if (text_among(key, "c c/"))
        return true;
    key += *key == 'c' && strchr("./", key[1]) ? 2 : 0;
    return *key >= '0' && *key <= '9' && key[strspn(key, "0123456789./")] == '\0';
}

/* A store consists of nested directories with metadata, and of the chunks in those of arrays. */
static bool zarr_owns(const sercat_input *store, const char *path)
{
    size_t start = 0;

    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        if (has_metadata(store, path, (size_t)(slash + 1 - path)))
            start = (size_t)(slash + 1 - path);
    }
    return path[start] == '\0' || is_metadata_name(path + start) ||
           (is_chunk_key(path + start) && !has_entry(store, path, start, ".zgroup"));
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
        .flags = SERCAT_DIRECTORY | SERCAT_KEEPS_STORAGE,
        .bid = zarr_bid,
        .read = zarr_read,
        .write = zarr_write,
        .owns = zarr_owns,
        .kept_details = SERCAT_UNITS,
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

SERCAT_BEGIN_MANIFEST("Directories of arrays, through the system's compression libraries")
SERCAT_EXPORT(ENCODING_NAME, SERCAT_ENCODING, zarr_encoding)
SERCAT_EXPORT("bspnpy", SERCAT_ENCODING, finch_encoding)
SERCAT_END_MANIFEST
