/* LibSPN checkpoints: a graph of named nodes, and the links among them. */
#ifndef SERCAT_FAMILIES_SPN_SPN_H
#define SERCAT_FAMILIES_SPN_SPN_H

#include "tree/path.h"

/* The factories of a sercat_encoding and a sercat_schema. */
const void *spn_encoding(void);
const void *spn_schema(void);

/* Its hook load_params, which pairs the nodes of two graphs by their links. */
bool spn_load_params(sercat_context *context, sercat_node *target, sercat_context *source_context,
                     const sercat_node *source);

/* ---- graph.c ---- */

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
    struct spn_node *target;    /* NULL if the name belongs to no node */
    const sercat_node *indices; /* null, or a list of the target's outputs */
    const char *source;
    struct path member;
    struct path item; /* without a parent, if the member is one link and no list of them */
};

/* How a node divides its inputs among its outputs. */
enum spn_division {
    SPN_DIVISION_UNKNOWN,
    SPN_EACH_TAKES_ALL,
    SPN_EACH_TAKES_ONE,
    SPN_EACH_TAKES_ITS_SIZE,
    SPN_EACH_TAKES_ONE_OF_EACH_LINK
};

/* What is known of a type of node. */
struct spn_traits {
    const char *name;
    bool has_links; /* if not, a member that does not look like a link is something else */
    bool is_sum;
    enum spn_division division;
    const char *factors[2]; /* the members whose product is its number of outputs, if any */
    const char *sizes;      /* the member that lists how many inputs each output takes */
};

struct spn_node {
    sercat_node *record;
    struct path path;
    name_id name;
    name_id type; /* as files call it today */
    const struct spn_traits *traits;
    struct spn_link *links;
    size_t nlinks;
    size_t nlinks_by_role[SPN_NROLES];

    /* Of a Weights node. The earliest files have no num_sums, and their one row stands alone. */
    uint64_t nrows;
    uint64_t ncolumns;
    bool is_flat;

    /* For load-params. */
    struct spn_node *partner; /* in the other graph, or NULL */
    struct spn_unit *units;   /* one for each output; NULL until the node is expanded */
    size_t nunits;
    sercat_node *weights; /* row after row; NULL until they are needed */
    bool *is_given;       /* for each of those: the source has given it */
};

struct spn_graph {
    struct spn_node *nodes;
    size_t nnodes;
    struct spn_node *root;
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

/* Whether the record of a node holds its weights as logarithms. */
static inline bool spn_is_logarithmic(const sercat_node *record)
{
    const sercat_node *log = node_member(record, "log");

    return log && node_kind(log) == SERCAT_BOOLEAN && node_is_true(log);
}

static inline const struct path *spn_link_path(const struct spn_link *link)
{
    return link->item.parent ? &link->item : &link->member;
}

/* ---- rules.c: what spn_graph_read() checks once it knows the nodes and links ---- */

/* That a link's indices are null, or outputs that its target has. */
bool spn_check_indices(sercat_context *context, const struct spn_node *target,
                       const sercat_node *indices, const struct path *path);

/* That the value and the mask of a Weights node have the size that it declares, which it keeps. */
bool spn_check_weights(sercat_context *context, struct spn_node *node);

bool spn_check_cycles(sercat_context *context, const struct spn_graph *graph);

/* ---- units.c and reorder.c ---- */

/* One output of a node: a sum, a product, or a value of a leaf. */
struct spn_unit {
    const struct spn_node *node;
    size_t row;               /* among the node's outputs, and in its weights */
    size_t number;            /* in the order in which the units were made */
    struct spn_node *weights; /* or NULL */
    uint64_t structure;       /* a hash of all that lies below it, apart from weights */
    struct spn_input *inputs;
    size_t ninputs;
    struct spn_unit *partner;
};

struct spn_input {
    struct spn_unit *unit;
    size_t position; /* as the file lists it: the column of its weight */
};

/* Gives units to the root and all that it depends on. Fails at a node whose working is not known.
 */
bool spn_expand(sercat_context *context, struct spn_node *root);

/*
 * Gives the target the source's weights, if the graphs differ only in the order of inputs. The
 * nodes that got some are those that have is_given. If not, it changes no tree and need not say
 * why.
 */
bool spn_load_reordered(sercat_context *context, const struct spn_graph *target,
                        const struct spn_graph *source);

#endif
