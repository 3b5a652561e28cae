/*
 * A Binsparse tensor whose arrays have been checked. In a view it is a record flagged NODE_TENSOR:
 *
 *     {"binsparse": descriptor, user attributes..., "arrays": {name: [...]}, children...}
 *
 * Every member of "arrays" is a typed, packed vector of adjacent items.
 */
#ifndef SERCAT_TENSOR_TENSOR_H
#define SERCAT_TENSOR_TENSOR_H

#include "tensor/descriptor.h"
#include "tensor/index_array.h"

struct tensor {
    struct descriptor descriptor;
    struct index_array pointers[TENSOR_MAX_RANK]; /* pointers_to_K */
    struct index_array indices[TENSOR_MAX_RANK];  /* indices_K */

    const sercat_element *element; /* of one value: a complex number is one element */
    const void *values;            /* nstored adjacent elements, or one if iso */
    const void *fill;              /* one element, or NULL */

    /* Two records, perhaps empty. Their members have names, and are nodes of their own. */
    sercat_node attributes;
    sercat_node children;
};

/* The tensor of a node flagged NODE_TENSOR. Its cost does not depend on the entries. */
struct tensor *tensor_from_node(sercat_context *context, const sercat_node *node);

/* The reverse: a nameless node, in the current form of the descriptor. */
sercat_node tensor_to_node(sercat_context *context, const struct tensor *tensor);

/* Borrows one of a tensor's arrays from a typed vector, in which complex values are interleaved. */
void tensor_set_array(struct tensor *tensor, const struct array_slot *slot,
                      const sercat_array *vector);

/*
 * Checks pointers, indices, count and triangle, and fills in a count that the descriptor lacks.
 * nvalues is the number of elements in values. Nothing else may look at an unchecked tensor.
 */
bool tensor_check(sercat_context *context, struct tensor *tensor, uint64_t nvalues,
                  const struct path *path);

/*
 * The same entries in a predefined format of the same rank. Zeros, or the fill, are dropped on the
 * way from dense to sparse.
 */
struct tensor *tensor_in_format(sercat_context *context, const struct tensor *tensor,
                                const struct tensor_format *format, const struct path *path);

/*
 * A dense tensor that borrows the array, or a copy if it has gaps. char and long long become int8
 * and int64. Reports an element that Binsparse cannot hold, such as a long double.
 */
struct tensor *tensor_from_array(sercat_context *context, const sercat_array *array,
                                 const struct path *path);

/* The same with any element as it is, for walking its entries. It cannot become a node. */
struct tensor *tensor_over_array(sercat_context *context, const sercat_array *array,
                                 const struct path *path);

/* The order in which an array's items are adjacent, or else row-major. */
enum sercat_order tensor_order_of(const sercat_array *array);

/* Whether every position is stored: all levels are dense, and there is no symmetry. */
bool tensor_is_dense(const struct tensor *tensor);

/* A dense tensor as a strided array that borrows its values. The strides of an iso one are 0. */
const sercat_array *tensor_as_array(sercat_context *context, const struct tensor *tensor);

/* Any tensor as an array, with mirror images and fill. Fails if that would pass --max-size. */
const sercat_array *tensor_expand(sercat_context *context, const struct tensor *tensor,
                                  const struct path *path);

/* One element: what the positions hold that are not stored. That is the fill, or else zero. */
const void *tensor_background(sercat_context *context, const struct tensor *tensor);

#endif
