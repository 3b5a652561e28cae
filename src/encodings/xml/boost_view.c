/* The view of Boost's XML: a collection is a list, and a pointer is its target or a $ref. */
#include "encodings/xml/private.h"
#include "tree/members.h"
#include "tree/path.h"

#include <inttypes.h>

struct viewing {
    sercat_context *context;
    const struct hash_table *objects;
    struct pointer_table paths; /* by the id of each object that a pointer leads to */
};

/* Stands for the path of an object until the walk reaches it. */
static char unknown_path[] = "";

static bool is_named(const sercat_node *record, uint32_t index, const char *name)
{
    return index < node_length(record) && name_is(node_name(node_part(record, index)), name);
}

/* How many members from first on there are, if all of them are called item; otherwise -1. */
static int64_t count_items(const sercat_node *record, uint32_t first)
{
    int64_t nitems = 0;

    for (uint32_t i = first; i < node_length(record); i++) {
        if (!is_named(record, i, "item"))
            return -1;
        nitems += (int64_t)node_width(node_part(record, i));
    }
    return nitems;
}

static sercat_node items_from(const sercat_node *record, uint32_t first)
{
    sercat_node items =
        node_container(SERCAT_RECORD, node_parts(record) + first, node_length(record) - first);

    members_to_list(&items);
    return items;
}

/*
 * A collection is count, perhaps bucket_count and item_version, and that many times item. An array
 * and a vector<bool> have no item_version, so only their items tell them from a class with a count.
 */
static bool shape_collection(sercat_context *context, sercat_node *record, const struct path *path)
{
    uint32_t first = 1 + is_named(record, 1, "bucket_count");
    bool has_version = is_named(record, first, "item_version");
    int64_t nitems = count_items(record, first += has_version);
    int64_t count;

    if (!node_get_signed(node_part(record, 0), &count))
        return true;
    if (count == nitems && count >= 0 && (has_version || count > 0))
        node_replace(record, items_from(record, first));
    else if (has_version)
        return path_report(context, SERCAT_INVALID, node_source(record), path,
                           "this collection must have %" PRId64 " items and nothing else", count);
    return true;
}

/* Armadillo's items are a list under the name item, also if there is one of them or none. */
static void shape_matrix(sercat_context *context, sercat_node *record)
{
    uint32_t first = 0;

    while (first < node_length(record) && !is_named(record, first, "item"))
        first++;
    if (count_items(record, first) < 0)
        return;
    sercat_node *members = sercat_allocate(context, (first + 1) * sizeof *members);
    memcpy(members, node_parts(record), first * sizeof *members);
    members[first] = items_from(record, first);
    node_set_name(&members[first], name_of("item"));
    node_replace(record, node_container(SERCAT_RECORD, members, first + 1));
}

/* A smart pointer or a std::array has one member, which stands for it in the view. */
static bool is_wrapper(const sercat_node *record)
{
    static const char *const names[] = {"px", "tx", "scoped_ptr", "weak_ptr", "elems"};

    for (size_t i = 0; node_length(record) == 1 && i < COUNT_OF(names); i++) {
        if (is_named(record, 0, names[i]))
            return node_kind(node_part(record, 0)) == SERCAT_NULL ||
                   node_kind(node_part(record, 0)) == SERCAT_RECORD;
    }
    return false;
}

static bool is_object(const struct viewing *viewing, const sercat_node *node)
{
    return hash_table_get(viewing->objects, (uintptr_t)node_source(node)) > 0;
}

/* A wrapper that is itself an object with an id stays, if its member is one too. */
static void unwrap(const struct viewing *viewing, sercat_node *node)
{
    while (node_kind(node) == SERCAT_RECORD && node_has_nodes(node) && is_wrapper(node)) {
        const sercat_node *inner = node_part(node, 0);

        if (is_object(viewing, inner) && is_object(viewing, node))
            return;
        if (is_object(viewing, inner))
            node_set_source(node, node_source(inner));
        node_replace(node, *inner);
    }
}

/* The id in {"$ref": ID}, or NULL. */
static sercat_node *reference_in(const sercat_node *node)
{
    sercat_node *id = node_member(node, "$ref");

    return id && node_kind(id) == SERCAT_INTEGER && node_length(node) == 1 ? id : NULL;
}

static bool shape_record(struct viewing *viewing, sercat_node *record, const struct path *path)
{
    const sercat_node *id = reference_in(record);

    if (id)
        *pointer_table_slot(&viewing->paths, node_magnitude(id)) = unknown_path;
    if (is_named(record, 0, "count") && !shape_collection(viewing->context, record, path))
        return false;
    if (node_member(record, "n_elem") && node_member(record, "vec_state") &&
        !node_member(record, "n_nonzero"))
        shape_matrix(viewing->context, record);
    return node_kind(record) != SERCAT_RECORD || members_merge_namesakes(viewing->context, record);
}

typedef bool step_function(struct viewing *viewing, sercat_node *node, const struct path *path);

/* Applies a function to each node, and then to the children that it has afterwards. */
static bool walk(struct viewing *viewing, step_function *apply, sercat_node *node,
                 const struct path *path)
{
    uint64_t index = 0;
    name_id unnamed = NAME_VALUE0;

    if (!apply(viewing, node, path))
        return false;
    for (sercat_node *part = NULL; node_next_part(node, &part); index += node_width(part)) {
        struct path step = path_index(path, index);

        if (node_kind(node) == SERCAT_RECORD)
            step.name = node_name(part) ? node_name(part) : unnamed;
        unnamed += node_name(part) ? 0 : (name_id)node_width(part);
        if (!walk(viewing, apply, part, &step))
            return false;
    }
    return true;
}

static bool shape(struct viewing *viewing, sercat_node *node, const struct path *path)
{
    if (path)
        unwrap(viewing, node);
    return node_kind(node) != SERCAT_RECORD || !node_has_nodes(node) ||
           shape_record(viewing, node, path);
}

static bool note_path(struct viewing *viewing, sercat_node *node, const struct path *path)
{
    size_t number = hash_table_get(viewing->objects, (uintptr_t)node_source(node));
    void **slot = number > 0 ? pointer_table_slot(&viewing->paths, number - 1) : NULL;

    if (slot && *slot == unknown_path)
        *slot = (void *)path_string(viewing->context, path);
    return context_has_room(viewing->context, 0);
}

static bool fill_in_path(struct viewing *viewing, sercat_node *node, const struct path *path)
{
    sercat_node *id = reference_in(node);

    if (!id)
        return true;
    const char *target = *pointer_table_slot(&viewing->paths, node_magnitude(id));
    if (target == unknown_path)
        return path_report(viewing->context, SERCAT_UNSUPPORTED, node_source(node), path,
                           "this pointer leads to a number, which has no path of its own");
    node_replace(id, node_string(text_of(target)));
    return true;
}

bool boost_make_view(sercat_context *context, sercat_node *root, const struct hash_table *objects)
{
    struct viewing viewing = {.context = context, .objects = objects};
    bool ok = walk(&viewing, shape, root, NULL) && walk(&viewing, note_path, root, NULL) &&
              walk(&viewing, fill_in_path, root, NULL);

    pointer_table_free(&viewing.paths);
    return ok;
}
