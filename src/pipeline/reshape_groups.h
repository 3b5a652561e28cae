/* Views as the groups, datasets and attributes of a container. For reshape.c. */
#ifndef SERCAT_PIPELINE_RESHAPE_GROUPS_H
#define SERCAT_PIPELINE_RESHAPE_GROUPS_H

#include "container/container.h"
#include "tensor/tensor.h"

/*
 * Any view: records become groups, numeric arrays dense tensors, and the rest attributes. In a
 * target of SERCAT_MODEL_GROUP arrays are datasets, and a tensor must be alone, without subgroups.
 */
bool reshape_into_groups(sercat_context *context, const sercat_node *view, const struct path *path,
                         const sercat_encoding *target, sercat_node *root);

/* ---- Placement ---- */

enum placement {
    PLACE_ATTRIBUTE,
    PLACE_DATASET,
    PLACE_TENSOR,
    PLACE_GROUP
};

/* For a cursor's item in a group at that depth. */
enum placement place_member(sercat_context *context, const sercat_encoding *target, int depth,
                            const struct cursor *cursor);
enum placement place_root(const sercat_encoding *target, const sercat_node *root);

bool keeps_storage(const sercat_encoding *target);
/* Such a target has a dataset where another has a dense tensor, and joins the names of groups. */
bool is_flat(const sercat_encoding *target);
/* NULL unless the target is to keep the node's storage. */
const struct origin *kept_origin(const sercat_encoding *target, const sercat_node *node);

bool may_name_attribute(name_id name);
bool is_list_of_strings(const sercat_node *node);

#endif
