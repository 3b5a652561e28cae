/* Giving the values of a checkpoint back the nesting that they were saved with. */
#include "encodings/pickle/distributed.h"
#include "tree/cursor.h"

/* A value, or a record or list whose children are still to come. */
struct branch {
    sercat_node value; /* null for a record or list, until that is finished */
    bool is_value;
    bool is_list;
    name_id name;
    uint64_t index; /* in its parent */
    uint64_t count; /* of its children, with the gaps of a list */
    size_t depth;
    struct branch *last_child;
    struct branch *previous; /* sibling */
};

static struct branch *find_root(struct nesting *nesting)
{
    void **slot = pointer_table_slot(&nesting->branches, 0);

    return *slot = *slot ? *slot : sercat_allocate(nesting->context, sizeof(struct branch));
}

/* Finds or makes the child for one step of a path. NULL if the parent can have no such child. */
static struct branch *child_for(struct nesting *nesting, struct branch *parent,
                                const sercat_node *step)
{
    struct branch child = {.index = parent->count, .depth = parent->depth + 1};
    bool is_index = node_get_unsigned(step, &child.index);

    if (parent->count == 0 && parent->depth > 0)
        parent->is_list = is_index;
    if (parent->is_value || parent->is_list != is_index || child.depth >= MAX_DEPTH ||
        child.index >= NODE_MAX_LENGTH || (!is_index && node_kind(step) != SERCAT_STRING))
        return NULL;
    child.name = is_index ? NAME_NONE : name_intern(node_text(step));

    uint64_t key = hash_mix(hash_mix(1, (uintptr_t)parent), is_index ? child.index : child.name);
    void **slot = pointer_table_slot(&nesting->branches, key);
    if (!*slot) {
        child.previous = parent->last_child;
        *slot = context_copy(nesting->context, &child, sizeof child);
        parent->last_child = *slot;
        parent->count = child.index < parent->count ? parent->count : child.index + 1;
    }
    return *slot;
}

bool nesting_put(struct nesting *nesting, const sercat_node *path, sercat_node value)
{
    struct branch *branch = find_root(nesting);

    for (struct cursor cursor = cursor_start(path); branch && cursor_next(&cursor);)
        branch = child_for(nesting, branch, cursor.item);
    if (!branch || branch->depth == 0 || branch->is_value || branch->count > 0)
        return false;
    branch->value = value;
    branch->is_value = true;
    return true;
}

static bool finish_branch(sercat_context *context, struct branch *branch)
{
    if (branch->is_value)
        return true;

    /* A zeroed node is null. */
    sercat_node *children = sercat_allocate_array(context, branch->count, sizeof *children);
    if (!children)
        return false;
    for (struct branch *child = branch->last_child; child; child = child->previous) {
        if (!finish_branch(context, child))
            return false;
        children[child->index] = child->value;
        node_set_name(&children[child->index], child->name);
    }
    branch->value =
        node_container(branch->is_list ? SERCAT_LIST : SERCAT_RECORD, children, branch->count);
    return true;
}

sercat_node *nesting_finish(struct nesting *nesting)
{
    struct branch *root = find_root(nesting);

    return finish_branch(nesting->context, root) ? &root->value : NULL;
}
