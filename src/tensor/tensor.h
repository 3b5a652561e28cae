/*
 * A Binsparse tensor whose arrays have been checked. In a view it is a record flagged NODE_TENSOR:
 *
 *     {"binsparse": descriptor, user attributes..., "arrays": {name: [...]}, children...}
 *
 * Every member of "arrays" is a typed, packed vector of adjacent items.
 */
#ifndef SERCAT_TENSOR_TENSOR_H
#define SERCAT_TENSOR_TENSOR_H

#include "sercat/plugin.h"
#include "tensor/descriptor.h"

#include <string.h>

/* ---- Pointers and indices, in whichever integer type a file has them ---- */

/* Adjacent integers of one type, possibly unaligned. */
struct index_array {
    enum sercat_type type; /* SERCAT_TYPE_NONE if the format has no such array */
    const void *data;
    uint64_t nitems;
};

static inline uint64_t index_sign_extend(uint64_t value, unsigned nbits)
{
    uint64_t sign = UINT64_C(1) << (nbits - 1);

    return (value ^ sign) - sign;
}

/* A negative item comes in two's complement. */
static inline uint64_t index_at(const struct index_array *array, uint64_t position)
{
    const uint8_t *bytes = array->data;
    uint64_t item64;
    uint32_t item32;
    uint16_t item16;

    if (array->type == SERCAT_TYPE_INT64 || array->type == SERCAT_TYPE_UINT64) {
        memcpy(&item64, bytes + position * sizeof item64, sizeof item64);
        return item64;
    }
    if (array->type == SERCAT_TYPE_INT32 || array->type == SERCAT_TYPE_UINT32) {
        memcpy(&item32, bytes + position * sizeof item32, sizeof item32);
        return array->type == SERCAT_TYPE_INT32 ? index_sign_extend(item32, 32) : item32;
    }
    if (array->type == SERCAT_TYPE_INT16 || array->type == SERCAT_TYPE_UINT16) {
        memcpy(&item16, bytes + position * sizeof item16, sizeof item16);
        return array->type == SERCAT_TYPE_INT16 ? index_sign_extend(item16, 16) : item16;
    }
    return array->type == SERCAT_TYPE_INT8 ? index_sign_extend(bytes[position], 8)
                                           : bytes[position];
}

/* ---- Tensors ---- */

struct tensor {
    struct descriptor descriptor;
    struct index_array pointers[TENSOR_MAX_RANK]; /* pointers_to_K */
    struct index_array indices[TENSOR_MAX_RANK];  /* indices_K */

    const sercat_element *element; /* of one value: a complex number is one element */
    const void *values;            /* nstored adjacent elements, or one if iso */
    const void *fill;              /* one element, or NULL */

    bool is_full_triangle; /* it was read from a dense array that lists one triangle */

    /* Two records, perhaps empty. Their members have names, and are nodes of their own. */
    sercat_node attributes;
    sercat_node children;
};

/* The tensor of a node flagged NODE_TENSOR. Its cost does not depend on the entries. */
struct tensor *tensor_from_node(sercat_context *context, const sercat_node *node);

/* The reverse: a nameless node, in the current form of the descriptor. */
sercat_node tensor_to_node(sercat_context *context, const struct tensor *tensor);

/* Reports the attributes and children as lost. A comment is only warned of. */
bool tensor_drop_members(sercat_context *context, const struct tensor *tensor,
                         const struct path *path);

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
 * The same entries in another format of the same rank. Zeros, or the fill, are dropped on the way
 * from dense to sparse. A symmetry stays if keeps_symmetry is set and the last level is sparse;
 * otherwise the mirror images are stored too.
 */
struct tensor *tensor_in_format(sercat_context *context, const struct tensor *tensor,
                                const struct tensor_format *format, bool keeps_symmetry,
                                const struct path *path);

/*
 * A dense tensor that borrows the array, or a copy if it has gaps. char and long long become int8
 * and int64. Reports an element that Binsparse cannot hold, such as a long double.
 */
struct tensor *tensor_from_array(sercat_context *context, const sercat_array *array,
                                 const struct path *path);

/* The same with any element as it is, for walking its entries. It cannot become a node. */
struct tensor *tensor_over_array(sercat_context *context, const sercat_array *array,
                                 const struct path *path);

/* Whether every position is stored: all levels are dense, and there is no symmetry. */
bool tensor_is_dense(const struct tensor *tensor);

/* A dense tensor as a strided array that borrows its values. The strides of an iso one are 0. */
const sercat_array *tensor_as_array(sercat_context *context, const struct tensor *tensor);

/* Any tensor as an array, with mirror images and fill. Fails if that would pass --max-size. */
const sercat_array *tensor_expand(sercat_context *context, const struct tensor *tensor,
                                  const struct path *path);

/* One element: what the positions hold that are not stored. That is the fill, or else zero. */
const void *tensor_background(sercat_context *context, const struct tensor *tensor);
/* The fill as the element of entries_element(), or NULL if there is none. */
const void *tensor_fill_as(sercat_context *context, const struct tensor *tensor,
                           const sercat_element *element);

/* ---- Finding tensors and arrays in a view ---- */

/* The layout of a group that holds a sparse matrix under another convention; otherwise NULL. */
const char *find_foreign_layout(const sercat_node *node);

/* Whether a node is a tensor, or such a group. */
static inline bool find_is_tensor(const sercat_node *node)
{
    return node_has(node, NODE_TENSOR) || find_foreign_layout(node);
}

/* Whether a node is a Binsparse tensor, or has one anywhere inside. */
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

/* The tensor of a node that find_is_tensor(), or that is numbers in a rectangle. */
struct tensor *find_tensor(sercat_context *context, const sercat_node *node,
                           const struct path *path);

#endif
