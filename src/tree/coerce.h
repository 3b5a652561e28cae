/* Whether a stored type holds a value, for convert.c. Nothing here reports. */
#ifndef SERCAT_TREE_COERCE_H
#define SERCAT_TREE_COERCE_H

#include "tree/element.h"

enum verdict {
    VERDICT_EXACT,
    VERDICT_ROUNDED,
    VERDICT_OUT_OF_RANGE,
    VERDICT_WRONG_KIND
};

/* Stores a value as a scalar type, if it is exact or rounded. */
enum verdict coerce_store(const sercat_node *value, enum sercat_type type, void *bytes);

/* Whether the type reads a value's text, and not the number that the text was taken for. */
static inline bool coerce_needs_spelling(const sercat_node *value, enum sercat_type type)
{
    return type == SERCAT_TYPE_LONGDOUBLE ||
           (type == SERCAT_TYPE_CHAR && node_has(value, NODE_GUESSED));
}

#endif
