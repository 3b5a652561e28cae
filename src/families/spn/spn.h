/* LibSPN checkpoints. */
#ifndef SERCAT_FAMILIES_SPN_SPN_H
#define SERCAT_FAMILIES_SPN_SPN_H

#include "tree/node.h"

/* The factory of a sercat_schema. */
const void *spn_schema(void);

/* The name of an item of "nodes". False for anything that lacks a name or a node_type. */
bool spn_node_name(const sercat_node *node, struct text *name);

/* Whether a node holds its weights as logarithms, among which -Infinity is healthy. */
bool spn_node_is_logarithmic(const sercat_node *node);

#endif
