/* Shogun's archives: one object of scalar, vector and matrix parameters. */
#ifndef SERCAT_FAMILIES_SHOGUN_SHOGUN_H
#define SERCAT_FAMILIES_SHOGUN_SHOGUN_H

#include "tree/node.h"

/* The factory of a sercat_schema. */
const void *shogun_schema(void);

/* Whether a checked tree's parameters have names. A binary's have none. */
bool shogun_has_names(const sercat_node *stored);

/* Gives one checked tree the names of another, if it has the same parameters in the same order. */
bool shogun_take_names(sercat_context *context, sercat_node *stored, const sercat_node *sample);

#endif
