/* Stored types, and single values of them in memory. */
#ifndef SERCAT_TREE_ELEMENT_H
#define SERCAT_TREE_ELEMENT_H

#include "tree/node.h"

/* As declarations spell it: "int32", "complex[float64]"; "bytes", "record"; "" for none. */
const char *element_type_name(enum sercat_type type);

/* From SERCAT_TYPE_BOOL to SERCAT_TYPE_LONGDOUBLE. */
static inline bool element_is_scalar(enum sercat_type type)
{
    return type >= SERCAT_TYPE_BOOL && type <= SERCAT_TYPE_LONGDOUBLE;
}

/* char counts; bool does not. */
static inline bool element_is_integer(enum sercat_type type)
{
    return type >= SERCAT_TYPE_CHAR && type <= SERCAT_TYPE_ULONGLONG;
}

static inline bool element_is_float(enum sercat_type type)
{
    return type >= SERCAT_TYPE_FLOAT32 && type <= SERCAT_TYPE_LONGDOUBLE;
}

static inline bool element_is_complex(enum sercat_type type)
{
    return type == SERCAT_TYPE_COMPLEX64 || type == SERCAT_TYPE_COMPLEX128;
}

static inline enum sercat_type element_complex_part(enum sercat_type type)
{
    return type == SERCAT_TYPE_COMPLEX64 ? SERCAT_TYPE_FLOAT32 : SERCAT_TYPE_FLOAT64;
}

bool element_is_signed(enum sercat_type type);

/* Whether an integer node is in the range of an integer type. */
bool element_holds_integer(enum sercat_type type, const sercat_node *integer);

/* Same types, names, offsets and size. */
bool element_equals(const sercat_element *left, const sercat_element *right);

/* The typed node for a value of a scalar type. A long double borrows the bytes. */
sercat_node element_load(enum sercat_type type, const void *bytes);

/* Stores a boolean or a number in a scalar type that can hold it: see convert.h. */
void element_store(enum sercat_type type, const sercat_node *scalar, void *bytes);

/* Reverses the byte order of every number in nitems adjacent elements. */
void element_swap_bytes(const sercat_element *element, void *items, uint64_t nitems);

#endif
