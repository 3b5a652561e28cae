#include "formats/mtx/mtx.h"

#include "base/input.h"
#include "formats/mtx/header.h"
#include "formats/mtx/reader.h"
#include "formats/mtx/writer.h"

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
