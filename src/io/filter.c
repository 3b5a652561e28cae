#include "io/filter.h"

#include "io/input.h"
#include "io/snapshot.h"
#include "io/writing.h"

#include <endian.h>
#include <strings.h>

/* How much of a zlib stream must be sound for its two-byte signature to be believed. */
#define ZLIB_PROOF_NBYTES 64

static filter_finder *find_in_plugins;

/* ---- Signatures. A short one may also begin a binary archive, so more is checked. ---- */

static bool has_at(struct text bytes, size_t offset, const char *signature, size_t nbytes)
{
    return bytes.nbytes >= offset + nbytes && memcmp(bytes.bytes + offset, signature, nbytes) == 0;
}

static uint32_t word_at(struct text bytes, size_t offset)
{
    uint32_t word;

    memcpy(&word, bytes.bytes + offset, sizeof word);
    return le32toh(word);
}

/* The magic, the only method, and none of the reserved flags. */
static bool is_gzip(struct text bytes)
{
    return bytes.nbytes > 3 && has_at(bytes, 0, "\x1f\x8b\x08", 3) && (bytes.bytes[3] & 0xe0) == 0;
}

/* Deflate with the largest window, and a start that expands without a fault. */
static bool is_zlib(struct text bytes)
{
    if (bytes.nbytes < 2 || bytes.bytes[0] != 0x78 || (0x7800 | (uint8_t)bytes.bytes[1]) % 31 != 0)
        return false;

    uint8_t room[4096];
    bool is_long = bytes.nbytes >= ZLIB_PROOF_NBYTES;
    sercat_flow flow = {.in = (const uint8_t *)bytes.bytes,
                        .in_nbytes = is_long ? ZLIB_PROOF_NBYTES : bytes.nbytes};
    void *expander = zlib_filter.new_expander(zlib_filter.format, 0);
    enum sercat_step step;
    do {
        flow.out = room;
        flow.out_nbytes = sizeof room;
        step = zlib_filter.expand(expander, &flow);
    } while (step == SERCAT_STEP_MORE && flow.out_nbytes == 0);
    zlib_filter.free_expander(expander);
    return step == SERCAT_STEP_END || (step == SERCAT_STEP_MORE && is_long);
}

/* The magic, a block size, and the magic of a block or of the end. */
static bool is_bzip2(struct text bytes)
{
    return has_at(bytes, 0, "BZh", 3) &&
           (has_at(bytes, 4, "1AY&SY", 6) || has_at(bytes, 4, "\x17\x72\x45\x38\x50\x90", 6));
}

static bool is_xz(struct text bytes)
{
    return has_at(bytes, 0, "\3757zXZ\0", 6);
}

/*
 * This format has no magic. It is known by what xz and Python write: the usual properties, a
 * dictionary of whole pages, a length that is left open, and the first byte of the range coder.
 */
static bool is_lzma(struct text bytes)
{
    return has_at(bytes, 0, "\x5d\0", 2) &&
           has_at(bytes, 5, "\xff\xff\xff\xff\xff\xff\xff\xff\0", 9) && word_at(bytes, 1) != 0 &&
           word_at(bytes, 1) % 2048 == 0;
}

/* Other programs, such as 7-Zip's, give the length. That leaves any valid properties, and the 0. */
static bool may_be_lzma(struct text bytes)
{
    return has_at(bytes, 13, "\0", 1) && (uint8_t)bytes.bytes[0] < 9 * 5 * 5;
}

static bool is_zstd(struct text bytes)
{
    return has_at(bytes, 0, "\x28\xB5\x2F\xFD", 4);
}

static bool is_lz4(struct text bytes)
{
    return has_at(bytes, 0, "\x04\x22\x4D\x18", 4);
}

/* ---- Padding ---- */

static struct text skip_zero_words(struct text bytes)
{
    while (has_at(bytes, 0, "\0\0\0\0", 4))
        bytes = text_skip(bytes, 4);
    return bytes;
}

/* zstd and LZ4 have frames for notes such as an index: one of 16 magics, a length, and the note. */
static struct text skip_skippable_frames(struct text bytes)
{
    while (bytes.nbytes >= 8 && word_at(bytes, 0) >> 4 == 0x184D2A5 &&
           word_at(bytes, 4) <= bytes.nbytes - 8)
        bytes = text_skip(bytes, (size_t)8 + word_at(bytes, 4));
    return bytes;
}

struct text filter_skip_padding(const struct filter *filter, struct text bytes)
{
    return filter->skip_padding ? filter->skip_padding(bytes) : bytes;
}

/* ---- The table ---- */

static const struct filter filters[] = {
    {"gzip", {".gz"}, is_gzip, NULL, &gzip_filter, NULL},
    {"zlib", {".zz", ".zlib"}, is_zlib, NULL, &zlib_filter, NULL},
    {"bzip2", {".bz2"}, is_bzip2, NULL, NULL, NULL},
    {"xz", {".xz"}, is_xz, skip_zero_words, NULL, NULL},
    {"lzma", {".lzma"}, is_lzma, NULL, NULL, may_be_lzma},
    {"zstd", {".zst", ".zstd"}, is_zstd, skip_skippable_frames, NULL, NULL},
    {"lz4", {".lz4"}, is_lz4, skip_skippable_frames, NULL, NULL},
};

const struct filter *filter_for_extension(struct text extension)
{
    for (const struct filter *filter = filters; filter < filters + COUNT_OF(filters); filter++) {
        for (size_t i = 0; i < COUNT_OF(filter->extensions) && filter->extensions[i]; i++) {
            if (strlen(filter->extensions[i]) == extension.nbytes &&
                strncasecmp(filter->extensions[i], extension.bytes, extension.nbytes) == 0)
                return filter;
        }
    }
    return NULL;
}

const struct filter *filter_for_input(const sercat_input *input)
{
    if (!input->content.bytes)
        return NULL;

    /* A file may begin with notes, but not with the zeros that may follow a stream. */
    struct text content = skip_skippable_frames(input->content);
    for (const struct filter *filter = filters; filter < filters + COUNT_OF(filters); filter++) {
        if (filter->has_signature(content))
            return filter;
    }
    const struct filter *named = filter_for_extension(snapshot_extension(text_of(input->name)));
    return named && named->may_be && named->may_be(input->content) ? named : NULL;
}

void filter_set_finder(filter_finder *finder)
{
    find_in_plugins = finder;
}

const sercat_filter *filter_operations(sercat_context *context, const struct filter *filter)
{
    return filter->built_in ? filter->built_in : find_in_plugins(context, filter->name);
}
