/* The storage of members, and where the view shows them. */
#include "container/container.h"

#include "base/hash_table.h"
#include "tree/builder.h"
#include "tree/collection.h"

#include <stdlib.h>

/* ---- Origins. A node has room only for a number, which like a name is never used again. ---- */

static const struct origin **origins;
static size_t norigins;
static size_t origin_capacity;

static uint32_t number_origin(sercat_context *context, const struct origin *origin)
{
    struct origin *copy = sercat_allocate(context, sizeof *copy);

    *copy = *origin;
    origins = memory_reserve(origins, &origin_capacity, norigins + 1, sizeof(void *));
    origins[norigins++] = copy;
    return (uint32_t)norigins;
}

const struct origin *origin_of(const sercat_node *node)
{
    return node_origin(node) > 0 ? origins[node_origin(node) - 1] : NULL;
}

void origin_set(sercat_context *context, sercat_node *node, const struct origin *origin)
{
    node_set_origin(node, origin ? number_origin(context, origin) : 0);
}

const sercat_storage *sercat_storage_of(const sercat_node *node)
{
    return node && origin_of(node) ? &origin_of(node)->storage : NULL;
}

void sercat_set_storage(sercat_builder *builder, const sercat_storage *storage)
{
    builder_set_origin(
        builder, number_origin(builder_context(builder), &(struct origin){.storage = *storage}));
}

void sercat_add_placeholder(sercat_builder *builder, const sercat_storage *storage)
{
    sercat_context *context = builder_context(builder);
    struct collection record = {.context = context};
    sercat_node value;

    if (storage->unread)
        collection_add_string(&record, CONTAINER_UNREAD, storage->unread);
    else if (storage->link == SERCAT_EXTERNAL_LINK)
        collection_add_string(
            &record, CONTAINER_LINK,
            context_printf(context, "%s:%s", storage->target_file, storage->target));
    else
        collection_add_string(&record, CONTAINER_LINK, storage->target);
    value = collection_record(&record);
    sercat_set_storage(builder, storage);
    builder_add(builder, &value);
}

const char *sercat_withdraw_unsupported(sercat_context *context)
{
    const struct problem *latest =
        context->nproblems > 0 ? &context->problems[context->nproblems - 1] : NULL;

    if (!latest || latest->kind != SERCAT_UNSUPPORTED)
        return NULL;
    context_forget(context, context->nproblems - 1);
    return latest->message;
}

/* ---- Raising ---- */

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

static sercat_node raise_group(sercat_context *context, const sercat_node *group, name_id name);

static void raise_member(struct collection *members, const struct cursor *cursor)
{
    sercat_context *context = members->context;
    struct origin origin = origin_for(cursor->item, cursor->label, NAME_NONE);
    size_t position = members->nnodes;

    if (origin.role == SERCAT_GROUP) {
        collection_add(members, cursor->label, raise_group(context, cursor->item, cursor->label));
        return;
    }
    if (!origin.storage.is_hidden)
        collection_add(members, cursor->label, *cursor->item);
    if (origin.stored)
        origin.storage.attributes = raise_attributes(members, &origin);
    if (!origin.storage.is_hidden)
        origin_set(context, &members->nodes[position], &origin);
}

static sercat_node raise_group(sercat_context *context, const sercat_node *group, name_id name)
{
    struct origin origin = origin_for(group, name, NAME_NONE);
    struct collection members = {.context = context};

    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);)
        raise_member(&members, &cursor);
    sercat_node raised = collection_record(&members);
    origin.stored = node_keep(context, group);
    origin_set(context, &raised, &origin);
    node_mark(&raised, NODE_GROUP);
    return raised;
}

sercat_node container_raise(sercat_context *context, const sercat_node *root)
{
    sercat_node view = raise_group(context, root, NAME_NONE);

    container_report_unread(context, SERCAT_WARNING, &view, NULL);
    return view;
}

bool container_report_unread(sercat_context *context, enum sercat_problem problem,
                             const sercat_node *view, const struct path *path)
{
    const struct origin *origin = origin_of(view);
    bool ok = true;

    if (origin && origin->storage.unread)
        return path_report(context, problem, NULL, path, "not read: %s", origin->storage.unread);
    /* A pickle may have one in a list, but a deferred list holds none. */
    if (norigins == 0 || !node_has_nodes(view) || node_has(view, NODE_DEFERRED))
        return true;
    for (struct cursor cursor = cursor_start(view);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path member_path = path_item(path, &cursor);
        ok &= container_report_unread(context, problem, cursor.item, &member_path);
    }
    return ok;
}

/* ---- Names with slashes ---- */

/* Divides a dataset's name at its first slash. False if it has none, or nothing on one side. */
static bool split_name(const sercat_node *member, name_id *group, name_id *rest)
{
    const struct origin *origin = origin_of(member);
    struct name_buffer scratch;

    if (!origin || origin->role != SERCAT_DATASET)
        return false;
    struct text name = name_text(origin->name, &scratch);
    const char *slash = memchr(name.bytes, '/', name.nbytes);
    size_t nbytes = slash ? (size_t)(slash - name.bytes) : 0;
    if (nbytes == 0 || nbytes + 1 == name.nbytes || name.bytes[0] == '.')
        return false;
    *group = name_intern((struct text){name.bytes, nbytes});
    *rest = name_intern(text_skip(name_text(origin->name, &scratch), nbytes + 1));
    return true;
}

sercat_node container_nest(sercat_context *context, const sercat_node *group)
{
    struct collection members = {.context = context};
    struct collection *inner = memory_allocate(node_count(group), sizeof *inner);
    struct hash_table positions = {0}; /* of each new group, from 1; UINT64_MAX for other names */
    name_id first;
    name_id rest;

    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);)
        hash_table_put(&positions, cursor.label, UINT64_MAX);
    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        sercat_node member = node_lasting(context, cursor.item);
        if (!split_name(&member, &first, &rest) ||
            hash_table_get(&positions, first) == UINT64_MAX) {
            collection_add(&members, cursor.label, member);
            continue;
        }
        if (hash_table_get(&positions, first) == 0) {
            sercat_node parent = node_null();
            origin_set(context, &parent, &(struct origin){.role = SERCAT_GROUP, .name = first});
            inner[members.nnodes].context = context;
            collection_add(&members, first, parent);
            hash_table_put(&positions, first, members.nnodes);
        }
        struct origin origin = *origin_of(&member);
        origin.name = rest;
        origin_set(context, &member, &origin);
        collection_add(&inner[hash_table_get(&positions, first) - 1], rest, member);
    }
    for (size_t i = 0; i < members.nnodes; i++) {
        if (inner[i].nnodes > 0)
            node_replace(&members.nodes[i], collection_record(&inner[i]));
    }
    hash_table_free(&positions);
    free(inner);
    return collection_record(&members);
}
