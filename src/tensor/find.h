/* Finding tensors and arrays in a view. */
#ifndef SERCAT_TENSOR_FIND_H
#define SERCAT_TENSOR_FIND_H

#include "tensor/tensor.h"

/* Whether a node is a tensor, or has one anywhere inside. */
bool find_has_tensor(const sercat_node *node);

struct found {
    const sercat_node *node;
    const struct path *path;
    bool is_alone; /* the view holds no other value */
};

/*
 * Finds the tensor or numeric array that a view is; or else the only tensor in it; or else its only
 * numeric array. Otherwise it reports that the user must choose.
 */
bool find_only(sercat_context *context, const sercat_node *view, const struct path *path,
               struct found *found);

/* The array of a node that is no tensor but numbers in a rectangle, or else NULL. */
const sercat_array *find_array(sercat_context *context, const sercat_node *node);

/* The tensor of a node that is one, or that is numbers in a rectangle. */
struct tensor *find_tensor(sercat_context *context, const sercat_node *node,
                           const struct path *path);

#endif
