/* Stored types, and single values of them in memory. */
#ifndef SERCAT_TREE_ELEMENT_H
#define SERCAT_TREE_ELEMENT_H

#include "tree/node.h"

#define ELEMENT_NTYPES (SERCAT_TYPE_Q8_K + 1)
/* No node has a type from this one on. */
#define ELEMENT_FIRST_BLOCK SERCAT_TYPE_Q4_0

extern const sercat_traits element_traits[ELEMENT_NTYPES];

static inline const char *element_type_name(enum sercat_type type)
{
    return element_traits[type].name;
}

static inline bool element_is(enum sercat_type type, unsigned classes)
{
    return (element_traits[type].type_class & classes) != 0;
}

static inline bool element_is_scalar(enum sercat_type type)
{
    return element_is(type, SERCAT_CLASS_BOOLEAN | SERCAT_CLASS_INTEGER | SERCAT_CLASS_FLOAT);
}

static inline bool element_is_integer(enum sercat_type type)
{
    return element_is(type, SERCAT_CLASS_INTEGER);
}

static inline bool element_is_signed(enum sercat_type type)
{
    return element_is(type, SERCAT_CLASS_SIGNED | SERCAT_CLASS_FLOAT | SERCAT_CLASS_COMPLEX);
}

static inline bool element_is_float(enum sercat_type type)
{
    return element_is(type, SERCAT_CLASS_FLOAT);
}

/* float16, bfloat16 or float8, which many formats lack. float32 holds all their values. */
static inline bool element_is_small_float(enum sercat_type type)
{
    return element_is_float(type) && element_traits[type].element.nbytes < sizeof(float);
}

static inline bool element_is_complex(enum sercat_type type)
{
    return element_is(type, SERCAT_CLASS_COMPLEX);
}

static inline enum sercat_type element_complex_part(enum sercat_type type)
{
    return element_traits[type].part;
}

/* The usual type with the same values: int8 for a char, int64 for a long long. */
static inline enum sercat_type element_usual_type(enum sercat_type type)
{
    return element_traits[type].same_as ? element_traits[type].same_as : type;
}

/* How an element's values are held in the file: in blocks, or else as its own type. */
static inline enum sercat_type element_stored_type(const sercat_element *element)
{
    return element->block != SERCAT_TYPE_NONE ? element->block : element->type;
}

/* What NumPy, ml_dtypes and PyTorch call a type, or NULL. */
const char *element_python_name(enum sercat_type type);

/* Whether it is a boolean or a number, real or complex. */
static inline bool element_is_number(const sercat_element *element)
{
    return element_is_scalar(element->type) || element_is_complex(element->type);
}

/* The plain element of each number in such an element: a part, if it is complex. */
static inline const sercat_element *element_of_number(const sercat_element *element)
{
    enum sercat_type type = element->type;

    return &element_traits[element_is_complex(type) ? element_complex_part(type) : type].element;
}

/* For reports: "float32", "{x: int8, at: [float64, float64]}". */
void element_describe(const sercat_element *element, struct buffer *description);

/* Whether an integer node is in the range of an integer type. */
bool element_holds_integer(enum sercat_type type, const sercat_node *integer);

/* Same types, names, offsets and size. */
bool element_equals(const sercat_element *left, const sercat_element *right);
/* Whether it is a tuple of equal items without gaps. */
bool element_is_array(const sercat_element *tuple);

/* The typed node for a value of a scalar type. A long double borrows the bytes. */
sercat_node element_load(enum sercat_type type, const void *bytes);
/* The same in its place, since copying a node that was just made stalls the processor. */
void element_load_into(enum sercat_type type, const void *bytes, sercat_node *node);

/* Stores a boolean or a number in a scalar type that can hold it: see convert.h. */
void element_store(enum sercat_type type, const sercat_node *scalar, void *bytes);

/* Reverses the byte order of every number in nitems adjacent elements. */
void element_swap_bytes(const sercat_element *element, void *items, uint64_t nitems);

#endif
