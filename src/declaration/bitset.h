/*
 * std::bitset, the one type whose binary is not its text's members in order: a text archive has
 * {type, data} with a number or digits, and a binary has the bits.
 */
#ifndef SERCAT_DECLARATION_BITSET_H
#define SERCAT_DECLARATION_BITSET_H

#include "tree/path.h"

static inline uint64_t bitset_binary_nbytes(uint64_t nbits)
{
    return 1 + (nbits + 7) / 8;
}

/* The record for a bitset in a binary, which becomes its NODE_BINARY_FORM. */
bool bitset_load(sercat_context *context, const char *binary, uint64_t nbits,
                 const struct path *path, sercat_node *node);

/* Types a text archive's record in place, and gives it its NODE_BINARY_FORM. */
bool bitset_apply(sercat_context *context, sercat_node *node, uint64_t nbits,
                  const struct path *path);

#endif
