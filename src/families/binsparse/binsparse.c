#include "families/binsparse/binsparse.h"

#include "families/binsparse/parts.h"

static int bid(const sercat_node *stored)
{
    if (node_has(stored, NODE_TENSOR))
        return SERCAT_BID_CERTAIN;
    return text_form_is_present(stored) ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

static sercat_node *check(sercat_context *context, sercat_node *stored)
{
    return text_form_check_document(context, stored) ? stored : NULL;
}

const void *binsparse_schema(void)
{
    static const sercat_schema schema = {
        .description = "Binsparse tensors, as text or as the groups of a container",
        .bid = bid,
        .check = check,
    };

    return &schema;
}
