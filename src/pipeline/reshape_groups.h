/* Views as the groups, datasets and attributes of a container. For reshape.c. */
#ifndef SERCAT_PIPELINE_RESHAPE_GROUPS_H
#define SERCAT_PIPELINE_RESHAPE_GROUPS_H

#include "tensor/tensor.h"

/*
 * Any view: records become groups, numeric arrays dense tensors, and the rest attributes. In a
 * target of SERCAT_MODEL_GROUP arrays are datasets, and a tensor must be alone, without subgroups.
 */
bool reshape_into_groups(sercat_context *context, const sercat_node *view, const struct path *path,
                         const sercat_encoding *target, sercat_node *root);

#endif
