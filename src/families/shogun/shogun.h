/* Shogun's archives: those of its cereal branch, and the ASCII files of its releases. */
#ifndef SERCAT_FAMILIES_SHOGUN_SHOGUN_H
#define SERCAT_FAMILIES_SHOGUN_SHOGUN_H

#include "tree/node.h"

/* Factories. */
const void *shogun_schema(void);
const void *shogun_early_schema(void);
const void *shogun_ascii_encoding(void);
const void *shogun_ascii_schema(void);

/* The hook explain of the first two. */
sercat_meaning shogun_explain(const sercat_trail *value);

/* Shogun's binary, which describes itself apart from names. A fault sets reading->partial. */
int shogun_binary_bid(struct text content);
sercat_node *shogun_binary_read(sercat_context *context, struct text content,
                                sercat_reading *reading);

#endif
