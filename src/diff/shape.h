/* The extents of an array of numbers, whether it is packed or nested lists. */
#ifndef SERCAT_DIFF_SHAPE_H
#define SERCAT_DIFF_SHAPE_H

#include "tensor/descriptor.h"

/* The two parts of a complex number are an axis too. */
#define SHAPE_MAX_RANK (TENSOR_MAX_RANK + 1)

struct shape {
    size_t rank;
    uint64_t extents[SHAPE_MAX_RANK];
};

/* rank is at most SHAPE_MAX_RANK. */
struct shape shape_make(size_t rank, const uint64_t *extents);

/* Whether a node is a list, rectangular, and holds nothing but numbers and booleans. */
bool shape_measure(const sercat_node *node, struct shape *shape);

/* The array of a node that is packed numbers or booleans, real or complex; otherwise NULL. */
const sercat_array *shape_packed_numbers(const sercat_node *node);

bool shape_equals(const struct shape *left, const struct shape *right);

/* The product of the extents from one axis on, or UINT64_MAX if that is less. */
uint64_t shape_nitems(const struct shape *shape, size_t first_axis);

#endif
