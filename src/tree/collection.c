#include "tree/collection.h"

#include "base/hash_table.h"

void collection_add(struct collection *collection, name_id name, sercat_node node)
{
    if (collection->nnodes == collection->capacity) {
        collection->capacity = collection->capacity > 0 ? 2 * collection->capacity : 4;
        sercat_node *nodes =
            sercat_allocate(collection->context, collection->capacity * sizeof *nodes);
        if (collection->nnodes > 0)
            memcpy(nodes, collection->nodes, collection->nnodes * sizeof *nodes);
        collection->nodes = nodes;
    }
    node_set_name(&node, name);
    collection->nodes[collection->nnodes++] = node_lasting(collection->context, &node);
}

void collection_add_string(struct collection *collection, const char *name, const char *string)
{
    collection_add(collection, name_of(name), node_string(text_of(string)));
}

void collection_add_all(struct collection *collection, const sercat_node *record)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);)
        collection_add(collection, cursor.label, *cursor.item);
}

/* In a container it is ordinary for a group or dataset to be named like an attribute. */
static void rename_member(struct collection *collection, size_t index, size_t namesake,
                          const struct path *path)
{
    sercat_node *node = &collection->nodes[index];
    struct path own_path = path_member(path, node_name(node));
    const char *name =
        context_printf(collection->context, "%s#%zu", NAME_STRING(node_name(node)), index);

    if (!node_has(node, NODE_GROUP | NODE_DATASET) || !origin_of(&collection->nodes[namesake]) ||
        node_has(&collection->nodes[namesake], NODE_GROUP | NODE_DATASET))
        path_report(collection->context, SERCAT_WARNING, node_source(node), &own_path,
                    "two members have this name; one is shown as \"%s\"", name);
    node_set_name(node, name_of(name));
}

void collection_rename_repeats(struct collection *collection, const struct path *path)
{
    struct hash_table owners = {0}; /* from a name to one more than the index of its member */

    for (size_t i = 0; i < collection->nnodes; i++) {
        /* A new name may itself be taken. */
        for (size_t owner; (owner = hash_table_get(&owners, node_name(&collection->nodes[i])));)
            rename_member(collection, i, owner - 1, path);
        hash_table_put(&owners, node_name(&collection->nodes[i]), i + 1);
    }
    hash_table_free(&owners);
}

sercat_node collection_record(const struct collection *collection)
{
    return node_container(SERCAT_RECORD, collection->nodes, collection->nnodes);
}

sercat_node collection_list(const struct collection *collection)
{
    return node_container(SERCAT_LIST, collection->nodes, collection->nnodes);
}

sercat_node collection_like(const struct collection *collection, const sercat_node *original,
                            enum sercat_kind kind)
{
    sercat_node container = node_container(kind, collection->nodes, collection->nnodes);
    sercat_node result = *original;

    node_mark(&container, node_flags(original) & NODE_GROUP);
    node_replace(&result, container);
    return result;
}
