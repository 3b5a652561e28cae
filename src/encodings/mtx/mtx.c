#include "encodings/mtx/mtx.h"

#include "encodings/mtx/header.h"
#include "encodings/mtx/reader.h"
#include "encodings/mtx/writer.h"
#include "io/input.h"

static int bid(const sercat_input *input)
{
    return input->content.bytes && mtx_has_banner(input->content) ? SERCAT_BID_CERTAIN
                                                                  : SERCAT_BID_NO;
}

const void *mtx_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Matrix Market",
        .extensions = ".mtx",
        .model = SERCAT_MODEL_TENSOR,
        .flags = SERCAT_TEXT,
        .bid = bid,
        .read = mtx_read,
        .write = mtx_write,
    };

    return &encoding;
}
