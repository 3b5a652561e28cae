/*
 * Packed arrays: numbers in bulk, in one borrowed buffer that may be unaligned. To a cursor an
 * array is nested lists, a complex element is [re, im], and a record element is a record.
 *
 * A deferred array has no data until it is asked for them: see blocks.h.
 */
#ifndef SERCAT_TREE_ARRAY_H
#define SERCAT_TREE_ARRAY_H

#include "sercat/array.h"
#include "tree/element.h"

/* How to read again the text that a vector was packed from. */
struct spelling_reader {
    /* The number or boolean that follows another in a run. */
    struct text (*next)(struct text previous);
    const sercat_input *input;
};

/*
 * A vector packed from text has no stored type (node_type() is SERCAT_TYPE_NONE): its element is
 * merely the narrowest that holds the values.
 */
struct packed {
    sercat_array array;
    const uint8_t *integer_bits;            /* bit i: float i was written as an integer; or NULL */
    const struct spelling_reader *spelling; /* or NULL */
    struct text first_spelling;
    name_id item_type_name; /* the type_name of every item */
};

/*
 * NULL unless the node is packed. Rank 0 is one complex or record element. Only the element and
 * the shape may be used, so a deferred array is not read.
 */
static inline const sercat_array *array_header(const sercat_node *node)
{
    return node_has(node, NODE_PACKED) ? &node_packed(node)->array : NULL;
}

/* Reads all of a deferred array, once. Ends the program if that fails. */
void array_load(const sercat_array *array);

/* As array_header(), with the data. */
static inline const sercat_array *array_of(const sercat_node *node)
{
    if (node_has(node, NODE_PACKED) && array_header(node)->deferred)
        array_load(array_header(node));
    return array_header(node);
}

/* How many children a part stands for: 1, unless it is a run. */
static inline uint64_t node_width(const sercat_node *child)
{
    return node_has(child, NODE_RUN) ? node_packed(child)->array.shape[0] : 1;
}

/* NULL unless the node is packed, of rank 1, and of a scalar type. The stride may be any. */
const sercat_array *array_as_vector(const sercat_node *node);

/* The product of the shape. */
uint64_t array_nitems(const sercat_array *array);
/* The size of all items, without any gaps between them. */
static inline uint64_t array_nbytes(const sercat_array *array)
{
    return array_nitems(array) * array->element->nbytes;
}

bool array_has_shape(const sercat_array *array, size_t rank, const uint64_t *shape);

/* Whether the items are adjacent, in that order. */
bool array_is_contiguous(const sercat_array *array, enum sercat_order order);

/* Whether they are adjacent in column-major order, and not in row-major order too. */
bool array_is_column_major(const sercat_array *array);

/* A typed, packed list that borrows its description, of rank 1 or more. */
sercat_node array_node(const struct packed *packed);
/* The description of nitems adjacent elements, for a caller that has more to fill in. */
struct packed *array_new_vector(sercat_context *context, const sercat_element *element,
                                const void *data, uint64_t nitems);

/* A typed, packed list over nitems adjacent elements. */
sercat_node array_vector(sercat_context *context, const sercat_element *element, const void *data,
                         uint64_t nitems);

/*
 * The same for any rank; rank 0 gives the element's value. Copies shape. Fails if an array without
 * data would still print as more empty lists than --max-size allows.
 */
bool array_make(sercat_context *context, const sercat_element *element, const void *data,
                size_t rank, const uint64_t *shape, enum sercat_order order, sercat_node *node);

/* As array_make(), but only the description, also for rank 0. NULL on failure. */
sercat_array *array_new(sercat_context *context, const sercat_element *element, const void *data,
                        size_t rank, const uint64_t *shape, enum sercat_order order);

/* As array_make(), for items that lie at any strides, which it copies too. */
bool array_make_strided(sercat_context *context, const sercat_array *array, sercat_node *node);

/* The same items with the axes in reverse order, for an array whose strides are not row-major. */
const sercat_array *array_transpose(sercat_context *context, const sercat_array *array);

/* For a caller to whom the order of the items does not matter: transposed if that is quicker. */
const sercat_array *array_in_stored_order(sercat_context *context, const sercat_array *array);

/* Item index of a vector (array_as_vector), without its spelling. */
sercat_node array_vector_item(const sercat_node *vector, uint64_t index);

/* The value of one element. If that is packed, it is NODE_TRANSIENT and lives in scratch. */
sercat_node array_element_value(const sercat_element *element, const void *bytes,
                                struct packed *scratch);

/* A copy of the items in row-major order, held to --max-size. NULL on failure. */
void *array_copy_items(sercat_context *context, const sercat_array *array);
/*
 * The items, adjacent and in that order: the array's own data if they are, or else a copy. Only an
 * array that is in memory can be had in column-major order.
 */
const void *array_contiguous_data(sercat_context *context, const sercat_array *array,
                                  enum sercat_order order);

/* ---- Deciding whether a node is an array. Short lists are not packed when they are read. ---- */

/* Lists that are nested more deeply are no array. */
#define PACK_MAX_RANK 32

struct pack_plan {
    const sercat_element *element; /* that all share; or else bool, int64, uint64 or float64 */
    enum sercat_type type;         /* of that element */
    bool is_typed;
    size_t rank;
    uint64_t shape[SERCAT_MAX_RANK];
};

/*
 * The test for an array, which goes by values and stored types, and not by how they are held. An
 * array is a number or boolean (rank 0), a typed packed array of any element, or rectangular lists
 * of numbers or booleans that one type holds exactly. Tuples of equal items count as lists. An
 * untyped empty list is no array, and nor are lists that have different stored types.
 *
 * sercat_as_array() gives the items of any such node.
 */
bool pack_plan(const sercat_node *node, struct pack_plan *plan);

/*
 * The same walk for a comparison, to which any rectangle of numbers and booleans in the view is an
 * array. The parts of a complex number are an axis. The type is SERCAT_TYPE_NONE unless all share
 * one.
 */
bool pack_plan_as_shown(const sercat_node *node, struct pack_plan *plan);

/* The shape that the first list at each depth gives. False if it has more axes than max_rank. */
bool pack_measure(const sercat_node *node, size_t max_rank, uint64_t *shape, size_t *rank);

#endif
