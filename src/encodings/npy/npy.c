#include "encodings/npy/npy.h"

#include "encodings/npy/parts.h"
#include "io/input.h"

static int bid(const sercat_input *input)
{
    return input->content.bytes && text_starts_with(input->content, NPY_MAGIC) ? SERCAT_BID_CERTAIN
                                                                               : SERCAT_BID_NO;
}

const void *npy_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "one dense NumPy array",
        .extensions = ".npy",
        .model = SERCAT_MODEL_ARRAY,
        .bid = bid,
        .read = npy_read,
        .write = npy_write,
    };

    return &encoding;
}
