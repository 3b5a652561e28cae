/*
 * Arrays are tied if they are the very same items, as the embedding and the output layer of a
 * language model often are. A view shows them under each name, and an edit must not part them.
 */
#ifndef SERCAT_TREE_TIES_H
#define SERCAT_TREE_TIES_H

#include "base/hash_table.h"
#include "tree/array.h"

/* Arrays of which no two are tied. It starts as zeros. */
struct ties {
    const sercat_array **arrays;
    size_t narrays;
    size_t capacity;
    struct hash_table positions; /* in arrays, from 1 */
};

/* The index of the array that this one is tied to. If there is none, it is added. Reads nothing. */
size_t ties_add(struct ties *ties, const sercat_array *array);
void ties_free(struct ties *ties);

enum tie_rule {
    TIES_ALL_FOLLOW,      /* all take the value of the last one that has changed */
    TIES_UNCHANGED_FOLLOW /* one that has changed itself keeps its own value */
};

/*
 * Gives the new value of an array to those that are tied to it in original. after is an edited copy
 * of before, which is original or an earlier edit of it. Returns how many unchanged arrays
 * followed.
 */
size_t ties_follow(const sercat_node *original, const sercat_node *before, sercat_node *after,
                   enum tie_rule rule);

#endif
