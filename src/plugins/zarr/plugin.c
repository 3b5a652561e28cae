/* Zarr stores and Finch's directories, as groups of attributes and datasets. */
#include "zarr_plugin.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

SERCAT_PRINTF(2, 0)
static char *text_vprintf(sercat_context *context, const char *format, va_list arguments)
{
    va_list copy;

    va_copy(copy, arguments);
    int nbytes = vsnprintf(NULL, 0, format, copy);
    va_end(copy);

    size_t capacity = nbytes < 0 ? 1 : (size_t)nbytes + 1;
    char *text = sercat_allocate(context, capacity);
    vsnprintf(text, capacity, format, arguments);
    return text;
}

char *text_printf(sercat_context *context, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = text_vprintf(context, format, arguments);
    va_end(arguments);
    return text;
}

const char *text_of_node(sercat_context *context, const sercat_node *node)
{
    size_t nbytes;
    const char *text = sercat_get_string(node, &nbytes);

    return text ? memcpy(sercat_allocate(context, nbytes + 1), text, nbytes) : "";
}

const char *text_of_member(sercat_context *context, const sercat_node *record, const char *name)
{
    return text_of_node(context, sercat_member(context, record, name));
}

bool place_report(const struct zarr_node *place, enum sercat_problem problem, const char *format,
                  ...)
{
    int nbytes = (int)strlen(place->path);
    va_list arguments;

    va_start(arguments, format);
    sercat_report(place->context, problem, NULL, NULL, "%.*s%s%s", nbytes ? nbytes - 1 : 0,
                  place->path, nbytes ? ": " : "", text_vprintf(place->context, format, arguments));
    va_end(arguments);
    return false;
}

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
