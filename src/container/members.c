/* The storage of members. */
#include "container/container.h"

#include "base/hash_table.h"
#include "tree/builder.h"
#include "tree/collection.h"

#include <stdlib.h>

static const struct origin *keep_origin(sercat_context *context, const struct origin *origin)
{
    return memcpy(sercat_allocate(context, sizeof *origin), origin, sizeof *origin);
}

void origin_set(sercat_context *context, sercat_node *node, const struct origin *origin)
{
    node_set_origin(context, node, keep_origin(context, origin));
}

const sercat_storage *sercat_storage_of(const sercat_node *node)
{
    return node && origin_of(node) ? &origin_of(node)->storage : NULL;
}

void sercat_set_storage(sercat_builder *builder, const sercat_storage *storage)
{
    builder_set_origin(
        builder, keep_origin(builder_context(builder), &(struct origin){.storage = *storage}));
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
