/*
 * Two SPNs are walked together from their roots. Names and list positions say nothing: a graph that
 * is built twice gets other names, and two nodes of one shape may well have traded them.
 */
#include "families/spn/spn.h"

#include "tree/equal.h"

/* The members that fix a node's size or meaning. */
static const char *const structural_members[] = {
    "num_sums",    "sum_sizes",  "op_axis",        "reduce_axis",      "batch_axis",
    "input_sizes", "num_inputs", "num_prods",      "prod_input_sizes", "num_or_size_prods",
    "num_vars",    "num_vals",   "num_components", "dimensionality",   "num_weights",
    "log",         "mask",
};

struct pairing {
    sercat_context *context; /* the target's */
    sercat_context *source_context;
    struct spn_node **queue; /* the target's nodes, in the order in which they were paired */
    size_t npaired;
};

/* In these functions, node is one of the target's, and has a partner. */
static bool report_mismatch(const struct pairing *pairing, const struct spn_node *node,
                            const char *member, const char *here, const char *there)
{
    return path_report(
        pairing->context, SERCAT_INVALID, node_source(node->record), &node->path,
        "the structures differ in %s: \"%s\" has %s, but its partner \"%s\" in %s has %s", member,
        NAME_STRING(node->name), here, NAME_STRING(node->partner->name),
        pairing->source_context->file, there);
}

/* Describes two lists of one length by the first items that differ. */
static bool check_equal(const struct pairing *pairing, const struct spn_node *node,
                        const char *member, const sercat_node *here, const sercat_node *there)
{
    sercat_context *context = pairing->context;
    struct cursor here_item = cursor_start(here);
    struct cursor there_item = cursor_start(there);

    if (equal_values(here, there))
        return true;
    while (node_count(here) == node_count(there) && cursor_next(&here_item) &&
           cursor_next(&there_item)) {
        if (!equal_values(here_item.item, there_item.item))
            return report_mismatch(
                pairing, node, context_printf(context, "%s[%zu]", member, (size_t)here_item.index),
                node_description(context, here_item.item),
                node_description(context, there_item.item));
    }
    return report_mismatch(pairing, node, member, node_description(context, here),
                           node_description(context, there));
}

static bool check_members(const struct pairing *pairing, const struct spn_node *node)
{
    const sercat_node absent = node_null();

    if (node->type != node->partner->type)
        return report_mismatch(pairing, node, "node_type", NAME_STRING(node->type),
                               NAME_STRING(node->partner->type));
    for (size_t i = 0; i < COUNT_OF(structural_members); i++) {
        const sercat_node *here = node_member(node->record, structural_members[i]);
        const sercat_node *there = node_member(node->partner->record, structural_members[i]);
        if (!check_equal(pairing, node, structural_members[i], here ? here : &absent,
                         there ? there : &absent))
            return false;
    }
    return true;
}

static const char *describe_links(sercat_context *context, size_t nlinks)
{
    return context_printf(context, "%zu link%s", nlinks, nlinks == 1 ? "" : "s");
}

static bool check_link_counts(const struct pairing *pairing, const struct spn_node *node)
{
    for (enum spn_role role = 0; role < SPN_NROLES; role++) {
        size_t here = node->nlinks_by_role[role];
        size_t there = node->partner->nlinks_by_role[role];
        if (here != there)
            return report_mismatch(pairing, node, spn_role_name(role),
                                   describe_links(pairing->context, here),
                                   describe_links(pairing->context, there));
    }
    return true;
}

static void pair_nodes(struct pairing *pairing, struct spn_node *target, struct spn_node *source)
{
    target->partner = source;
    source->partner = target;
    pairing->queue[pairing->npaired++] = target;
}

static const char *describe_link(sercat_context *context, const struct spn_node *target)
{
    const char *text = context_printf(context, "a link to \"%s\"", NAME_STRING(target->name));

    if (!target->partner)
        return text;
    return context_printf(context, "%s (the partner of \"%s\")", text,
                          NAME_STRING(target->partner->name));
}

static bool follow_link(struct pairing *pairing, const struct spn_node *node, size_t position)
{
    sercat_context *context = pairing->context;
    const struct spn_link *here = &node->links[position];
    const struct spn_link *there = &node->partner->links[position];
    const char *member = spn_role_name(here->role);

    if (!equal_values(here->indices, there->indices))
        return check_equal(pairing, node, context_printf(context, "%s indices", member),
                           here->indices, there->indices);
    if (!here->target->partner && !there->target->partner)
        pair_nodes(pairing, here->target, there->target);
    return here->target->partner == there->target ||
           report_mismatch(pairing, node, member, describe_link(context, here->target),
                           describe_link(context, there->target));
}

static bool pair_graphs(struct pairing *pairing, const struct spn_graph *target,
                        const struct spn_graph *source)
{
    pairing->queue = sercat_allocate(pairing->context, target->nnodes * sizeof(struct spn_node *));
    pair_nodes(pairing, target->root, source->root);
    for (size_t number = 0; number < pairing->npaired; number++) {
        const struct spn_node *node = pairing->queue[number];
        if (!check_members(pairing, node) || !check_link_counts(pairing, node))
            return false;
        for (size_t i = 0; i < node->nlinks; i++) {
            if (!follow_link(pairing, node, i))
                return false;
        }
    }
    return true;
}

static bool copy_value(const struct pairing *pairing, const struct spn_node *node)
{
    const sercat_node *value = node_member(node->partner->record, "value");
    struct path path = path_member(&node->partner->path, node_name(value));

    if (node_kind(value) == SERCAT_NULL)
        return path_report(pairing->source_context, SERCAT_INVALID, node_source(value), &path,
                           "the value of \"%s\" is null, so it has nothing to give to \"%s\"; "
                           "was it saved without parameters?",
                           NAME_STRING(node->partner->name), NAME_STRING(node->name));
    node_replace(node_member(node->record, "value"), *value);
    return true;
}

bool spn_load_params(sercat_context *context, sercat_node *target, sercat_context *source_context,
                     const sercat_node *source)
{
    struct pairing pairing = {context, .source_context = source_context};
    struct spn_graph here;
    struct spn_graph there;
    size_t nproblems = context->nproblems;

    if (!spn_graph_read(context, target, &here))
        return false;
    /* A warning of NaN is needless for weights that are about to be replaced. */
    context_forget(context, nproblems);
    if (!spn_graph_read(source_context, source, &there))
        return false;
    bool is_paired = pair_graphs(&pairing, &here, &there);
    if (!is_paired && !spn_load_reordered(context, &here, &there))
        return false;
    context_forget(context, nproblems);
    for (size_t i = 0; is_paired && i < pairing.npaired; i++) {
        if (spn_has_weights(pairing.queue[i]) && !copy_value(&pairing, pairing.queue[i]))
            return false;
    }
    for (const struct spn_node *node = here.nodes; node < here.nodes + here.nnodes; node++) {
        if (spn_has_weights(node) && (is_paired ? !node->partner : !node->is_given))
            path_report(context, SERCAT_WARNING, node_source(node->record), &node->path,
                        "no link leads from the root to \"%s\", so it keeps its value",
                        NAME_STRING(node->name));
    }
    return true;
}
