#include "tree/members.h"

#include "base/memory.h"
#include "tree/private.h"

#include <stdlib.h>

/* Up to here, comparing every pair of names is quicker than sorting them. */
#define MAX_NMEMBERS_UNSORTED 16

struct label_entry {
    name_id label;
    uint32_t position;
};

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct label_entry *left = left_entry;
    const struct label_entry *right = right_entry;

    if (left->label != right->label)
        return left->label < right->label ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

/* An entry for each part of a record, by label and then position. A run has its first label. */
static struct label_entry *new_sorted_labels(const sercat_node *record)
{
    struct label_entry *entries = memory_allocate(record->length, sizeof *entries);
    name_id unnamed = NAME_VALUE0;

    for (uint32_t i = 0; i < record->length; i++) {
        const sercat_node *child = &node_parts(record)[i];
        entries[i] = (struct label_entry){child->name ? child->name : unnamed, i};
        if (child->name == NAME_NONE)
            unnamed += (name_id)node_width(child);
    }
    qsort(entries, record->length, sizeof *entries, compare_entries);
    return entries;
}

bool members_have_names(const sercat_node *record)
{
    for (sercat_node *part = NULL; node_next_part(record, &part);) {
        if (part->name != NAME_NONE)
            return true;
    }
    for (struct cursor cursor = cursor_start(record);
         node_has(record, NODE_PACKED) && record->kind == SERCAT_RECORD && cursor_next(&cursor);) {
        if (cursor.item->name != NAME_NONE)
            return true;
    }
    return false;
}

bool members_unpack(sercat_context *context, sercat_node *container)
{
    uint64_t count = node_count(container);

    if (!node_has(container, NODE_PACKED | NODE_HAS_RUNS))
        return true;
    sercat_node *children = sercat_allocate_array(
        context, count <= NODE_MAX_LENGTH ? count : UINT64_MAX, sizeof *children);
    if (!children)
        return false;
    for (struct cursor cursor = cursor_start(container); cursor_next(&cursor);)
        children[cursor.index] = node_lasting(context, cursor.item);
    node_replace(container, node_container(container->kind, children, count));
    return true;
}

void members_to_list(sercat_node *record)
{
    sercat_node *children = node_parts(record);

    record->kind = SERCAT_LIST;
    for (uint32_t i = 0; i < record->length; i++)
        children[i].name = NAME_NONE;
    if (record->length == 1 && node_has(children, NODE_RUN)) {
        node_replace(record, children[0]);
        node_clear(record, NODE_RUN);
    }
}

/* A quick look at a small record. False is certain; true means that it has to be sorted. */
static bool may_have_namesakes(const sercat_node *record)
{
    const sercat_node *children = node_parts(record);

    if (record->length > MAX_NMEMBERS_UNSORTED || node_has(record, NODE_HAS_RUNS))
        return true;
    for (uint32_t i = 0; i < record->length; i++) {
        if (name_is_numbered(children[i].name))
            return true;
        for (uint32_t j = 0; j < i && children[i].name != NAME_NONE; j++) {
            if (children[j].name == children[i].name)
                return true;
        }
    }
    return false;
}

/* Whether a valueN stands twice, as when a member really has that name. */
static bool numbered_names_clash(const sercat_node *record, const struct label_entry *entries)
{
    for (size_t i = 0; i + 1 < record->length; i++) {
        uint64_t width = node_width(&node_parts(record)[entries[i].position]);
        if (name_is_numbered(entries[i].label) && entries[i + 1].label - entries[i].label < width)
            return true;
    }
    return false;
}

static bool spell_out_names(sercat_context *context, sercat_node *record)
{
    if (!members_unpack(context, record))
        return false;
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);)
        node_parts(record)[cursor.index].name = cursor.label;
    return true;
}

/* Puts the members of a group into the node of the first. A run of one is no list. */
static void merge_group(sercat_context *context, sercat_node *children,
                        const struct label_entry *group, size_t nmembers)
{
    sercat_node *first = &children[group[0].position];
    sercat_node *items = sercat_allocate(context, nmembers * sizeof *items);

    for (size_t i = 0; i < nmembers; i++)
        items[i] = children[group[i].position];
    *first = (sercat_node){.name = first->name, .source = node_source(first)};
    node_replace(first, node_container(SERCAT_RECORD, items, nmembers));
    members_to_list(first);
    if (node_count(first) == 1) {
        struct cursor cursor = cursor_start(first);
        cursor_next(&cursor);
        node_replace(first, node_lasting(context, cursor.item));
    }
}

/* Merges each group into its first member, and marks the others. */
static void merge_groups(sercat_context *context, sercat_node *record,
                         const struct label_entry *entries, bool *is_merged)
{
    for (size_t start = 0, end = 1; start < record->length; start = end++) {
        const sercat_node *first = &node_parts(record)[entries[start].position];
        while (end < record->length && entries[end].label == entries[start].label)
            is_merged[entries[end++].position] = true;
        if (end - start > 1 ||
            (node_has(first, NODE_RUN) && !name_is_numbered(entries[start].label)))
            merge_group(context, node_parts(record), entries + start, end - start);
    }
}

/* Removes empty runs and, if is_dropped is not NULL, the members that it marks. */
static void compact(sercat_node *record, const bool *is_dropped)
{
    sercat_node *children = node_parts(record);
    uint32_t nkept = 0;

    for (uint32_t i = 0; i < record->length; i++) {
        if (node_width(&children[i]) > 0 && !(is_dropped && is_dropped[i]))
            children[nkept++] = children[i];
    }
    node_replace(record, node_container(SERCAT_RECORD, children, nkept));
}

bool members_merge_namesakes(sercat_context *context, sercat_node *record)
{
    uint16_t kept_flags = record->flags & NODE_INDENTED;

    if (!may_have_namesakes(record))
        return true;
    compact(record, NULL);
    struct label_entry *entries = new_sorted_labels(record);
    if (numbered_names_clash(record, entries)) {
        free(entries);
        if (!spell_out_names(context, record))
            return false;
        entries = new_sorted_labels(record);
    }
    bool *is_merged = memory_allocate(record->length, sizeof *is_merged);
    merge_groups(context, record, entries, is_merged);
    compact(record, is_merged);
    record->flags |= kept_flags;
    free(is_merged);
    free(entries);
    return true;
}

bool members_merge_throughout(sercat_context *context, sercat_node *node)
{
    if (!node_has_nodes(node) || node_has(node, NODE_TENSOR) ||
        (list_is_typed(node) && list_source_of(node)->is_own_view))
        return true;
    if (node_kind(node) == SERCAT_RECORD && !members_merge_namesakes(context, node))
        return false;
    for (uint32_t i = 0; i < node_length(node); i++) {
        if (!members_merge_throughout(context, &node_parts(node)[i]))
            return false;
    }
    return true;
}
