/*
 * Any directory or ZIP archive that is no other format. Its reader accounts for no entry, so the
 * pipeline shows them all (pipeline/files.h).
 */
#include "encodings/encodings.h"
#include "io/folder.h"
#include "tree/node.h"

/* Every other format of directories goes first. A ZIP archive only has to beat a guess. */
static int bid(const sercat_input *input)
{
    if (!input_is_folder(input))
        return SERCAT_BID_NO;
    return input->content.bytes ? SERCAT_BID_LIKELY - 1 : SERCAT_BID_NO + 1;
}

static sercat_node *read_nothing(sercat_context *context, const sercat_input *input)
{
    if (!input_is_folder(input)) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "this is neither a directory nor a ZIP archive");
        return NULL;
    }
    return node_keep(context, &node_empty_record);
}

const void *directory_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "any directory or ZIP archive, as a record of its files",
        .extensions = ".zip .pt2",
        .model = SERCAT_MODEL_VIEW,
        .flags = SERCAT_DIRECTORY | SERCAT_BY_NAME,
        .bid = bid,
        .read = read_nothing,
        .leftovers = SERCAT_LEFTOVERS_NAMED,
    };

    return &encoding;
}
