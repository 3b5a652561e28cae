/* Undoing the joined names of a format without groups, such as "a/b" or "layers.0.bias". */
#include "base/memory.h"
#include "declaration/declaration.h"
#include "pipeline/reshape.h"
#include "tree/collection.h"

#include <stdlib.h>

/* The rest of a name with more separators than this stays joined. */
#define MAX_SPLITS 1000

static bool split_name(name_id name, char separator, name_id *first, name_id *rest)
{
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);
    const char *end = memchr(text.bytes, separator, text.nbytes);

    if (!end)
        return false;
    size_t nbytes = (size_t)(end - text.bytes);
    *first = name_intern((struct text){text.bytes, nbytes});
    *rest = name_intern(text_skip(name_text(name, &scratch), nbytes + 1));
    return true;
}

/* A list if the members are called 0, 1 and so on, in any order. */
static sercat_node list_or_record(const struct collection *members)
{
    sercat_node *items = sercat_allocate(members->context, members->nnodes * sizeof *items);

    for (size_t i = 0; i < members->nnodes; i++) {
        struct name_buffer scratch;
        sercat_node number = node_guess(name_text(node_name(&members->nodes[i]), &scratch));
        uint64_t index;
        if (!node_get_unsigned(&number, &index) || index >= members->nnodes ||
            node_name(&items[index]) != NAME_NONE)
            return collection_record(members);
        items[index] = members->nodes[i];
    }
    for (size_t i = 0; i < members->nnodes; i++)
        node_set_name(&items[i], NAME_NONE);
    return node_container(SERCAT_LIST, items, members->nnodes);
}

static sercat_node nest(sercat_context *context, sercat_node record, char separator, size_t depth)
{
    struct collection members = {.context = context};
    struct collection *inner = memory_allocate(node_count(&record), sizeof *inner);
    struct hash_table positions = {0}; /* of the members that are made, from 1 */
    name_id first;
    name_id rest;

    for (struct cursor cursor = cursor_start(&record); cursor_next(&cursor);) {
        if (depth == MAX_SPLITS || !split_name(cursor.label, separator, &first, &rest)) {
            collection_add(&members, cursor.label, *cursor.item);
            continue;
        }
        if (hash_table_get(&positions, first) == 0) {
            inner[members.nnodes].context = context;
            collection_add(&members, first, node_null());
            hash_table_put(&positions, first, members.nnodes);
        }
        collection_add(&inner[hash_table_get(&positions, first) - 1], rest, *cursor.item);
    }
    for (size_t i = 0; i < members.nnodes; i++) {
        if (inner[i].nnodes > 0)
            node_replace(&members.nodes[i],
                         nest(context, collection_record(&inner[i]), separator, depth + 1));
    }
    hash_table_free(&positions);
    free(inner);
    return depth > 0 ? list_or_record(&members) : collection_record(&members);
}

static bool has_joined_member(const struct type *type, char separator)
{
    for (size_t i = 0; i < type->nmembers; i++) {
        if (strchr(NAME_STRING(type->members[i].label), separator))
            return true;
    }
    return false;
}

const sercat_node *reshape_nest_names(sercat_context *context, const sercat_node *view,
                                      char separator, const struct declaration *declaration)
{
    bool is_declared_flat = has_joined_member(declaration->root, separator);

    for (size_t i = 0; i < declaration->ncustom_types; i++)
        is_declared_flat |= has_joined_member(declaration->custom_types[i], separator);
    if (!separator || is_declared_flat || node_kind(view) != SERCAT_RECORD ||
        !node_has_nodes(view) || node_has(view, NODE_TENSOR))
        return view;
    sercat_node nested = nest(context, *view, separator, 0);
    return node_keep(context, &nested);
}
