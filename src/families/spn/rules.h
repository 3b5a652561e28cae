/* The rules that spn_graph_read() checks once it knows the nodes and links. */
#ifndef SERCAT_FAMILIES_SPN_RULES_H
#define SERCAT_FAMILIES_SPN_RULES_H

#include "families/spn/graph.h"

/* That a link's indices are null, or outputs that its target has. */
bool spn_check_indices(sercat_context *context, const struct spn_node *target,
                       const sercat_node *indices, const struct path *path);

/* That the value and the mask of a Weights node have the size that it declares. */
bool spn_check_weights(sercat_context *context, const struct spn_node *node);

bool spn_check_cycles(sercat_context *context, const struct spn_graph *graph);

#endif
