/*
 * Arrays of any size in bounded memory. See sercat-plugin(7).
 *
 * An array is an item type, a shape and a source. The source is memory, or a function that reads a
 * region on demand. Such a function may read other arrays, so sources can wrap sources. Whoever
 * needs all items takes them a block at a time, and need not know where they come from.
 */
#ifndef SERCAT_ARRAY_H
#define SERCAT_ARRAY_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SERCAT_MAX_RANK 64

/* The items whose index on each axis is at least start, and less than start + shape. */
typedef struct sercat_region {
    size_t rank;
    uint64_t start[SERCAT_MAX_RANK];
    uint64_t shape[SERCAT_MAX_RANK];
} sercat_region;

/* The product of a shape and a factor, such as the size of an item. UINT64_MAX if it is more. */
SERCAT_API uint64_t sercat_shape_product(size_t rank, const uint64_t *shape, uint64_t factor);

/*
 * Copies the items that two regions share. Each buffer holds the items of its region, adjacent and
 * in row-major order. Any thread may call it.
 */
SERCAT_API void sercat_copy_overlap(size_t item_nbytes, const sercat_region *from_region,
                                    const void *from, const sercat_region *to_region, void *to);
/* The same from a buffer whose items lie at any strides. */
SERCAT_API void sercat_copy_strided(size_t item_nbytes, const sercat_region *from_region,
                                    const void *from, const size_t *from_strides,
                                    const sercat_region *to_region, void *to);

/* ---- Reading an array ---- */

/*
 * A node as an array whose items may not have been read: use them only through the functions below.
 * A single value has rank 0. NULL, without a report, if the node is no array.
 */
SERCAT_API const sercat_array *sercat_as_array(sercat_context *context, const sercat_node *node);

/* Copies a region that lies inside an array to items, in row-major order. */
SERCAT_API bool sercat_read_region(sercat_context *context, const sercat_array *array,
                                   const sercat_region *region, void *items);

/* The items of a region, adjacent and in row-major order. They may be unaligned. */
typedef struct sercat_block {
    sercat_region region;
    const void *items;
    size_t nitems;
    size_t nbytes;
} sercat_block;

/*
 * Visits every item of an array once, in blocks of a few megabytes that last until the visitor
 * returns. If chunks is NULL, the items come in row-major order. Otherwise it is the shape of a
 * chunk, and each block is made of whole chunks, as far as the array has them. Stops and fails if a
 * read or a visit fails.
 */
SERCAT_API bool sercat_each_block(sercat_context *context, const sercat_array *array,
                                  const uint64_t *chunks,
                                  bool (*visit)(const sercat_block *block, void *state),
                                  void *state);

/* Writes the bytes of all items in row-major order. Fails if they cannot be read. */
SERCAT_API bool sercat_write_array(sercat_context *context, const sercat_array *array,
                                   sercat_output *output);

/* ---- Arrays that are read on demand ---- */

typedef struct sercat_region_source {
    /*
     * Sets every byte of the items of a region, in row-major order. The region is not empty, and is
     * made of whole chunks, as far as the array has them. The context is freed after the call.
     * Calls come one at a time, but from any thread.
     */
    bool (*read)(sercat_context *context, void *state, const sercat_region *region, void *items);
    void *state;
    const uint64_t *chunks; /* the shape of what is stored together; NULL if any region will do */
} sercat_region_source;

/* An array with that source. Copies the shape, the source and its chunks. */
SERCAT_API const sercat_array *sercat_defer_array(sercat_context *context,
                                                  const sercat_element *element, size_t rank,
                                                  const uint64_t *shape,
                                                  const sercat_region_source *source);

/* Adds the result of that function, even if it is NULL. Under validate, reads it all once. */
SERCAT_API void sercat_add_deferred(sercat_builder *builder, const sercat_array *array);

#ifdef __cplusplus
}
#endif

#endif
