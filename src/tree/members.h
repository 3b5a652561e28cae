/* Rearranging the members of a record, in time that grows only as n log n. */
#ifndef SERCAT_TREE_MEMBERS_H
#define SERCAT_TREE_MEMBERS_H

#include "tree/cursor.h"

bool members_have_names(const sercat_node *record);

/* Gives every child of a container a node of its own, in place. */
bool members_unpack(sercat_context *context, sercat_node *container);

/* Makes the members that share a name one list under that name, where the first of them stood. */
bool members_merge_namesakes(sercat_context *context, sercat_node *record);
/* The same in every record of a tree, outside tensors. */
bool members_merge_throughout(sercat_context *context, sercat_node *node);

/* Makes a record of nodes a list of them, in place. */
void members_to_list(sercat_node *record);

#endif
