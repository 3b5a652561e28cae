/* Views as the groups, datasets and attributes of a container. For reshape.c. */
#ifndef SERCAT_PIPELINE_RESHAPE_GROUPS_H
#define SERCAT_PIPELINE_RESHAPE_GROUPS_H

#include "container/container.h"
#include "tensor/tensor.h"

struct container_target {
    sercat_context *context;
    const sercat_encoding *encoding;
    bool wants_tensors; /* arrays are to be dense Binsparse tensors, and not datasets */
};

/*
 * Any view: records become groups, arrays datasets, and the rest attributes. In a target of
 * SERCAT_MODEL_GROUP a tensor must be alone, without subgroups.
 */
bool reshape_into_groups(const struct container_target *target, const sercat_node *view,
                         const struct path *path, sercat_node *root);

/* As find_tensor(), for writing: what an array has beside its values is a loss. */
struct tensor *reshape_to_tensor(sercat_context *context, const sercat_node *node,
                                 const struct path *path);

/* ---- Placement ---- */

enum placement {
    PLACE_ATTRIBUTE,
    PLACE_DATASET,
    PLACE_TENSOR,
    PLACE_GROUP
};

/* For a cursor's item in a group at that depth. */
enum placement place_member(const struct container_target *target, int depth,
                            const struct cursor *cursor);
enum placement place_root(const struct container_target *target, const sercat_node *root);

/* Such a target has one group, so it joins the names of the others and holds one tensor at most. */
bool is_flat(const struct container_target *target);
/* NULL unless the target is to keep the node's storage. */
const struct origin *kept_origin(const struct container_target *target, const sercat_node *node);

bool may_name_attribute(name_id name);
/* Whether a member called "a/b" goes into a group called "a", so that its arrays are datasets. */
bool splits_at_slashes(const sercat_node *member);

#endif
