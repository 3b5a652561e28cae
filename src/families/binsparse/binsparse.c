#include "families/binsparse/binsparse.h"

#include "families/binsparse/parts.h"
#include "families/cereal/cereal.h"

static int bid(const sercat_node *stored)
{
    if (node_has(stored, NODE_GROUP | NODE_TENSOR))
        return SERCAT_BID_CERTAIN;
    return text_form_is_present(stored) ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

static sercat_node *check(sercat_context *context, sercat_node *stored)
{
    if (node_has(stored, NODE_GROUP))
        return container_check(context, stored);
    return text_form_check_document(context, stored) ? stored : NULL;
}

/* Checking a container has made its view. Around the text form there may be any other archive. */
static const sercat_node *raise_view(sercat_context *context, const sercat_node *stored)
{
    return node_has(stored, NODE_GROUP | NODE_TENSOR) ? stored : cereal_raise(context, stored);
}

const void *binsparse_schema(void)
{
    static const sercat_schema schema = {
        .description = "Binsparse tensors, and the groups and arrays around them",
        .bid = bid,
        .check = check,
        .raise = raise_view,
    };

    return &schema;
}
