/* A container names a member "/a/b", and the view {"$ref": ".a.b"}. */
#include "container/container.h"

#include "tree/collection.h"
#include "tree/selector.h"

sercat_node reference_make(sercat_context *context, const char *target)
{
    struct collection record = {.context = context};
    const struct path *path = NULL;

    for (target += strspn(target, "/"); *target; target += strspn(target, "/")) {
        struct text name = {target, strcspn(target, "/")};
        struct path *step = sercat_allocate(context, sizeof *step);
        *step = path_member(path, name_intern(name));
        path = step;
        target += name.nbytes;
    }
    collection_add_string(&record, CONTAINER_REFERENCE, path_string(context, path));
    return collection_record(&record);
}

const char *reference_target(sercat_context *context, const sercat_node *node)
{
    size_t nproblems = context->nproblems;
    struct buffer target = {0};
    struct text path;

    if (!node_get_string(node_member(node, CONTAINER_REFERENCE), &path) || node_count(node) != 1)
        return NULL;
    const struct selector *selector =
        selector_parse(context, arena_copy(&context->arena, path.bytes, path.nbytes));
    context_forget(context, nproblems);
    if (!selector)
        return NULL;
    for (size_t i = 0; i < selector->nsteps; i++) {
        if (selector->steps[i].name == NAME_NONE) {
            buffer_free(&target);
            return NULL;
        }
        buffer_printf(&target, "/%s", NAME_STRING(selector->steps[i].name));
    }
    return selector->nsteps > 0 ? context_take(context, &target) : "/";
}

/* What is left of a target after the steps of root, or NULL if it does not begin with them. */
static const char *skip_steps(const char *target, const struct path *root)
{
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

bool reference_rebase(sercat_context *context, sercat_node *value, const struct path *root)
{
    const char *target = reference_target(context, value);
    struct collection children = {.context = context};
    bool ok = true;

    if (target) {
        target = skip_steps(target, root);
        node_replace(value, target ? reference_make(context, target) : node_null());
        return target != NULL;
    }
    if (!node_has_nodes(value))
        return true;
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        sercat_node child = node_lasting(context, cursor.item);
        ok &= reference_rebase(context, &child, root);
        collection_add(&children, cursor.label, child);
    }
    node_replace(value, node_container(node_kind(value), children.nodes, children.nnodes));
    return ok;
}
