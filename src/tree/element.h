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

/* A value of a C type from bytes that may be unaligned. */
#define LOAD_UNALIGNED(c_type, bytes) (*(c_type *)memcpy(&(c_type){0}, bytes, sizeof(c_type)))

static inline sercat_node element_load_untyped(enum sercat_type type, const void *bytes)
{
    switch (type) {
    case SERCAT_TYPE_BOOL:
        return node_boolean(LOAD_UNALIGNED(uint8_t, bytes) != 0);
    case SERCAT_TYPE_CHAR:
    case SERCAT_TYPE_INT8:
        return node_integer(LOAD_UNALIGNED(int8_t, bytes));
    case SERCAT_TYPE_UINT8:
        return node_unsigned(LOAD_UNALIGNED(uint8_t, bytes));
    case SERCAT_TYPE_INT16:
        return node_integer(LOAD_UNALIGNED(int16_t, bytes));
    case SERCAT_TYPE_UINT16:
        return node_unsigned(LOAD_UNALIGNED(uint16_t, bytes));
    case SERCAT_TYPE_INT32:
        return node_integer(LOAD_UNALIGNED(int32_t, bytes));
    case SERCAT_TYPE_UINT32:
        return node_unsigned(LOAD_UNALIGNED(uint32_t, bytes));
    case SERCAT_TYPE_INT64:
    case SERCAT_TYPE_LONGLONG:
        return node_integer(LOAD_UNALIGNED(int64_t, bytes));
    case SERCAT_TYPE_UINT64:
    case SERCAT_TYPE_ULONGLONG:
        return node_unsigned(LOAD_UNALIGNED(uint64_t, bytes));
    case SERCAT_TYPE_FLOAT32:
        return node_float(number_widen(LOAD_UNALIGNED(float, bytes)));
    case SERCAT_TYPE_FLOAT64:
        return node_float(LOAD_UNALIGNED(double, bytes));
    default:
        return (sercat_node){.kind = SERCAT_FLOAT, .value.bytes = bytes};
    }
}

/* The typed node for a value of a scalar type. A long double borrows the bytes. */
static inline sercat_node element_load(enum sercat_type type, const void *bytes)
{
    sercat_node node = element_load_untyped(type, bytes);

    node.type = (uint8_t)type;
    return node;
}

/* Stores a boolean or a number in a scalar type that can hold it: see convert.h. */
void element_store(enum sercat_type type, const sercat_node *scalar, void *bytes);

/* Reverses the byte order of every number in nitems adjacent elements. */
void element_swap_bytes(const sercat_element *element, void *items, uint64_t nitems);

#endif
