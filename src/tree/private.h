/* What the files of tree/ share. No other file includes this. */
#ifndef SERCAT_TREE_PRIVATE_H
#define SERCAT_TREE_PRIVATE_H

#include "tree/pieces.h"

#include <pthread.h>

/* Allows the use of a node's fields. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* ---- Deferred arrays and lists ---- */

/* Any thread may come upon a deferred node, but only one at a time may use its context. */
extern pthread_mutex_t deferred_lock;
/* Ends the program with the context's error. */
_Noreturn void deferred_give_up(sercat_context *context);

/* These fill an empty piece. */
void array_load_piece(struct piece *piece, const sercat_node *array, uint64_t index);
void list_load_piece(struct piece *piece, const sercat_node *list, uint64_t index);

bool array_is_deferred(const sercat_node *node);

/* ---- The packer, which collects a run of numbers or booleans into one buffer ---- */

/* What the untyped values so far need. */
struct value_range {
    uint64_t most_negative; /* as a magnitude */
    uint64_t most_positive;
    bool has_float;
    bool needs_double;
};

/* A zeroed struct packer is ready. */
struct packer {
    uint64_t nitems;
    const sercat_element *element;
    struct value_range range;
    char *data;
    size_t data_capacity;
    uint8_t *integer_bits; /* of the first nbit_bytes * 8 items; those after it are floats */
    size_t nbit_bytes;
    size_t bit_capacity;
};

/* Whether a value could be in a run at all. */
static inline bool packer_accepts(const sercat_node *node)
{
    if (node_kind(node) == SERCAT_INTEGER && node_has(node, NODE_NEGATIVE))
        return element_holds_integer(SERCAT_TYPE_INT64, node);
    return (node_is_number(node) || node_kind(node) == SERCAT_BOOLEAN) &&
           !node_has(node, NODE_WIDE);
}

/*
 * Adds an accepted value of the same stored type as the others, and a boolean if they are. False if
 * no element holds it together with them.
 */
bool packer_push(struct packer *packer, const sercat_node *value);

/* Moves the values to the context and empties the packer. */
struct packed *packer_take(struct packer *packer, sercat_context *context);

void packer_clear(struct packer *packer);
void packer_free(struct packer *packer);

#endif
