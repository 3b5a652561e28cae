#include "pipeline/tied.h"

#include "sercat/container.h"
#include "tree/blocks.h"
#include "tree/equal.h"
#include "tree/pieces.h"
#include "tree/ties.h"

/* The same place in the three trees. */
struct place {
    const sercat_node *original;
    const sercat_node *before;
    sercat_node *after;
};

struct following {
    sercat_context *context;
    struct ties ties;
    struct pointer_table leaders; /* by index in ties: the first place that has changed */
    struct ties new_values;
    /* Is called for each array, with its index in ties. */
    void (*visit)(struct following *following, size_t tie, struct place place,
                  const struct path *path);
    size_t nseen; /* arrays, of which ties has only the first of each tie */
    size_t nfollowed;
};

/*
 * NULL if the node cannot be tied. A link is tied to nothing, since containers have rules of their
 * own for it. A single number of PyTorch has its address as its source.
 */
static const sercat_array *as_array(sercat_context *context, const sercat_node *node)
{
    const sercat_storage *storage = sercat_storage_of(node);

    if (node_type(node) == SERCAT_TYPE_NONE)
        return NULL;
    if (storage && storage->link)
        return array_header(node) ? array_untie(context, array_header(node)) : NULL;
    if (node_is_container(node) || !node_has(node, NODE_DATASET) || !node_source(node))
        return array_header(node);
    return array_new(context, sercat_element_of(node_type(node)), node_source(node), 0, NULL,
                     SERCAT_ROW_MAJOR);
}

/* Whether they are tied arrays, or equal numbers. Reads nothing. */
static bool are_one(const sercat_node *left, const sercat_node *right)
{
    if (array_header(left) && array_header(right))
        return arrays_are_tied(array_header(left), array_header(right));
    return !node_is_container(left) && equal_values(left, right);
}

/* A single number may have been given its old value again, which only its source shows. */
static bool was_given_a_value(struct place place)
{
    return !are_one(place.before, place.after) ||
           (!node_is_container(place.before) &&
            node_source(place.before) != node_source(place.after));
}

static bool is_at_hand(const sercat_node *node)
{
    return !array_header(node) || array_is_in_memory(array_header(node));
}

/* Holds no deferred array whole. */
static bool have_equal_items(const sercat_node *left, const sercat_node *right)
{
    return blocks_are_identical(left, right) ||
           (is_at_hand(left) && is_at_hand(right) && equal_values(left, right));
}

/* The new values may be tied where they come from, which must not tie their places here. */
static void keep_apart(struct following *following, sercat_node *node)
{
    size_t nearlier = following->new_values.narrays;

    if (!array_header(node) || ties_add(&following->new_values, array_header(node)) == nearlier)
        return;
    struct packed *packed = context_copy(following->context, node_packed(node), sizeof *packed);
    const sercat_array *untied = array_untie(following->context, array_header(node));

    if (untied) {
        packed->array = *untied;
        node_set_packed(node, packed);
    }
}

static void find_leader(struct following *following, size_t tie, struct place place,
                        const struct path *path)
{
    (void)path;
    if (!was_given_a_value(place))
        return;
    keep_apart(following, place.after);
    if (!pointer_table_get(&following->leaders, tie))
        *pointer_table_slot(&following->leaders, tie) =
            context_copy(following->context, &place, sizeof place);
}

static void follow_leader(struct following *following, size_t tie, struct place place,
                          const struct path *path)
{
    const struct place *leader = pointer_table_get(&following->leaders, tie);
    bool has_changed = was_given_a_value(place);

    /* If an earlier edit has parted the two, they stay apart. */
    if (!leader || leader->after == place.after || !are_one(leader->before, place.before))
        return;
    following->nfollowed += !has_changed;
    if (!has_changed || have_equal_items(leader->after, place.after))
        node_replace(place.after, *leader->after);
    else
        path_report(following->context, SERCAT_WARNING, NULL, path,
                    "this was tied to an earlier array, but the two get different values; a model "
                    "that ties them will load only one");
}

/* A deferred list has no ties, and must stay unread. */
static uint32_t count_parts(const sercat_node *node)
{
    return node_has_nodes(node) && !list_source_of(node) ? node_length(node) : 0;
}

/* The part at an index, or else the first with that name. NULL if there is neither. */
static sercat_node *find_part(const sercat_node *node, uint32_t index, name_id name)
{
    if (index < count_parts(node) && node_name(node_part(node, index)) == name)
        return node_part(node, index);
    for (uint32_t i = 0; name != NAME_NONE && i < count_parts(node); i++) {
        if (node_name(node_part(node, i)) == name)
            return node_part(node, i);
    }
    return NULL;
}

static void visit_place(struct following *following, struct place place, const struct path *path)
{
    const sercat_array *array = as_array(following->context, place.original);

    following->nseen += array != NULL;
    if (array)
        following->visit(following, ties_add(&following->ties, array), place, path);
    for (uint32_t i = 0; i < count_parts(place.original); i++) {
        const sercat_node *part = node_part(place.original, i);
        name_id name = node_name(part);
        struct place inner = {part, find_part(place.before, i, name),
                              find_part(place.after, i, name)};
        struct path step = name == NAME_NONE ? path_index(path, i) : path_member(path, name);

        if (inner.before && inner.after)
            visit_place(following, inner, &step);
    }
}

size_t tied_follow_edit(sercat_context *context, const sercat_node *original,
                        const sercat_node *before, sercat_node *after)
{
    struct following following = {.context = context, .visit = find_leader};

    visit_place(&following, (struct place){original, before, after}, NULL);
    following.visit = follow_leader;
    if (following.leaders.nvalues > 0 && following.nseen > following.ties.narrays)
        visit_place(&following, (struct place){original, before, after}, NULL);
    ties_free(&following.ties);
    ties_free(&following.new_values);
    pointer_table_free(&following.leaders);
    return following.nfollowed;
}
