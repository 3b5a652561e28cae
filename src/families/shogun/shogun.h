/* Shogun's archives: one object of scalar, vector and matrix parameters. */
#ifndef SERCAT_FAMILIES_SHOGUN_SHOGUN_H
#define SERCAT_FAMILIES_SHOGUN_SHOGUN_H

#include "tree/node.h"

/* The factory of a sercat_schema. */
const void *shogun_schema(void);

/* Its hook explain. */
sercat_meaning shogun_explain(const sercat_trail *value);

/* Shogun's binary, which describes itself apart from names. A fault sets reading->partial. */
int shogun_binary_bid(struct text content);
sercat_node *shogun_binary_read(sercat_context *context, struct text content,
                                sercat_reading *reading);

#endif
