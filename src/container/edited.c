/*
 * A writer goes by the names that members were stored under, and keeps their links and hidden
 * members. Here those follow a view in which members have been renamed, moved or left out.
 */
#include "container/container.h"

#include "tree/collection.h"
#include "tree/names.h"
#include "tree/references.h"

struct following {
    sercat_context *context;
    const sercat_node *original;    /* the view before members moved, or NULL if none has */
    struct pointer_table new_names; /* from a member's origin to its name from the root */
};

static bool has_members(const sercat_node *node)
{
    return node_has_nodes(node) && !node_has(node, NODE_TENSOR) && !reference_path(node) &&
           (origin_of(node) ? origin_of(node)->role == SERCAT_GROUP
                            : node_kind(node) == SERCAT_RECORD);
}

static void note_names(struct following *following, const sercat_node *group, const char *prefix)
{
    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        const struct origin *origin = origin_of(cursor.item);
        if (!has_members(cursor.item) && !(origin && origin->role == SERCAT_DATASET))
            continue;
        struct name_buffer scratch;
        char *name = context_printf(following->context, "%s/%s", prefix,
                                    names_word(cursor.label, cursor.index, &scratch).bytes);
        *pointer_table_slot(&following->new_names, (uintptr_t)origin) = origin ? name : NULL;
        if (has_members(cursor.item))
            note_names(following, cursor.item, name);
    }
}

static const char *find_new_name(const char *old_name, const void *state)
{
    const struct following *following = state;
    const sercat_node *target = container_find(following->original, old_name);

    return target ? pointer_table_get(&following->new_names, (uintptr_t)origin_of(target)) : NULL;
}

/* Leaves out each hidden member that has a reference which leads nowhere any more. */
static const sercat_node *follow_hidden(const struct following *following,
                                        const sercat_node *stored)
{
    struct collection members = {.context = following->context};

    for (struct cursor cursor = cursor_start(stored); cursor_next(&cursor);) {
        const sercat_storage *storage = sercat_storage_of(cursor.item);
        bool may_refer = storage && storage->is_hidden && references_exist(cursor.item);
        sercat_node member = *cursor.item;

        if (!may_refer ||
            reference_rename_all(following->context, &member, find_new_name, following))
            collection_add(&members, cursor.label, member);
    }
    sercat_node record = collection_like(&members, stored, SERCAT_RECORD);
    return node_keep(following->context, &record);
}

/* The view calls a member "name" or "owner@name", and a namesake has "#3" after that. */
static void follow_label(sercat_context *context, struct origin *origin, name_id label)
{
    struct name_buffer scratch;
    struct text text = name_text(label, &scratch);
    const char *expected = NAME_STRING(attribute_name(context, origin->owner, origin->name));
    size_t nbytes = strlen(NAME_STRING(origin->name)) + strlen("@");

    if (origin->name == NAME_NONE ||
        (text_starts_with(text, expected) && strchr("#", text.bytes[strlen(expected)])))
        return;
    if (origin->owner != NAME_NONE && nbytes < text.nbytes)
        origin->owner = name_intern((struct text){text.bytes, text.nbytes - nbytes});
    else
        *origin = (struct origin){origin->storage, origin->role, label, .stored = origin->stored};
}

/* A link becomes a copy, since its target may have changed. Only a cycle must stay one. */
static void follow_link(sercat_context *context, sercat_storage *storage, const sercat_node *value)
{
    if (reference_path(value))
        storage->target = reference_target(context, value);
    else if (!node_member(value, CONTAINER_LINK))
        storage->link = SERCAT_NO_LINK;
}

static void follow_member(const struct following *following, sercat_node *member, name_id label)
{
    sercat_context *context = following->context;
    struct collection members = {.context = context};

    if (has_members(member)) {
        collection_add_all(&members, member);
        for (size_t i = 0; i < members.nnodes; i++)
            follow_member(following, &members.nodes[i], node_name(&members.nodes[i]));
        *member = collection_like(&members, member, node_kind(member));
    }
    if (!origin_of(member))
        return;
    struct origin origin = *origin_of(member);
    if (label != NAME_NONE)
        follow_label(context, &origin, label);
    if (following->original && origin.storage.link)
        follow_link(context, &origin.storage, member);
    if (following->original && origin.stored)
        origin.stored = follow_hidden(following, origin.stored);
    origin_set(context, member, &origin);
}

const sercat_node *container_follow_edits(sercat_context *context, const sercat_node *view,
                                          const sercat_node *original)
{
    struct following following = {context, .original = original};
    sercat_node *root = node_keep(context, view);

    if (original && has_members(view))
        note_names(&following, view, "");
    follow_member(&following, root, NAME_NONE);
    pointer_table_free(&following.new_names);
    return root;
}

sercat_node container_nest(sercat_context *context, const sercat_node *record,
                           bool (*splits)(const sercat_node *member))
{
    const struct following following = {.context = context};

    if (!names_separator_in(record))
        return *record;
    sercat_node nested = names_group(context, record, "/", splits);
    for (sercat_node *part = NULL; node_next_part(&nested, &part);) {
        if (origin_of(part) || !has_members(part) || node_length(part) == 0 ||
            !origin_of(node_parts(part)))
            continue;
        origin_set(context, part, &(struct origin){.role = SERCAT_GROUP, .name = node_name(part)});
        follow_member(&following, part, NAME_NONE);
    }
    return nested;
}

sercat_node container_number(sercat_context *context, const sercat_node *list)
{
    struct collection members = {.context = context};
    struct name_buffer scratch;

    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);)
        collection_add(&members, name_intern(names_word(NAME_NONE, cursor.index, &scratch)),
                       *cursor.item);
    sercat_node record = collection_record(&members);
    return *container_follow_edits(context, &record, NULL);
}
