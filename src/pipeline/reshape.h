/* Fitting a view to the encodings that hold tensors. */
#ifndef SERCAT_PIPELINE_RESHAPE_H
#define SERCAT_PIPELINE_RESHAPE_H

#include "pipeline/archive.h"

/* The view with every tensor in another Binsparse format (--layout). */
const sercat_node *reshape_layout(sercat_context *context, const sercat_node *view,
                                  const struct path *path, const char *layout);

/*
 * The tree that an encoding of SERCAT_MODEL_GROUPS, _GROUP, _TENSOR or _ARRAY writes. If
 * wants_tensors, a container gets dense Binsparse tensors in place of datasets where it can.
 */
const sercat_node *reshape_for_model(sercat_context *context, const sercat_node *view,
                                     const struct path *path, const sercat_encoding *target,
                                     bool wants_tensors);

/* The view with every dense tensor as the nested lists that it equals, for lowering. */
const sercat_node *reshape_dense_as_lists(sercat_context *context, const sercat_node *view);

#endif
