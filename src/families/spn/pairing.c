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

struct graph_side {
    sercat_context *context;
    struct spn_graph graph;
    size_t *partners; /* for each node, one more than its partner's index, or 0 */
};

struct graph_matching {
    struct graph_side target;
    struct graph_side source;
    size_t *queue; /* the target's nodes, in the order in which they were paired */
    size_t npaired;
};

struct couple {
    const struct graph_matching *matching;
    const struct spn_node *target;
    const struct spn_node *source;
};

static bool report_mismatch(const struct couple *couple, const char *member, const char *here,
                            const char *there)
{
    const struct spn_node *target = couple->target;

    return path_report(
        couple->matching->target.context, SERCAT_INVALID, node_source(target->record),
        &target->path,
        "the structures differ in %s: \"%s\" has %s, but its partner \"%s\" in %s has %s", member,
        NAME_STRING(target->name), here, NAME_STRING(couple->source->name),
        couple->matching->source.context->file, there);
}

/* Describes two lists of one length by the first items that differ. */
static bool check_equal(const struct couple *couple, const char *member, const sercat_node *here,
                        const sercat_node *there)
{
    sercat_context *context = couple->matching->target.context;
    struct cursor here_item = cursor_start(here);
    struct cursor there_item = cursor_start(there);

    if (equal_values(here, there))
        return true;
    while (node_count(here) == node_count(there) && cursor_next(&here_item) &&
           cursor_next(&there_item)) {
        if (!equal_values(here_item.item, there_item.item))
            return report_mismatch(
                couple, context_printf(context, "%s[%zu]", member, (size_t)here_item.index),
                node_description(context, here_item.item),
                node_description(context, there_item.item));
    }
    return report_mismatch(couple, member, node_description(context, here),
                           node_description(context, there));
}

static bool check_members(const struct couple *couple)
{
    const sercat_node absent = node_null();

    if (couple->target->type != couple->source->type)
        return report_mismatch(couple, "node_type", NAME_STRING(couple->target->type),
                               NAME_STRING(couple->source->type));
    for (size_t i = 0; i < COUNT_OF(structural_members); i++) {
        const sercat_node *here = node_member(couple->target->record, structural_members[i]);
        const sercat_node *there = node_member(couple->source->record, structural_members[i]);
        if (!check_equal(couple, structural_members[i], here ? here : &absent,
                         there ? there : &absent))
            return false;
    }
    return true;
}

static const char *describe_links(sercat_context *context, size_t nlinks)
{
    return context_printf(context, "%zu link%s", nlinks, nlinks == 1 ? "" : "s");
}

static bool check_link_counts(const struct couple *couple)
{
    sercat_context *context = couple->matching->target.context;

    for (enum spn_role role = 0; role < SPN_NROLES; role++) {
        size_t here = couple->target->nlinks_by_role[role];
        size_t there = couple->source->nlinks_by_role[role];
        if (here != there)
            return report_mismatch(couple, spn_role_name(role), describe_links(context, here),
                                   describe_links(context, there));
    }
    return true;
}

static void pair_nodes(struct graph_matching *matching, size_t target, size_t source)
{
    matching->target.partners[target] = source + 1;
    matching->source.partners[source] = target + 1;
    matching->queue[matching->npaired++] = target;
}

static const char *describe_link(const struct graph_side *side, const struct graph_side *other,
                                 size_t index)
{
    const char *text = context_printf(side->context, "a link to \"%s\"",
                                      NAME_STRING(side->graph.nodes[index].name));
    size_t partner = side->partners[index];

    if (partner == 0)
        return text;
    return context_printf(side->context, "%s (the partner of \"%s\")", text,
                          NAME_STRING(other->graph.nodes[partner - 1].name));
}

static bool follow_link(struct graph_matching *matching, const struct couple *couple,
                        const struct spn_link *here, const struct spn_link *there)
{
    struct graph_side *target = &matching->target;
    struct graph_side *source = &matching->source;
    const char *member = spn_role_name(here->role);

    if (!equal_values(here->indices, there->indices))
        return check_equal(couple, context_printf(target->context, "%s indices", member),
                           here->indices, there->indices);
    if (target->partners[here->target] == 0 && source->partners[there->target] == 0)
        pair_nodes(matching, here->target, there->target);
    return target->partners[here->target] == there->target + 1 ||
           report_mismatch(couple, member, describe_link(target, source, here->target),
                           describe_link(source, target, there->target));
}

static struct couple couple_at(const struct graph_matching *matching, size_t number)
{
    size_t index = matching->queue[number];

    return (struct couple){matching, &matching->target.graph.nodes[index],
                           &matching->source.graph.nodes[matching->target.partners[index] - 1]};
}

static bool match_graphs(struct graph_matching *matching)
{
    pair_nodes(matching, matching->target.graph.root, matching->source.graph.root);
    for (size_t number = 0; number < matching->npaired; number++) {
        struct couple couple = couple_at(matching, number);
        if (!check_members(&couple) || !check_link_counts(&couple))
            return false;
        for (size_t i = 0; i < couple.target->nlinks; i++) {
            if (!follow_link(matching, &couple, &couple.target->links[i], &couple.source->links[i]))
                return false;
        }
    }
    return true;
}

static bool copy_value(const struct couple *couple)
{
    const sercat_node *value = node_member(couple->source->record, "value");
    struct path path = path_member(&couple->source->path, node_name(value));

    if (node_kind(value) == SERCAT_NULL)
        return path_report(couple->matching->source.context, SERCAT_INVALID, node_source(value),
                           &path,
                           "the value of \"%s\" is null, so it has nothing to give to \"%s\"; "
                           "was it saved without parameters?",
                           NAME_STRING(couple->source->name), NAME_STRING(couple->target->name));
    node_replace(node_member(couple->target->record, "value"), *value);
    return true;
}

static bool copy_values(const struct graph_matching *matching, bool *is_loaded)
{
    for (size_t number = 0; number < matching->npaired; number++) {
        struct couple couple = couple_at(matching, number);
        if (spn_has_weights(couple.target) && !copy_value(&couple))
            return false;
        is_loaded[matching->queue[number]] = true;
    }
    return true;
}

static void warn_of_unpaired(const struct graph_side *target, const bool *is_loaded)
{
    for (size_t i = 0; i < target->graph.nnodes; i++) {
        const struct spn_node *node = &target->graph.nodes[i];
        if (!is_loaded[i] && spn_has_weights(node))
            path_report(target->context, SERCAT_WARNING, node_source(node->record), &node->path,
                        "no link leads from the root to \"%s\", so it keeps its value",
                        NAME_STRING(node->name));
    }
}

static bool read_side(struct graph_side *side, sercat_context *context, const sercat_node *stored)
{
    side->context = context;
    if (!spn_graph_read(context, stored, &side->graph))
        return false;
    side->partners = sercat_allocate(side->context, side->graph.nnodes * sizeof *side->partners);
    return true;
}

bool spn_load_params(sercat_context *context, sercat_node *target, sercat_context *source_context,
                     const sercat_node *source)
{
    struct graph_matching matching = {0};
    size_t nproblems = context->nproblems;

    if (!read_side(&matching.target, context, target))
        return false;
    /* A warning of NaN is needless for weights that are about to be replaced. */
    context_forget(context, nproblems);
    if (!read_side(&matching.source, source_context, source))
        return false;
    matching.queue =
        sercat_allocate(context, matching.target.graph.nnodes * sizeof *matching.queue);
    bool *is_loaded = sercat_allocate(context, matching.target.graph.nnodes * sizeof *is_loaded);
    if (match_graphs(&matching)) {
        if (!copy_values(&matching, is_loaded))
            return false;
    } else if (spn_load_reordered(context, &matching.target.graph, &matching.source.graph,
                                  is_loaded)) {
        context_forget(context, nproblems);
    } else {
        return false;
    }
    warn_of_unpaired(&matching.target, is_loaded);
    return true;
}
