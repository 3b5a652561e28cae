#include "families/spn/spn.h"

static int bid(const sercat_node *stored)
{
    const sercat_node *nodes = node_member(stored, "nodes");
    struct text root;

    if (node_has(stored, NODE_GROUP) || !nodes || node_kind(nodes) != SERCAT_LIST ||
        !node_has_nodes(nodes) || !node_get_string(node_member(stored, "root"), &root))
        return SERCAT_BID_NO;
    for (sercat_node *part = NULL; node_next_part(nodes, &part);) {
        if (node_member(part, "node_type"))
            return SERCAT_BID_LIKELY;
    }
    return SERCAT_BID_NO;
}

/* A broken graph is still sound JSON, and whoever mends it needs to see it. */
static sercat_node *check(sercat_context *context, sercat_node *stored)
{
    struct spn_graph graph;

    if (context->settings.validating && !spn_graph_read(context, stored, &graph))
        return NULL;
    return stored;
}

static bool label_node(const sercat_node *record, sercat_label *label)
{

    struct text name;

    *label = (sercat_label){node_member(record, "name"), node_member(record, "node_type"), "value",
                            spn_is_logarithmic(record)};
    return label->type && node_get_string(label->name, &name);
}

const void *spn_schema(void)
{
    static const sercat_schema schema = {
        .description = "LibSPN checkpoints: a graph of named nodes, and its weights",
        .bid = bid,
        .check = check,
        .label = label_node,
        .load_params = spn_load_params,
    };

    return &schema;
}
