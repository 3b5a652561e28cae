/* Following a path of the view through a view or a stored tree, and replacing what is there. */
#include "set/set.h"

#include "pipeline/like.h"
#include "tree/collection.h"
#include "tree/equal.h"
#include "tree/members.h"

static unsigned flags_of(const struct editor *editor, const sercat_trail *parent, uint32_t index)
{
    sercat_trail child = path_trail(parent, node_part(parent->node, index), index);

    return path_explain(editor->explain, &child).flags;
}

/* ---- The new value ---- */

static bool is_of_kind(const sercat_node *value, const sercat_node *old)
{
    if (node_kind(old) == SERCAT_NULL || node_kind(value) == SERCAT_NULL ||
        node_kind(old) == SERCAT_BYTES || element_is_scalar(node_type(old)) || equal_is_blank(old))
        return true;
    sercat_node number;

    if (node_has(old, NODE_GUESSED) && !node_is_container(old))
        return !node_is_container(value);
    if (node_kind(old) == SERCAT_FLOAT)
        return equal_as_number(value, NULL, &number);
    return node_kind(value) == node_kind(old) || (node_is_number(value) && node_is_number(old));
}

static bool put_value(const struct editor *editor, sercat_node *old, const struct path *path)
{
    sercat_context *context = editor->context;
    sercat_node copy = *node_copy_tree(context, editor->value);

    if (editor->keeps_types && !is_of_kind(&copy, old))
        return path_report(context, SERCAT_INVALID, NULL, path, "expected %s, found %s",
                           node_kind_phrase(old), node_description(context, editor->value));
    if (editor->explain && apply_finds_bookkeeping(old))
        return path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                           "this holds pointers or class versions, so its members and lengths can "
                           "be changed only with --types");
    if (editor->keeps_types && !like_conform(context, &copy, old, path))
        return false;
    node_set_name(&copy, node_name(old));
    *old = copy;
    return true;
}

static bool add_member(const struct editor *editor, sercat_node *record, name_id name)
{
    struct collection members = {.context = editor->context};

    for (sercat_node *member = NULL; node_next_part(record, &member);)
        collection_add(&members, node_name(member), *member);
    collection_add(&members, name, *node_copy_tree(editor->context, editor->value));
    like_find_owner(editor->context, &members.nodes[members.nnodes - 1], record);
    node_set_parts(record, members.nodes, members.nnodes);
    return true;
}

/* ---- Finding a child ---- */

#define NO_CHILD UINT32_MAX

/* The child that stands for the same place in the view, such as the target of a pointer. */
static uint32_t find_wrapped(const struct editor *editor, const sercat_trail *record)
{
    bool may_wrap = editor->explain && node_kind(record->node) == SERCAT_RECORD;

    for (uint32_t i = 0; may_wrap && i < node_length(record->node); i++) {
        unsigned flags = flags_of(editor, record, i);
        if (flags & SERCAT_NO_STEP && (node_is_container(node_part(record->node, i)) ||
                                       !(flags & (SERCAT_STRUCTURAL | SERCAT_KEPT))))
            return i;
    }
    return NO_CHILD;
}

/* The view shows some records as lists, without their class versions. */
static uint32_t find_item(const struct editor *editor, const sercat_trail *parent, uint64_t index)
{
    if (node_kind(parent->node) == SERCAT_LIST)
        return index < node_length(parent->node) ? (uint32_t)index : NO_CHILD;
    for (uint32_t i = 0; i < node_length(parent->node); i++) {
        if (!(flags_of(editor, parent, i) & SERCAT_NO_STEP) && index-- == 0)
            return i;
    }
    return NO_CHILD;
}

/* Members that share a name are one list in the view, so they take two steps. */
static uint32_t find_member(const struct editor *editor, const sercat_node *record,
                            struct steps steps, size_t *nsteps)
{
    const struct path *step = steps.items;
    uint64_t wanted = steps.nitems > 1 ? steps.items[1].index : UINT64_MAX;
    uint32_t first = NO_CHILD;
    uint32_t chosen = NO_CHILD;
    uint64_t nnamesakes = 0;

    if (!editor->explain && step->index < node_length(record) &&
        node_name(node_part(record, step->index)) == step->name)
        return (uint32_t)step->index;
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (cursor.label != step->name)
            continue;
        first = nnamesakes == 0 ? (uint32_t)cursor.index : first;
        chosen = nnamesakes++ == wanted ? (uint32_t)cursor.index : chosen;
    }
    *nsteps = nnamesakes > 1 ? 2 : 1;
    return nnamesakes > 1 ? chosen : first;
}

/* ---- The way down ---- */

static bool replace_below(struct editor *editor, const sercat_trail *trail, struct steps steps);

static bool replace_in_child(struct editor *editor, const sercat_trail *parent, uint32_t index,
                             struct steps steps)
{
    sercat_trail child = path_trail(parent, node_part(parent->node, index), index);

    return replace_below(editor, &child, steps);
}

static bool is_pointer(const struct editor *editor, const sercat_trail *record)
{
    return editor->explain && node_kind(record->node) == SERCAT_RECORD &&
           node_length(record->node) > 0 && (flags_of(editor, record, 0) & SERCAT_NO_STEP) &&
           (flags_of(editor, record, 0) & SERCAT_STRUCTURAL);
}

static bool take_step(struct editor *editor, const sercat_trail *trail, struct steps steps)
{
    sercat_node *node = (sercat_node *)trail->node;
    const struct path *step = steps.items;
    size_t nsteps = 1;
    uint32_t index = NO_CHILD;

    if (node_is_container(node))
        index = step->name == NAME_NONE ? find_item(editor, trail, step->index)
                                        : find_member(editor, node, steps, &nsteps);
    if (index != NO_CHILD)
        return replace_in_child(editor, trail, index, steps_after(steps, nsteps));
    if (editor->may_add && node_kind(node) == SERCAT_RECORD && steps.nitems == 1)
        return add_member(editor, node, step->name);
    return path_report(editor->context, SERCAT_UNSUPPORTED, NULL, &steps.items[steps.nitems - 1],
                       "this is shown, but is not stored as a value that could be set");
}

static bool replace_below(struct editor *editor, const sercat_trail *trail, struct steps steps)
{
    sercat_node *node = (sercat_node *)trail->node;
    const struct path *path = steps.items->parent;
    bool is_array = array_header(node) && node_type(node) != SERCAT_TYPE_NONE;

    if (is_array && steps.nitems > 0 && !editor->explain)
        return editor_replace_items(editor, node, steps, editor->value);
    if (node_is_container(node) && (steps.nitems > 0 || editor->explain) &&
        !members_unpack(editor->context, node))
        return false;
    uint32_t wrapped = node_has_nodes(node) ? find_wrapped(editor, trail) : NO_CHILD;
    if (wrapped != NO_CHILD)
        return replace_in_child(editor, trail, wrapped, steps);
    if (node_has_nodes(node) && is_pointer(editor, trail))
        return path_report(editor->context, SERCAT_UNSUPPORTED, NULL, path,
                           "a pointer can be changed only with --types");
    if (steps.nitems == 0)
        return put_value(editor, node, path);
    return take_step(editor, trail, steps) &&
           (!node_has(node, NODE_TENSOR) || like_check_tensor(editor->context, node, path));
}

bool editor_put(void *state, const sercat_node *old, struct steps steps, const sercat_node *value)
{
    struct editor *editor = state;
    sercat_trail root = path_trail(NULL, editor->tree, 0);

    editor->value = value;
    editor->may_add = !old;
    return replace_below(editor, &root, steps);
}
