/* LibSPN checkpoints: a graph of named nodes, and the links among them. */
#ifndef SERCAT_FAMILIES_SPN_SPN_H
#define SERCAT_FAMILIES_SPN_SPN_H

#include "tree/path.h"

/* The factory of a sercat_schema. */
const void *spn_schema(void);

/* Its hook load_params, which pairs the nodes of two graphs by their links. */
bool spn_load_params(sercat_context *context, sercat_node *target, sercat_context *source_context,
                     const sercat_node *source);

/* ---- graph.c ---- */

/* Where a link leads if its name belongs to no node. */
#define SPN_NOWHERE SIZE_MAX

/* In the order in which a node's links are listed. */
enum spn_role {
    SPN_WEIGHTS,
    SPN_LATENT_INDICATORS,
    SPN_VALUES,
    SPN_INPUTS,
    SPN_NROLES
};

struct spn_link {
    enum spn_role role;
    size_t target;              /* an index into the graph's nodes */
    const sercat_node *indices; /* null, or a list of the target's outputs */
    const char *source;
    struct path member;
    struct path item; /* without a parent, if the member is one link and no list of them */
};

struct spn_node {
    sercat_node *record;
    struct path path;
    name_id name;
    name_id type; /* as files call it today */
    struct spn_link *links;
    size_t nlinks;
};

struct spn_graph {
    struct spn_node *nodes;
    size_t nnodes;
    size_t root;
};

/*
 * Reads the graph of a tree that the schema has bid on. Fails for a malformed node or link, a name
 * that is repeated or leads nowhere, a cycle, or weights of the wrong shape. When validating, it
 * reports all of these. A weight that is NaN is then a fault too, and otherwise a warning.
 */
bool spn_graph_read(sercat_context *context, const sercat_node *stored, struct spn_graph *graph);

/* The member that holds a role's links: "values", ... */
const char *spn_role_name(enum spn_role role);

static inline bool spn_has_weights(const struct spn_node *node)
{
    return name_is(node->type, "Weights");
}

static inline const struct path *spn_link_path(const struct spn_link *link)
{
    return link->item.parent ? &link->item : &link->member;
}

/* ---- rules.c: what spn_graph_read() checks once it knows the nodes and links ---- */

/* That a link's indices are null, or outputs that its target has. */
bool spn_check_indices(sercat_context *context, const struct spn_node *target,
                       const sercat_node *indices, const struct path *path);

/* That the value and the mask of a Weights node have the size that it declares. */
bool spn_check_weights(sercat_context *context, const struct spn_node *node);

bool spn_check_cycles(sercat_context *context, const struct spn_graph *graph);

#endif
