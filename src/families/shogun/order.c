/* Putting the members of a parameter back in order by their names, after a tool has sorted them. */
#include "families/shogun/parameter.h"
#include "tree/members.h"

#include <stdlib.h>

#define UNKNOWN_RANK UINT64_MAX

/* It is a flag and perhaps a count, whatever they are called. A vector's record holds it. */
static bool is_reference_data(const sercat_node *member)
{
    const sercat_node *parts = parameter_members(member, 1, 2);

    return parts && !node_is_container(parts) &&
           !node_is_container(&parts[node_length(member) - 1]);
}

/* The reference data and its flag come first, then the dimensions, then all that is numbered. */
static uint64_t rank_of(const sercat_node *member, name_id label)
{
    if (is_reference_data(member) || name_is(label, "ref_counting"))
        return 0;
    if (name_is_numbered(label))
        return 3 + (uint64_t)(label - NAME_VALUE0);
    if (name_is(label, "length") || name_is(label, "num_rows") || name_is(label, "refcount number"))
        return 1;
    return name_is(label, "num_cols") ? 2 : UNKNOWN_RANK;
}

/* False if there is a member whose place cannot be told. */
static bool is_out_of_order(const sercat_node *record)
{
    name_id unnamed = NAME_VALUE0;
    uint64_t last = 0;
    bool falls = false;

    for (sercat_node *part = NULL; node_next_part(record, &part);) {
        uint64_t rank = rank_of(part, node_name(part) ? node_name(part) : unnamed);
        if (rank == UNKNOWN_RANK)
            return false;
        falls |= rank < last;
        last = rank + node_width(part) - 1;
        unnamed += node_name(part) ? 0 : (name_id)node_width(part);
    }
    return falls;
}

static int compare_members(const void *left, const void *right)
{
    uint64_t left_rank = rank_of(left, node_name(left));
    uint64_t right_rank = rank_of(right, node_name(right));

    return (left_rank > right_rank) - (left_rank < right_rank);
}

static bool sort_members(sercat_context *context, sercat_node *record)
{
    name_id unnamed = NAME_VALUE0;

    if (!members_unpack(context, record))
        return false;
    for (sercat_node *part = NULL; node_next_part(record, &part);) {
        if (node_name(part) == NAME_NONE)
            node_set_name(part, unnamed++);
    }
    qsort(node_parts(record), node_length(record), sizeof(sercat_node), compare_members);
    unnamed = NAME_VALUE0;
    for (sercat_node *part = NULL; node_next_part(record, &part);) {
        if (node_name(part) == unnamed) {
            node_set_name(part, NAME_NONE);
            unnamed++;
        }
    }
    return true;
}

bool parameter_restore_order(sercat_context *context, sercat_node *record, bool *has_changed)
{
    if (node_kind(record) != SERCAT_RECORD || !node_has_nodes(record))
        return true;
    if (is_out_of_order(record)) {
        *has_changed = true;
        if (!sort_members(context, record))
            return false;
    }
    for (sercat_node *part = NULL; node_next_part(record, &part);) {
        if (!parameter_restore_order(context, part, has_changed))
            return false;
    }
    return true;
}
