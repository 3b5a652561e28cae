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

static bool is_marker(const sercat_node *record, const sercat_node *member)
{
    struct text value;

    return name_is(node_name(record), SAFETENSORS_METADATA) &&
           name_is(node_name(member), MARKER_NAME) && node_get_string(member, &value) &&
           text_equals(value, MARKER_VALUE);
}

/* Returns whether there was one. The record then gets new parts; the old ones are unchanged. */
static bool drop_markers(sercat_context *context, sercat_node *record)
{
    sercat_node *kept = NULL;
    size_t nkept = 0;

    for (sercat_node *part = NULL;
         node_kind(record) == SERCAT_RECORD && node_next_part(record, &part);) {
        sercat_node member = *part;
        bool is_dropped = is_marker(record, part);
        bool has_changed = is_dropped || drop_markers(context, &member);

        if (has_changed && !kept)
            kept = memcpy(sercat_allocate(context, node_length(record) * sizeof member),
                          node_parts(record), nkept * sizeof member);
        if (is_dropped || (has_changed && node_count(&member) == 0 &&
                           name_is(node_name(part), SAFETENSORS_METADATA)))
            continue;
        if (kept)
            kept[nkept] = member;
        nkept++;
    }
    if (kept)
        node_set_parts(record, kept, nkept);
    return kept != NULL;
}

const sercat_node *safetensors_drop_marker(sercat_context *context, const sercat_node *view)
{
    sercat_node bare = *view;

    node_set_name(&bare, NAME_NONE);
    return drop_markers(context, &bare) ? node_keep(context, &bare) : view;
}
