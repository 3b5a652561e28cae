/* Views as the groups, datasets and attributes of a container. For reshape.c. */
#ifndef SERCAT_PIPELINE_RESHAPE_GROUPS_H
#define SERCAT_PIPELINE_RESHAPE_GROUPS_H

#include "tensor/tensor.h"

/* Any view: records become groups, numeric arrays dense tensors, and the rest attributes. */
bool reshape_into_groups(sercat_context *context, const sercat_node *view, const struct path *path,
                         sercat_node *root);

/* One tensor as a group without subgroups. Children that would need one are a loss. */
bool reshape_into_group(sercat_context *context, const struct tensor *tensor,
                        const struct path *path, sercat_node *root);

#endif
