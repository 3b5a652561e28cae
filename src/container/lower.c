/* From groups whose members are as the view has them, to what a container's writer takes. */
#include "container/container.h"

#include "base/hash_table.h"
#include "tree/collection.h"

#include <stdlib.h>

struct group_lowering {
    sercat_context *context;
    const struct path *root; /* of the part of the view that is written */
};

static bool lower_member(const struct group_lowering *lowering, struct collection *members,
                         sercat_node member, const struct path *path);

/* A slice, or values from elsewhere, may have another shape than was stored. */
static void follow_shape(sercat_context *context, const sercat_node *node, sercat_storage *storage)
{
    uint64_t *shape = sercat_allocate(context, storage->rank * sizeof *shape);
    const sercat_array *array = array_header(node);
    size_t rank = 0;

    if (array && array->rank == storage->rank) {
        for (; rank < array->rank; rank++)
            shape[rank] = array->shape[rank];
    } else {
        pack_measure(node, storage->rank, shape, &rank);
    }
    if (rank == 0 || memcmp(shape, storage->shape, rank * sizeof *shape) == 0)
        return;
    storage->shape = shape;
    storage->chunks = NULL;
    storage->max_shape = NULL;
    storage->details = NULL;
}

static void follow_compress_option(const sercat_context *context, sercat_storage *storage)
{
    if (context->settings.compress < 0)
        return;
    storage->level = context->settings.compress;
    storage->codec = storage->level > 0 ? "deflate" : NULL;
    storage->is_shuffled &= storage->level > 0;
}

/* What is left of a target after the steps of a path, or NULL if it does not begin with them. */
static const char *skip_steps(const char *target, const void *path)
{
    const struct path *root = path;
    struct name_buffer scratch;

    if (!root)
        return target;
    target = skip_steps(target, root->parent);
    struct text name = name_text(root->name, &scratch);
    if (!target || *target != '/' || strcspn(target + 1, "/") != name.nbytes ||
        !text_starts_with(text_of(target + 1), name.bytes))
        return NULL;
    return target + 1 + name.nbytes;
}

/*
 * In a part of a view, a link becomes a copy, and references start from the part. False if one
 * leads out of it.
 */
static bool follow_root(const struct group_lowering *lowering, sercat_node *node,
                        sercat_storage *storage)
{
    bool is_cycle = storage->link && reference_target(lowering->context, node);

    if (!lowering->root || (storage->link && node_member(node, CONTAINER_LINK)))
        return true;
    if (!is_cycle)
        storage->link = SERCAT_NO_LINK;
    if (!is_cycle &&
        !(storage->element && sercat_has_forms(storage->element, SERCAT_FORMS(REFERENCE))))
        return true;
    bool ok = reference_rename_all(lowering->context, node, skip_steps, lowering->root);
    storage->target = reference_target(lowering->context, node);
    return ok;
}

static bool lower_hidden(const struct group_lowering *lowering, struct collection *members,
                         const sercat_node *stored, const struct path *path, name_id owner)
{
    for (struct cursor cursor = cursor_start(stored); cursor_next(&cursor);) {
        const sercat_storage *storage = sercat_storage_of(cursor.item);
        if (!storage || !storage->is_hidden)
            continue;
        struct path member_path =
            path_member(path, attribute_name(lowering->context, owner, cursor.label));
        sercat_node member = *cursor.item;
        origin_set(lowering->context, &member,
                   &(struct origin){*storage, sercat_role_of(&member), .name = cursor.label});
        if (!lower_member(lowering, members, member, &member_path))
            return false;
    }
    return true;
}

/* Gives each dataset among the members the attributes that the view has beside it. */
static bool lower_attributes(const struct group_lowering *lowering, struct collection *members,
                             const sercat_node *group, const struct path *path)
{
    struct collection *attributes = memory_allocate(members->nnodes, sizeof *attributes);
    struct collection strays = {.context = lowering->context};
    struct hash_table positions = {0};
    bool ok = true;

    for (size_t i = 0; i < members->nnodes; i++) {
        attributes[i].context = lowering->context;
        if (node_has(&members->nodes[i], NODE_DATASET))
            hash_table_put(&positions, node_name(&members->nodes[i]), i + 1);
    }
    for (struct cursor cursor = cursor_start(group); ok && cursor_next(&cursor);) {
        const struct origin *origin = origin_of(cursor.item);
        struct path member_path = path_item(path, &cursor);
        if (!origin || origin->owner == NAME_NONE)
            continue;
        size_t position = hash_table_get(&positions, origin->owner);
        ok = lower_member(lowering, position > 0 ? &attributes[position - 1] : &strays,
                          *cursor.item, &member_path);
        if (ok && position == 0 && strays.nnodes > 0)
            node_set_name(&strays.nodes[strays.nnodes - 1], cursor.label);
    }
    for (size_t i = 0; ok && i < members->nnodes; i++) {
        struct origin origin = *origin_of(&members->nodes[i]);
        if (!node_has(&members->nodes[i], NODE_DATASET))
            continue;
        ok = !origin.stored ||
             lower_hidden(lowering, &attributes[i], origin.stored, path, origin.name);
        sercat_node record = collection_record(&attributes[i]);
        origin.storage.attributes = node_keep(lowering->context, &record);
        origin_set(lowering->context, &members->nodes[i], &origin);
    }
    for (size_t i = 0; i < strays.nnodes; i++)
        collection_add(members, node_name(&strays.nodes[i]), strays.nodes[i]);
    hash_table_free(&positions);
    free(attributes);
    return ok;
}

static bool lower_group(const struct group_lowering *lowering, sercat_node *group,
                        const sercat_node *stored, const struct path *path)
{
    struct collection members = {.context = lowering->context};

    if (stored && !lower_hidden(lowering, &members, stored, path, NAME_NONE))
        return false;
    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        const struct origin *origin = origin_of(cursor.item);
        struct path member_path = path_item(path, &cursor);
        if ((!origin || origin->owner == NAME_NONE) &&
            !lower_member(lowering, &members, *cursor.item, &member_path))
            return false;
    }
    if (!lower_attributes(lowering, &members, group, path))
        return false;
    *group = collection_record(&members);
    node_mark(group, NODE_GROUP);
    return true;
}

/* Adds a member under its stored name, with all the storage that a writer is promised. */
static bool lower_member(const struct group_lowering *lowering, struct collection *members,
                         sercat_node member, const struct path *path)
{
    sercat_context *context = lowering->context;
    struct origin origin = origin_of(&member) ? *origin_of(&member) : (struct origin){0};
    sercat_storage *storage = &origin.storage;

    if (node_has(&member, NODE_DATASET) && !storage->element && !storage->link) {
        const sercat_storage *derived = sercat_storage_for(context, &member);
        if (derived)
            *storage = *derived;
        else
            node_clear(&member, NODE_DATASET);
    } else if (storage->element) {
        follow_shape(context, &member, storage);
    }
    storage->path = storage->path ? storage->path : path_string(context, path);
    follow_compress_option(context, storage);
    if (!follow_root(lowering, &member, storage)) {
        if (!storage->is_hidden && !sercat_report(context, SERCAT_LOSS, NULL, storage->path,
                                                  "this refers to a member outside --path"))
            return false;
        if (storage->is_hidden || storage->link)
            return true;
    }
    if (node_has(&member, NODE_GROUP) && !lower_group(lowering, &member, origin.stored, path))
        return false;
    if (origin.name == NAME_NONE && path)
        origin.name = path->name;
    origin_set(context, &member, &origin);
    collection_add(members, origin.name, member);
    return true;
}

bool container_lower(sercat_context *context, sercat_node *group, const struct path *root)
{
    struct collection result = {.context = context};
    size_t nproblems = context->nproblems;
    bool ok = lower_member(&(struct group_lowering){context, root}, &result, *group, NULL);

    path_prefix_problems(context, nproblems, root);
    if (result.nnodes > 0)
        *group = result.nodes[0];
    return ok;
}
