/* From the groups that a container's reader gives to the view. */
#include "container/container.h"

#include "base/hash_table.h"
#include "tree/collection.h"
#include "tree/names.h"

name_id attribute_name(sercat_context *context, name_id owner, name_id name)
{
    if (owner == NAME_NONE)
        return name;
    return name_of(context_printf(context, "%s@%s", NAME_STRING(owner), NAME_STRING(name)));
}

static struct origin origin_for(const sercat_node *node, name_id name, name_id owner)
{
    struct origin origin = {.role = sercat_role_of(node), .name = name, .owner = owner};

    if (origin_of(node))
        origin.storage = origin_of(node)->storage;
    origin.stored = origin.storage.attributes;
    return origin;
}

/* Adds a dataset's attributes to the members of its group, and returns a record of them alone. */
static const sercat_node *raise_attributes(struct collection *members, const struct origin *dataset)
{
    sercat_context *context = members->context;
    struct collection own = {.context = context};

    for (struct cursor cursor = cursor_start(dataset->stored); cursor_next(&cursor);) {
        sercat_node attribute = node_lasting(context, cursor.item);
        struct origin origin = origin_for(&attribute, cursor.label, dataset->name);
        if (origin.storage.is_hidden)
            continue;
        origin_set(context, &attribute, &origin);
        collection_add(&own, cursor.label, attribute);
        collection_add(members, attribute_name(context, dataset->name, cursor.label), attribute);
    }
    sercat_node record = collection_record(&own);
    return node_keep(context, &record);
}

static sercat_node raise_group(sercat_context *context, const sercat_node *group, name_id name,
                               const struct path *path);

static void raise_member(struct collection *members, const struct cursor *cursor,
                         const struct path *group_path)
{
    sercat_context *context = members->context;
    struct origin origin = origin_for(cursor->item, cursor->label, NAME_NONE);
    struct path path = path_item(group_path, cursor);
    size_t position = members->nnodes;

    if (origin.role == SERCAT_GROUP) {
        collection_add(members, cursor->label,
                       raise_group(context, cursor->item, cursor->label, &path));
        return;
    }
    if (!origin.storage.is_hidden)
        collection_add(members, cursor->label, *cursor->item);
    if (origin.stored)
        origin.storage.attributes = raise_attributes(members, &origin);
    if (!origin.storage.is_hidden)
        origin_set(context, &members->nodes[position], &origin);
}

/* Moves the members that a list of names has to the front, in its order. */
static void restore_order(struct collection *members, const sercat_node *order)
{
    struct collection ordered = {.context = members->context};
    struct hash_table positions = {0}; /* from 1, of the members that have yet to be moved */
    struct text name;

    for (size_t i = 0; i < members->nnodes; i++)
        hash_table_put(&positions, node_name(&members->nodes[i]), i + 1);
    for (struct cursor cursor = cursor_start(order); cursor_next(&cursor);) {
        name_id label = node_get_string(cursor.item, &name) ? name_intern(name) : NAME_NONE;
        uint64_t position = hash_table_get(&positions, label);

        if (position == 0 || position == UINT64_MAX)
            continue;
        collection_add(&ordered, label, members->nodes[position - 1]);
        hash_table_put(&positions, label, UINT64_MAX);
    }
    for (size_t i = 0; i < members->nnodes; i++) {
        if (hash_table_get(&positions, node_name(&members->nodes[i])) != UINT64_MAX)
            collection_add(&ordered, node_name(&members->nodes[i]), members->nodes[i]);
    }
    hash_table_free(&positions);
    *members = ordered;
}

static bool is_order(const struct cursor *cursor)
{
    return name_is(cursor->label, CONTAINER_ORDER) && node_kind(cursor->item) == SERCAT_LIST &&
           sercat_role_of(cursor->item) == SERCAT_ATTRIBUTE;
}

/* A list if CONTAINER_LIST says so and all other members are its items; or else a record. */
static sercat_node join_members(const struct collection *members, const sercat_node *group)
{
    const sercat_node *mark = node_member(group, CONTAINER_LIST);
    size_t nitems = members->nnodes - 1;
    struct name_buffer scratch;
    uint64_t index;

    if (!mark || node_kind(mark) != SERCAT_BOOLEAN || node_count(group) != members->nnodes)
        return collection_record(members);
    sercat_node *items = sercat_allocate(members->context, nitems * sizeof *items);
    for (size_t i = 0; i < members->nnodes; i++) {
        name_id name = node_name(&members->nodes[i]);
        if (name_is(name, CONTAINER_LIST))
            continue;
        if (!names_read_index(name_text(name, &scratch), &index) || index >= nitems)
            return collection_record(members);
        items[index] = members->nodes[i];
        node_set_name(&items[index], NAME_NONE);
    }
    return node_container(SERCAT_LIST, items, nitems);
}

static sercat_node raise_group(sercat_context *context, const sercat_node *group, name_id name,
                               const struct path *path)
{
    struct origin origin = origin_for(group, name, NAME_NONE);
    struct collection members = {.context = context};
    const sercat_node *order = NULL;

    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        if (!order && is_order(&cursor))
            order = node_keep(context, cursor.item);
        else
            raise_member(&members, &cursor, path);
    }
    collection_rename_repeats(&members, path);
    if (order)
        restore_order(&members, order);
    sercat_node raised = join_members(&members, group);
    origin.stored = node_keep(context, group);
    origin_set(context, &raised, &origin);
    node_mark(&raised, NODE_GROUP);
    return raised;
}

sercat_node *container_raise(sercat_context *context, const sercat_node *root)
{
    sercat_node group = raise_group(context, root, NAME_NONE, NULL);
    const sercat_node *value =
        node_count(&group) == 1 ? node_member(&group, CONTAINER_VALUE) : NULL;
    sercat_node *view = node_keep(context, value && !node_has(value, NODE_GROUP) ? value : &group);

    node_set_name(view, NAME_NONE);
    node_mark(view, NODE_GROUP);
    container_report_unread(context, SERCAT_WARNING, view, NULL);
    return view;
}
