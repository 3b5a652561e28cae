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

sercat_node container_placeholder(sercat_context *context, const sercat_storage *storage)
{
    struct collection record = {.context = context};

    if (storage->unread)
        collection_add_string(&record, CONTAINER_UNREAD, storage->unread);
    else if (storage->link == SERCAT_EXTERNAL_LINK)
        collection_add_string(
            &record, CONTAINER_LINK,
            context_printf(context, "%s:%s", storage->target_file, storage->target));
    else
        collection_add_string(&record, CONTAINER_LINK, storage->target);
    sercat_node value = collection_record(&record);
    origin_set(context, &value, &(struct origin){.storage = *storage});
    return value;
}

void sercat_add_placeholder(sercat_builder *builder, const sercat_storage *storage)
{
    sercat_node value = container_placeholder(builder_context(builder), storage);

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
