/*
 * Arrays are tied if they are the very same items, as the embedding and the output layer of a
 * language model often are. A view shows them under each name.
 */
#ifndef SERCAT_TREE_TIES_H
#define SERCAT_TREE_TIES_H

#include "base/hash_table.h"
#include "tree/array.h"

/* Reads nothing. Casts of tied arrays to one type are tied too. */
bool arrays_are_tied(const sercat_array *left, const sercat_array *right);

/* The same items, tied to no other array. NULL on failure. */
const sercat_array *array_untie(sercat_context *context, const sercat_array *array);

/* Arrays of which no two are tied. It starts as zeros. */
struct ties {
    const sercat_array **arrays;
    size_t narrays;
    size_t capacity;
    struct hash_table positions; /* in arrays, from 1 */
};

/* The index of the array that this one is tied to. If there is none, it is added. */
size_t ties_add(struct ties *ties, const sercat_array *array);
void ties_free(struct ties *ties);

#endif
