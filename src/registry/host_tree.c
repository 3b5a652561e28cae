/* The functions of sercat/tree.h that read a tree. */
#include "tree/convert.h"

enum sercat_kind sercat_kind_of(const sercat_node *node)
{
    return node_kind(node);
}

enum sercat_role sercat_role_of(const sercat_node *node)
{
    if (node_has(node, NODE_GROUP))
        return SERCAT_GROUP;
    return node_has(node, NODE_DATASET) ? SERCAT_DATASET : SERCAT_ATTRIBUTE;
}

uint64_t sercat_count(const sercat_node *node)
{
    return node ? node_count(node) : 0;
}

const sercat_node *sercat_member(sercat_context *context, const sercat_node *record,
                                 const char *name)
{
    if (!record || node_kind(record) != SERCAT_RECORD)
        return NULL;

    struct cursor cursor = cursor_start(record);
    if (!cursor_find(&cursor, name_of(name)))
        return NULL;
    return cursor.item == &cursor.node ? node_keep(context, cursor.item) : cursor.item;
}

const sercat_node *sercat_child_at(sercat_context *context, const sercat_node *node, uint64_t index)
{
    if (index >= sercat_count(node))
        return NULL;

    struct cursor cursor = cursor_start_at(node, index);
    return cursor_next(&cursor) ? node_keep(context, cursor.item) : NULL;
}

const char *sercat_member_path(sercat_context *context, const char *parent, const char *name,
                               size_t nbytes)
{
    struct path member = path_member(NULL, name_intern((struct text){name, nbytes}));
    const char *step = path_string(context, &member);

    if (!parent || !*parent || strcmp(parent, ".") == 0)
        return step;
    return context_printf(context, "%s%s", parent, step[1] == '[' ? step + 1 : step);
}

bool sercat_each(const sercat_node *node, bool (*visit)(const sercat_child *child, void *state),
                 void *state)
{
    struct name_buffer scratch;

    if (!node)
        return true;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct text name =
            node_kind(node) == SERCAT_RECORD ? name_text(cursor.label, &scratch) : (struct text){0};

        if (!visit(&(sercat_child){cursor.item, cursor.index, name.bytes, name.nbytes}, state))
            return false;
    }
    return true;
}

bool sercat_get_boolean(const sercat_node *node, bool *value)
{
    if (!node || node_kind(node) != SERCAT_BOOLEAN)
        return false;
    *value = node_is_true(node);
    return true;
}

bool sercat_get_integer(const sercat_node *node, int64_t *value)
{
    return node_get_signed(node, value);
}

bool sercat_get_unsigned(const sercat_node *node, uint64_t *value)
{
    return node_get_unsigned(node, value);
}

bool sercat_get_float(const sercat_node *node, double *value)
{
    if (!node || !node_is_number(node))
        return false;
    *value = node_as_double(node);
    return true;
}

const char *sercat_get_string(const sercat_node *node, size_t *nbytes)
{
    if (!node || (node_kind(node) != SERCAT_STRING && node_kind(node) != SERCAT_BYTES))
        return NULL;
    *nbytes = node_length(node);
    return node_length(node) > 0 ? node_text(node).bytes : "";
}
