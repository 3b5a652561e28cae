/* Tensors, groups, datasets and attributes as HDF5, NPZ and Zarr give them. */
#ifndef SERCAT_FAMILIES_BINSPARSE_CONTAINER_H
#define SERCAT_FAMILIES_BINSPARSE_CONTAINER_H

#include "tree/node.h"

/*
 * The view of a container's root group. The root, and the groups and datasets that are no part of a
 * tensor, are flagged NODE_GROUP or NODE_DATASET there too.
 */
sercat_node *container_check(sercat_context *context, const sercat_node *root);

#endif
