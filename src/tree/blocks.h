/*
 * The host's side of sercat/array.h: going through an array in blocks of bounded size.
 *
 *     struct blocks blocks;
 *     for (blocks_start(&blocks, context, array, NULL); blocks_next(&blocks);)
 *         use(&blocks.block);
 *     return blocks_end(&blocks);
 *
 * Items that are adjacent in memory are borrowed, and the others are copied or read. The pages of a
 * mapped file are released behind the iterator.
 */
#ifndef SERCAT_TREE_BLOCKS_H
#define SERCAT_TREE_BLOCKS_H

#include "io/input.h"
#include "tree/path.h"

struct blocks {
    sercat_block block;

    /* Private. */
    sercat_context *context;
    const sercat_array *array;
    uint64_t shape[SERCAT_MAX_RANK]; /* of a block that is not cut short by the array's end */
    void *buffer;
    bool is_left_in_place; /* block.items is NULL, and blocks_fetch() reads the array itself */
    bool has_started;
    bool has_failed;
};

/*
 * chunks is as for sercat_each_block(). A failed read is reported to context. If that is NULL, the
 * caller cannot fail, and a failed read is treated as pieces.h describes.
 */
void blocks_start(struct blocks *blocks, sercat_context *context, const sercat_array *array,
                  const uint64_t *chunks);
/* For a caller that takes the items in any order: follows the chunks of the array's source. */
void blocks_start_unordered(struct blocks *blocks, sercat_context *context,
                            const sercat_array *array);
/*
 * Makes two iterators give the same regions, in whatever order is quickest. Their arrays have one
 * shape, and neither has moved. The items can then be had only through blocks_fetch().
 */
void blocks_pair(struct blocks *left, struct blocks *right);
/*
 * For a caller that divides a block among threads, and calls input_pass() as it goes: the blocks of
 * an array whose items are adjacent in memory become much larger.
 */
void blocks_enlarge(struct blocks *blocks);

/* False after the last block, and on failure. */
bool blocks_next(struct blocks *blocks);
/*
 * As input_fetch(), for bytes of the current block that fit in the buffer. Any thread may call it.
 * Call input_pass() for the result afterwards.
 */
const char *blocks_fetch(const struct blocks *blocks, size_t offset, size_t nbytes,
                         struct fetch_buffer *buffer);
/* Frees the iterator, at any point. False if a read has failed. */
bool blocks_end(struct blocks *blocks);

/* Whether two nodes are packed arrays of one shape and element that hold equal bytes. */
bool blocks_are_identical(const sercat_node *left, const sercat_node *right);

/* The index in an array of the item that has this index in a region. Both are row-major. */
uint64_t region_index(const sercat_region *region, const sercat_array *array, uint64_t index);
uint64_t region_nitems(const sercat_region *region);

/* The path to an item of a region, which is counted in row-major order. */
const struct path *region_path(sercat_context *context, const struct path *parent,
                               const sercat_region *region, uint64_t index);

/*
 * The items of a region that is not empty, in row-major order. They are borrowed if they are
 * adjacent in memory. Otherwise they go to *buffer, which is allocated if it is NULL, and which the
 * caller frees. NULL on failure.
 */
const void *array_borrow_region(sercat_context *context, const sercat_array *array,
                                const sercat_region *region, void **buffer);

/* Whether an array's items lie in memory at its strides, and need no source to read them. */
bool array_is_in_memory(const sercat_array *array);
/* Whether they also are adjacent and in row-major order. */
bool array_is_adjacent(const sercat_array *array);
/* The shape of what an array's source stores together, or NULL. */
const uint64_t *array_chunks(const sercat_array *array);

/* As the read of a sercat_region_source, but for any region. */
typedef bool region_reader(sercat_context *context, void *state, const sercat_region *region,
                           void *items);
/* A deferred array of the same shape, for a reader that gets its items from that array. */
const sercat_array *array_wrap(sercat_context *context, const sercat_array *array,
                               const sercat_element *element, region_reader *read, void *state);

/* Makes the items of a region, in row-major order, from those that another array has there. */
typedef bool item_mapper(sercat_context *context, void *state, const sercat_region *region,
                         const char *from, char *to);
/* A deferred array of the same shape, whose items map makes. NULL on failure. */
const sercat_array *array_map(sercat_context *context, const sercat_array *array,
                              const sercat_element *element, item_mapper *map, void *state);
/* The reverse. NULL if the array is not all of a result of that map. */
const sercat_array *array_mapped_from(const sercat_array *array, item_mapper *map);

/*
 * The same array in memory, whose items may be used only after check has passed. That is called
 * once, when they are first needed, as a source would be. It may give the array its data then,
 * so the array must last.
 */
const sercat_array *array_guard(sercat_context *context, const sercat_array *array,
                                bool (*check)(sercat_context *context, void *state), void *state);

/* The node for any array. One of rank 0 is read at once, which may fail. */
bool array_to_node(sercat_context *context, const sercat_array *array, sercat_node *node);

#endif
