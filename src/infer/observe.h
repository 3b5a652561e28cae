/* Walking a stored tree, to give every place in it a shape and to list what its twin must hold. */
#ifndef SERCAT_INFER_OBSERVE_H
#define SERCAT_INFER_OBSERVE_H

#include "infer/model.h"

/* Fails if a value does not fit what the shape held before. A run counts as each of its items. */
bool observe(struct model *model, struct shape *shape, const sercat_node *node,
             const struct path *path);

/* The same, for a node that is known to be one of these. */
bool observe_record(struct model *model, struct shape *shape, const sercat_node *node,
                    const struct path *path);
bool observe_pointer(struct model *model, struct shape *shape, const sercat_node *node,
                     const struct path *path);

bool observe_is_pointer(const sercat_node *node);

#endif
