/* What the files of tree/ share. No other file includes this. */
#ifndef SERCAT_TREE_PRIVATE_H
#define SERCAT_TREE_PRIVATE_H

#include "tree/blocks.h"
#include "tree/pieces.h"

/* Allows the use of a node's fields. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* ---- Regions ---- */

/* The region that is a whole array. */
void region_of_array(const sercat_array *array, sercat_region *region);
/* These two are for an array that has its data. The second copies in row-major order. */
const char *region_address(const sercat_region *region, const sercat_array *array);
void region_gather(unsigned nthreads, const sercat_region *region, const sercat_array *array,
                   void *items);

/* Grows shape to a multiple of itself, last axes first, as far as max_nitems and whole allow. */
void region_fit_shape(const sercat_region *whole, uint64_t max_nitems, uint64_t *shape);
/* Go through the parts of that shape which make up whole, in row-major order. */
void region_first_part(const sercat_region *whole, const uint64_t *shape, sercat_region *part);
bool region_next_part(const sercat_region *whole, const uint64_t *shape, sercat_region *part);

/* ---- Deferred arrays and lists ---- */

/*
 * Any thread may come upon a deferred node, but only one at a time may use its context, between
 * these two calls. They may be nested.
 */
void deferred_enter(void);
void deferred_leave(void);
/* Ends the program with the context's error. */
_Noreturn void deferred_give_up(sercat_context *context);

/* Fills an empty piece. */
void list_load_piece(struct piece *piece, const sercat_node *list, uint64_t index);

bool array_is_deferred(const sercat_node *node);
/* Where an array's first item is in memory, or NULL if it has yet to be read. */
const void *array_data_at_hand(const sercat_array *array);
/* An address that only arrays with the same first item have. NULL if there is none to give. */
const void *array_identity(const sercat_array *array);
/* Runs the check of array_guard(), if one is due. */
bool array_pass_guard(sercat_context *context, const sercat_array *array);
/* Call it before reading all of an array. Fails at endless_nbytes, or if the guard's check does. */
bool array_start_pass(sercat_context *context, const sercat_array *array);
/* The context that a deferred array belongs to; NULL for any other. */
sercat_context *array_context(const sercat_array *array);
/* Room for items of an array, on the heap. That of a deferred one is held to --max-size. */
void *array_allocate(sercat_context *context, const sercat_array *array, uint64_t nitems);

static inline bool array_has_bytes(const sercat_array *array)
{
    return array_nitems(array) > 0 && array->element->nbytes > 0;
}

/* ---- The shapes of blocks ---- */

/* For an array that has bytes. chunks is as for sercat_each_block(). */
void array_find_block_shape(const sercat_array *array, const uint64_t *chunks, uint64_t *shape);
/* How many items the first block of this shape has. */
uint64_t array_count_items(const sercat_array *array, const uint64_t *shape);
/*
 * What is best read together: a source's chunk, or in memory a line of the closest items. The
 * narrower the element that they are wanted as, the longer is that line.
 */
void array_find_stored_shape(const sercat_array *array, const sercat_element *wanted,
                             uint64_t *shape);
/* How many items of a block of this shape follow each other in the whole array. */
uint64_t array_count_adjacent(const sercat_array *array, const uint64_t *shape);
/*
 * For a caller that takes the blocks in any order. If only a few rows fit in a block, each one has
 * to read all of an array that is stored by columns, while tiles read it once. False if they are no
 * better, and the blocks stay as they were.
 */
bool blocks_take_tiles(struct blocks *blocks);
/* How many items a block of an array usually has; at least 1. */
uint64_t array_block_nitems(const sercat_array *array);
/* How many rows a block in row-major order has; 0 if it is only a part of one. */
uint64_t array_block_nrows(const sercat_array *array);

/* ---- The packer, which collects a run of numbers or booleans into one buffer ---- */

/* What the untyped values so far need. */
struct value_range {
    uint64_t most_negative; /* as a magnitude */
    uint64_t most_positive;
    bool has_float;
    bool needs_double;
};

/* A zeroed struct packer is ready. */
struct packer {
    uint64_t nitems;
    const sercat_element *element;
    struct value_range range;
    char *data;
    size_t data_capacity;
    uint8_t *integer_bits; /* of the first nbit_bytes * 8 items; those after it are floats */
    size_t nbit_bytes;
    size_t bit_capacity;
};

/* Whether a value could be in a run at all. */
static inline bool packer_accepts(const sercat_node *node)
{
    if (node_kind(node) == SERCAT_INTEGER && node_has(node, NODE_NEGATIVE))
        return element_holds_integer(SERCAT_TYPE_INT64, node);
    return (node_is_number(node) || node_kind(node) == SERCAT_BOOLEAN) &&
           !node_has(node, NODE_WIDE);
}

/*
 * Adds an accepted value of the same stored type as the others, and a boolean if they are. False if
 * no element holds it together with them.
 */
bool packer_push(struct packer *packer, const sercat_node *value);

/* Moves the values to the context and empties the packer. */
struct packed *packer_take(struct packer *packer, sercat_context *context);

void packer_clear(struct packer *packer);
void packer_free(struct packer *packer);

#endif
