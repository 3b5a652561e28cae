/* Collecting the children of a small list or record, in a context's memory. */
#ifndef SERCAT_TENSOR_MEMBERS_H
#define SERCAT_TENSOR_MEMBERS_H

#include "tree/path.h"

/* Set the context and zero the rest. */
struct members {
    sercat_context *context;
    sercat_node *nodes;
    size_t nnodes;
    size_t capacity;
};

/* The node may be a cursor's item. */
void members_add(struct members *members, name_id name, sercat_node node);
void members_add_string(struct members *members, const char *name, const char *string);
/* Adds every member of a record, under its label. */
void members_add_all(struct members *members, const sercat_node *record);

/* Gives a new name, with a warning, to every member whose name an earlier one has. */
void members_rename_repeats(struct members *members, const struct path *path);

sercat_node members_record(const struct members *members);
sercat_node members_list(const struct members *members);

#endif
