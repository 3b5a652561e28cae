/* The marker in the metadata, of safetensors.h. */
#include "encodings/safetensors/safetensors.h"
#include "tree/collection.h"

#define MARKER_NAME "format"
#define MARKER_VALUE "pt"

const sercat_node *safetensors_add_marker(sercat_context *context, const sercat_node *metadata)
{
    struct collection members = {.context = context};

    if (node_member(metadata, MARKER_NAME))
        return metadata;
    collection_add_string(&members, MARKER_NAME, MARKER_VALUE);
    if (metadata)
        collection_add_all(&members, metadata);
    sercat_node marked = collection_record(&members);
    return node_keep(context, &marked);
}

/* A record with another value for one of its members, or without that member if value is NULL. */
static sercat_node with_member(sercat_context *context, const sercat_node *record,
                               const sercat_node *member, const sercat_node *value)
{
    struct collection members = {.context = context};
    sercat_node changed = *record;

    for (sercat_node *part = NULL; node_next_part(record, &part);) {
        if (part != member || value)
            collection_add(&members, node_name(part), part == member ? *value : *part);
    }
    node_set_parts(&changed, members.nodes, members.nnodes);
    return changed;
}

const sercat_node *safetensors_drop_marker(sercat_context *context, const sercat_node *view)
{
    const sercat_node *metadata = node_member(view, SAFETENSORS_METADATA);
    const sercat_node *marker = node_member(metadata, MARKER_NAME);
    struct text value;

    if (!node_get_string(marker, &value) || !text_equals(value, MARKER_VALUE))
        return view;
    sercat_node rest = with_member(context, metadata, marker, NULL);
    sercat_node bare = with_member(context, view, metadata, node_count(&rest) > 0 ? &rest : NULL);
    return node_keep(context, &bare);
}
