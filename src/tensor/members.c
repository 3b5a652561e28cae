#include "tensor/members.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void members_add(struct members *members, name_id name, sercat_node node)
{
    if (members->nnodes == members->capacity) {
        members->capacity = members->capacity > 0 ? 2 * members->capacity : 4;
        sercat_node *nodes = sercat_allocate(members->context, members->capacity * sizeof *nodes);
        if (members->nnodes > 0)
            memcpy(nodes, members->nodes, members->nnodes * sizeof *nodes);
        members->nodes = nodes;
    }
    node.name = name;
    members->nodes[members->nnodes++] = node_lasting(members->context, &node);
}

void members_add_string(struct members *members, const char *name, const char *string)
{
    members_add(members, name_of(name), node_string(text_of(string)));
}

void members_add_all(struct members *members, const sercat_node *record)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);)
        members_add(members, cursor.label, *cursor.item);
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t left_key = *(const uint64_t *)left;
    uint64_t right_key = *(const uint64_t *)right;

    return (left_key > right_key) - (left_key < right_key);
}

static void rename_member(struct members *members, uint32_t index, const struct path *path)
{
    sercat_node *node = &members->nodes[index];
    struct path own_path = path_member(path, node->name);
    const char *name = context_printf(members->context, "%s#%u", NAME_STRING(node->name), index);

    path_report(members->context, SERCAT_WARNING, node->source, &own_path,
                "two members have this name; one is shown as \"%s\"", name);
    node->name = name_of(name);
}

void members_rename_repeats(struct members *members, const struct path *path)
{
    uint64_t *keys = memory_allocate(members->nnodes, sizeof *keys);

    /* A new name may itself be taken. */
    for (bool has_renamed = true; has_renamed;) {
        has_renamed = false;
        for (size_t i = 0; i < members->nnodes; i++)
            keys[i] = (uint64_t)members->nodes[i].name << 32 | i;
        qsort(keys, members->nnodes, sizeof *keys, compare_keys);
        for (size_t i = 1; i < members->nnodes; i++) {
            if (keys[i] >> 32 == keys[i - 1] >> 32) {
                rename_member(members, (uint32_t)keys[i], path);
                has_renamed = true;
            }
        }
    }
    free(keys);
}

sercat_node members_record(const struct members *members)
{
    return node_container(SERCAT_RECORD, members->nodes, members->nnodes);
}

sercat_node members_list(const struct members *members)
{
    return node_container(SERCAT_LIST, members->nodes, members->nnodes);
}
