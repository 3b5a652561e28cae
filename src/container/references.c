/* A container names a member "/a/b", and the view {"$ref": ".a.b"}. */
#include "container/container.h"

#include "tree/blocks.h"
#include "tree/collection.h"
#include "tree/equal.h"
#include "tree/selector.h"

sercat_node reference_make(sercat_context *context, const char *target)
{
    const struct path *path = NULL;

    for (target += strspn(target, "/"); *target; target += strspn(target, "/")) {
        struct text name = {target, strcspn(target, "/")};
        struct path *step = sercat_allocate(context, sizeof *step);
        *step = path_member(path, name_intern(name));
        path = step;
        target += name.nbytes;
    }
    return reference_to(context, path_string(context, path));
}

const char *reference_target(sercat_context *context, const sercat_node *node)
{
    const sercat_node *path = reference_path(node);
    struct buffer target = {0};

    if (!path || text_equals(node_text(path), "."))
        return path ? "/" : NULL;
    for (struct text rest = node_text(path); rest.nbytes > 0;) {
        struct selector_step step = {0};
        if (!selector_parse_step(&rest, &step) || step.name == NAME_NONE) {
            buffer_free(&target);
            return NULL;
        }
        buffer_printf(&target, "/%s", NAME_STRING(step.name));
    }
    return context_take(context, &target);
}

bool reference_rename_all(sercat_context *context, sercat_node *value, reference_renamer *rename,
                          const void *state)
{
    const char *target = reference_target(context, value);
    struct collection children = {.context = context};
    bool ok = true;

    if (target) {
        target = rename(target, state);
        node_replace(value, target ? reference_make(context, target) : node_null());
        return target != NULL;
    }
    if (!node_has_nodes(value))
        return true;
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        sercat_node child = node_lasting(context, cursor.item);
        ok &= reference_rename_all(context, &child, rename, state);
        collection_add(&children, cursor.label, child);
    }
    node_replace(value, node_container(node_kind(value), children.nodes, children.nnodes));
    return ok;
}

const sercat_node *container_find(const sercat_node *group, const char *target)
{
    target += strspn(target, "/");
    struct text name = {target, strcspn(target, "/")};
    name_id wanted = name_intern(name);

    if (name.nbytes == 0)
        return group;
    if (text_equals(name, "."))
        return container_find(group, target + 1);
    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        const struct origin *origin = origin_of(cursor.item);
        if (origin && origin->role != SERCAT_ATTRIBUTE && origin->name == wanted)
            return container_find(cursor.item, target + name.nbytes);
    }
    return NULL;
}

static bool check_links(sercat_context *context, const sercat_node *root, const sercat_node *group,
                        const struct path *path)
{
    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        const struct origin *origin = origin_of(cursor.item);
        struct path member_path = path_item(path, &cursor);
        if (!origin || (origin->role != SERCAT_GROUP && !origin->storage.element))
            continue;
        const char *name = origin->storage.link ? origin->storage.target : NULL;
        const sercat_node *target = name ? container_find(*name == '/' ? root : group, name) : NULL;
        if (target && !blocks_are_identical(target, cursor.item) &&
            !equal_values(target, cursor.item) &&
            !path_report(context, SERCAT_LOSS, NULL, &member_path,
                         "this is a link to %s, so it cannot have other values than that", name))
            return false;
        if (!name && origin->role == SERCAT_GROUP &&
            !check_links(context, root, cursor.item, &member_path))
            return false;
    }
    return true;
}

bool container_check_links(sercat_context *context, const sercat_node *view)
{
    return !origin_of(view) || node_kind(view) != SERCAT_RECORD ||
           check_links(context, view, view, NULL);
}
