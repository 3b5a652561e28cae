#include "families/spn/spn.h"

#include "encodings/json/json.h"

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

static bool write_checkpoint(sercat_context *context, const sercat_node *tree,
                             sercat_output *output)
{
    return json_write_as_python(context, tree, "spn", output);
}

const void *spn_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "JSON as Python writes it: LibSPN checkpoints",
        .extensions = ".spn",
        .model = SERCAT_MODEL_ARCHIVE,
        .flags = SERCAT_TEXT,
        .read_with = json_read_with,
        .write = write_checkpoint,
    };

    return &encoding;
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
