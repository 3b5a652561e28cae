/* The encodings binary and portable. */
#include "families/cereal/binary.h"

#include "families/cereal/cereal.h"
#include "families/shogun/shogun.h"
#include "io/input.h"
#include "io/output.h"

#include <sys/param.h>

/* A fault is reported where its value begins, which may be before the LF that is to blame. */
#define LOOKAHEAD_NBYTES 16

/* Text mode puts a CR before every LF. True if there is an LF up to the fault, and all have one. */
static bool may_be_text_mode(struct text content, const struct problem *fault)
{
    const char *end = content.bytes + MIN(content.nbytes, fault->offset + LOOKAHEAD_NBYTES);
    bool has_feed = false;

    for (const char *feed = content.bytes; (feed = memchr(feed, '\n', (size_t)(end - feed)));
         feed++) {
        if (feed == content.bytes || feed[-1] != '\r')
            return false;
        has_feed = true;
    }
    return has_feed;
}

static bool fits_with_short_sizes(const sercat_context *context, struct text content,
                                  struct decoding decoding, bool is_portable)
{
    struct declaration narrow = *decoding.declaration;
    sercat_context *trial = context_new(&context->settings, NULL);
    const sercat_input *input = sercat_input_from_memory(trial, content.bytes, content.nbytes);
    bool has_long_sizes = narrow.size_type == SERCAT_TYPE_UINT64;

    narrow.size_type = SERCAT_TYPE_UINT32;
    decoding.declaration = &narrow;
    bool ok = has_long_sizes && binary_read(trial, input, &decoding, is_portable);
    context_free(trial);
    return ok;
}

/* A string or a list of numbers is one value, since any bytes would pass for it. */
static uint64_t count_values(const sercat_node *node)
{
    uint64_t nvalues = node_kind(node) != SERCAT_RECORD;

    for (uint32_t i = 0; node_has_nodes(node) && i < node_length(node); i++) {
        const sercat_node *child = node_part(node, i);
        if (node_kind(node) == SERCAT_RECORD || !node_is_number(child))
            nvalues += count_values(child);
    }
    return nvalues;
}

/*
 * How long a reading made sense: by the values before its fault, and then by their bytes. A first
 * byte of 1 is rare unless it is the portable mark.
 */
static uint64_t progress_to(const struct problem *fault, const sercat_node *partial,
                            struct text content, bool is_portable)
{
    bool skips_mark = is_portable && fault->offset > 0 && !text_starts_with(content, "\1");

    return (partial ? count_values(partial) : 0) * (content.nbytes + 1) + fault->offset -
           skips_mark;
}

static sercat_node *read_declared(sercat_context *context, const sercat_input *input,
                                  struct decoding *decoding, bool is_portable)
{
    struct text content = input->content;
    sercat_node *stored = binary_read(context, input, decoding, is_portable);

    if (stored)
        return stored;
    struct problem *fault = &context->problems[context->nproblems - 1];
    decoding->progress = progress_to(fault, decoding->reading.partial, content, is_portable);
    /* A reading that met a hole was sound so far, which says more than a fault further on. */
    if (decoding->declaration->has_holes && fault->kind == SERCAT_UNSUPPORTED)
        decoding->progress |= UINT64_C(1) << 63;
    const char *cause = NULL;
    if (fits_with_short_sizes(context, content, *decoding, is_portable)) {
        decoding->progress = UINT64_MAX;
        cause =
            "the file fits with sizes of 32 bits: add \"size_type\": \"uint32\" to the declaration";
    } else if (content.nbytes > 0 && may_be_text_mode(content, fault)) {
        cause =
            "each LF so far follows a CR, as if the file was written in text mode: open the stream with std::ios::binary";
    }
    if (cause)
        fault->message = context_printf(context, "%s; %s", fault->message, cause);
    return NULL;
}

static sercat_node *read_binary(sercat_context *context, const sercat_input *input,
                                sercat_reading *reading)
{
    return decoding_of(reading)->declaration
               ? read_declared(context, input, decoding_of(reading), false)
               : shogun_binary_read(context, input->content, reading);
}

static int bid_binary(const sercat_input *input)
{
    return shogun_binary_bid(input->content);
}

/* Only Shogun's parameters describe themselves, and only convert writes them as portable. */
static int bid_portable(const sercat_input *input)
{
    struct text content = input->content;

    if (content.nbytes == 0 || content.bytes[0] != PORTABLE_LITTLE_ENDIAN)
        return SERCAT_BID_NO;
    return shogun_binary_bid(text_skip(content, 1));
}

static sercat_node *read_portable(sercat_context *context, const sercat_input *input,
                                  sercat_reading *reading)
{
    if (decoding_of(reading)->declaration)
        return read_declared(context, input, decoding_of(reading), true);
    if (bid_portable(input) != SERCAT_BID_NO)
        return shogun_binary_read(context, text_skip(input->content, 1), reading);
    sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                  "a portable binary holds no names or types; describe it with --types");
    return NULL;
}

const void *binary_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "cereal and Shogun binary archives",
        .extensions = ".bin",
        .model = SERCAT_MODEL_TYPED,
        .bid = bid_binary,
        .write = binary_write,
        .read_with = read_binary,
        .offsets = binary_offsets,
    };

    return &encoding;
}

const void *binary_portable_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "cereal portable binary archives",
        .extensions = ".pbin",
        .model = SERCAT_MODEL_TYPED,
        .bid = bid_portable,
        .write = binary_write_portable,
        .read_with = read_portable,
        .offsets = binary_offsets,
    };

    return &encoding;
}
