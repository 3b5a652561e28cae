/* Copying items between two places in memory, each with strides of its own. */
#ifndef SERCAT_TREE_COPY_H
#define SERCAT_TREE_COPY_H

#include "sercat/array.h"

struct copy_axis {
    uint64_t extent;
    size_t from_stride;
    size_t to_stride;
};

struct copy {
    size_t item_nbytes;
    size_t rank;
    struct copy_axis axes[SERCAT_MAX_RANK];
};

/* The copy of a whole region to adjacent items in row-major order. */
void copy_init(struct copy *copy, size_t item_nbytes, const sercat_region *region,
               const size_t *from_strides);
/* Drops the axes that have one item, and joins those that are adjacent on both sides. */
void copy_simplify(struct copy *copy);
/* Lists the axes from the smallest stride in the source to the largest. */
void copy_sort_axes(const struct copy *copy, size_t *order);
/* The axes must be in the order of the destination. It rearranges them. */
void copy_run(struct copy *copy, const char *from, char *to);

#endif
