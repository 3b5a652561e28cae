#include "families/cereal/binary.h"

#include "base/memory.h"
#include "families/cereal/binary_reader.h"
#include "families/cereal/binary_writer.h"
#include "families/shogun/binary_reader.h"
#include "io/input.h"
#include "io/output.h"

#include <stdlib.h>

static const char text_mode_advice[] =
    "; the file fits if each CR LF is read as LF, so it was "
    "written in text mode: open the stream with std::ios::binary";

/* Text mode puts a CR before every LF. */
static bool has_only_cr_lf(struct text content)
{
    const char *end = content.bytes + content.nbytes;
    const char *feed = memchr(content.bytes, '\n', content.nbytes);

    if (!feed)
        return false;
    for (; feed; feed = memchr(feed + 1, '\n', (size_t)(end - feed - 1))) {
        if (feed == content.bytes || feed[-1] != '\r')
            return false;
    }
    return true;
}

static bool fits_without_text_mode(const sercat_context *context, struct text content,
                                   bool is_portable)
{
    char *bytes = memory_allocate(content.nbytes, 1);
    size_t nbytes = 0;

    for (size_t i = 0; i < content.nbytes; i++) {
        if (content.bytes[i] == '\n')
            nbytes--;
        bytes[nbytes++] = content.bytes[i];
    }
    sercat_context *trial = context_new(&context->settings, NULL);
    trial->declaration = context->declaration;
    bool fits =
        binary_read(trial, sercat_input_from_memory(trial, bytes, nbytes), is_portable) != NULL;
    context_free(trial);
    free(bytes);
    return fits;
}

static sercat_node *read_declared(sercat_context *context, const sercat_input *input,
                                  bool is_portable)
{
    struct text content = input->content;
    sercat_node *stored = binary_read(context, input, is_portable);

    if (!stored && has_only_cr_lf(content) &&
        content.nbytes < (uint64_t)sercat_option(context, SERCAT_OPTION_MAX_SIZE) &&
        fits_without_text_mode(context, content, is_portable)) {
        struct problem *error = &context->problems[context->nproblems - 1];
        error->message = context_printf(context, "%s%s", error->message, text_mode_advice);
    }
    return stored;
}

bool binary_blames_text_mode(const struct problem *error)
{
    return strstr(error->message, text_mode_advice) != NULL;
}

static sercat_node *read_binary(sercat_context *context, const sercat_input *input)
{
    return context->declaration ? read_declared(context, input, false)
                                : shogun_binary_read(context, input->content);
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

static sercat_node *read_portable(sercat_context *context, const sercat_input *input)
{
    if (context->declaration)
        return read_declared(context, input, true);
    if (bid_portable(input) != SERCAT_BID_NO)
        return shogun_binary_read(context, text_skip(input->content, 1));
    sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                  "a portable binary holds no names or types; describe it with --types");
    return NULL;
}

static bool write_portable(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    output_byte(output, PORTABLE_LITTLE_ENDIAN);
    return binary_write(context, tree, output);
}

const void *binary_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "cereal and Shogun binary archives",
        .extensions = ".bin",
        .model = SERCAT_MODEL_TYPED,
        .bid = bid_binary,
        .read = read_binary,
        .write = binary_write,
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
        .read = read_portable,
        .write = write_portable,
    };

    return &encoding;
}
