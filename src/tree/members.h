/* A record's members by name, in time that grows only as n log n, however wide the record is. */
#ifndef SERCAT_TREE_MEMBERS_H
#define SERCAT_TREE_MEMBERS_H

#include "tree/cursor.h"

struct member {
    sercat_node value;
    name_id label;
    bool is_taken;
};

struct members {
    struct member *members; /* in the record's order */
    size_t nmembers;
    struct label_entry *sorted;
};

bool members_have_names(const sercat_node *record);

/* The index lives as long as the context. */
bool members_index(sercat_context *context, const sercat_node *record, struct members *index);
/* These mark a member as taken and return it, or return NULL if there is none. */
struct member *members_take(struct members *index, name_id label);
struct member *members_take_at(struct members *index, uint64_t position);

/* Gives every child of a container a node of its own, in place. */
bool members_unpack(sercat_context *context, sercat_node *container);

/* Makes the members that share a name one list under that name, where the first of them stood. */
bool members_merge_namesakes(sercat_context *context, sercat_node *record);

/* Makes a record of nodes a list of them, in place. */
void members_to_list(sercat_node *record);

#endif
