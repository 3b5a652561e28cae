/* Seeing nested lists as an array. Short lists are not packed when they are read. */
#ifndef SERCAT_TREE_PACK_H
#define SERCAT_TREE_PACK_H

#include "tree/array.h"

#define PACK_MAX_RANK 32

struct pack_plan {
    enum sercat_type type; /* the stored type that all share; else bool, int64, uint64 or float64 */
    bool is_typed;
    size_t rank;
    uint64_t shape[PACK_MAX_RANK];
};

/*
 * Whether a node is a number or boolean (rank 0), or rectangular lists of them, and one type holds
 * every value exactly; or a typed array of any element. An untyped empty list is not. Allocates
 * nothing.
 */
bool pack_plan(const sercat_node *node, struct pack_plan *plan);

/* Appends to shape the length of each first list going down. False if that passes max_rank. */
bool pack_measure(const sercat_node *node, size_t max_rank, uint64_t *shape, size_t *rank);

/* The array for a node that has that plan: its own if it is packed with that type, or a copy. */
const sercat_array *pack_array(sercat_context *context, const sercat_node *node,
                               const struct pack_plan *plan);

#endif
