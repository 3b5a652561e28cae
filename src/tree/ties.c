#include "tree/ties.h"

#include "tree/cast.h"
#include "tree/pieces.h"
#include "tree/private.h"

#include <stdlib.h>

/* ---- Telling tied arrays ---- */

static bool are_tied(const sercat_array *left, const sercat_array *right)
{
    if (!element_equals(left->element, right->element))
        return false;
    if (cast_source(left) && cast_source(right))
        return are_tied(cast_source(left), cast_source(right));
    return array_identity(left) && array_identity(left) == array_identity(right) &&
           array_has_shape(left, right->rank, right->shape) &&
           memcmp(left->strides, right->strides, left->rank * sizeof *left->strides) == 0;
}

static uint64_t key_of(const sercat_array *array)
{
    if (cast_source(array))
        return hash_mix(key_of(cast_source(array)), array->element->type);
    uint64_t key = (uintptr_t)array_identity(array);

    for (size_t axis = 0; axis < array->rank; axis++)
        key = hash_mix(hash_mix(key, array->shape[axis]), array->strides[axis]);
    return hash_mix(key, array->element->type);
}

size_t ties_add(struct ties *ties, const sercat_array *array)
{
    uint64_t key = key_of(array);
    size_t position = hash_table_get(&ties->positions, key);

    if (position > 0 && position <= ties->narrays && are_tied(ties->arrays[position - 1], array))
        return position - 1;
    ties->arrays = memory_reserve(ties->arrays, &ties->capacity, ties->narrays + 1, sizeof(void *));
    ties->arrays[ties->narrays++] = array;
    hash_table_put(&ties->positions, key, ties->narrays);
    return ties->narrays - 1;
}

void ties_free(struct ties *ties)
{
    free(ties->arrays);
    hash_table_free(&ties->positions);
}

/* ---- Following an edit ---- */

struct following {
    enum tie_rule rule;
    struct ties ties;
    struct pointer_table changed; /* by index in ties: the last of those arrays that has changed */
    bool has_seen_all;
    size_t nfollowed;
};

/* A value that is no array any more has left its tie. */
static void follow_array(struct following *following, const sercat_array *original,
                         const sercat_node *before, sercat_node *after)
{
    if (!array_header(before) || !array_header(after))
        return;
    size_t index = ties_add(&following->ties, original);
    const sercat_node *changed = pointer_table_get(&following->changed, index);
    bool has_changed = !are_tied(array_header(before), array_header(after));

    if (!following->has_seen_all && has_changed)
        *pointer_table_slot(&following->changed, index) = after;
    if (!following->has_seen_all || !changed)
        return;
    if (!has_changed || following->rule == TIES_ALL_FOLLOW)
        node_replace(after, *changed);
    following->nfollowed += !has_changed;
}

/* A deferred list has no ties, and must stay unread. */
static uint32_t count_parts(const sercat_node *node)
{
    return node_has_nodes(node) && !list_source_of(node) ? node_length(node) : 0;
}

static bool has_part_like(const sercat_node *node, uint32_t index, const sercat_node *part)
{
    return index < count_parts(node) && node_name(node_part(node, index)) == node_name(part);
}

static void follow_node(struct following *following, const sercat_node *original,
                        const sercat_node *before, sercat_node *after)
{
    if (array_header(original) && node_type(original) != SERCAT_TYPE_NONE)
        follow_array(following, array_header(original), before, after);
    for (uint32_t i = 0; i < count_parts(original); i++) {
        const sercat_node *part = node_part(original, i);
        if (has_part_like(before, i, part) && has_part_like(after, i, part))
            follow_node(following, part, node_part(before, i), node_part(after, i));
    }
}

size_t ties_follow(const sercat_node *original, const sercat_node *before, sercat_node *after,
                   enum tie_rule rule)
{
    struct following following = {.rule = rule};

    follow_node(&following, original, before, after);
    following.has_seen_all = true;
    follow_node(&following, original, before, after);
    ties_free(&following.ties);
    pointer_table_free(&following.changed);
    return following.nfollowed;
}
