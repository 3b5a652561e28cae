/*
 * Whether two values mean the same, however each was stored. Numbers compare exactly and by value:
 * -0 equals 0, 1 equals 1.0, and NaN equals NaN. Text equals what it can only be a spelling of:
 * "NaN", base64 beside bytes, a string beside a long long, untyped XML beside a string or a char.
 */
#ifndef SERCAT_TREE_EQUAL_H
#define SERCAT_TREE_EQUAL_H

#include "tree/node.h"

/* Children compare in order, and members by label too. */
bool equal_values(const sercat_node *left, const sercat_node *right);

enum equal_hashing {
    EQUAL_BY_NAME = 1, /* members that have names may come in any order */
    EQUAL_ROUNDED = 2  /* the other value may be a long double, which many spellings equal */
};

/* Equal values hash alike. So do records that differ only in names, unless EQUAL_BY_NAME. */
uint64_t equal_hash(const sercat_node *node, unsigned hashing);

/* The number that a value stands for beside another, which may be NULL. False if there is none. */
bool equal_as_number(const sercat_node *node, const sercat_node *other, sercat_node *number);

/* Whether a node is an empty element of untyped XML, which may be any empty thing. */
bool equal_is_blank(const sercat_node *node);

#endif
