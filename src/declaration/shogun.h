/* The two enums that begin each of Shogun's parameters. */
#ifndef SERCAT_DECLARATION_SHOGUN_H
#define SERCAT_DECLARATION_SHOGUN_H

#include "tree/element.h"

/* Its value is one more than the number of dimensions. */
enum shogun_container {
    SHOGUN_SCALAR = 1,
    SHOGUN_VECTOR,
    SHOGUN_MATRIX
};

#define SHOGUN_MAX_RANK 2
#define SHOGUN_LAST_PRIMITIVE 14

static inline bool shogun_is_container(int64_t container)
{
    return container >= SHOGUN_SCALAR && container <= SHOGUN_MATRIX;
}

/* SERCAT_TYPE_NONE for a number that is no primitive type. */
enum sercat_type shogun_primitive_type(int64_t primitive);

/* A complex number is stored as two members of type float64; anything else as one. */
static inline uint64_t shogun_nparts(enum sercat_type type)
{
    return element_is_complex(type) ? 2 : 1;
}

static inline enum sercat_type shogun_part_type(enum sercat_type type)
{
    return element_is_complex(type) ? element_complex_part(type) : type;
}

/* "length", or "num_rows" and "num_cols". */
const char *shogun_dimension_name(size_t rank, size_t axis);

#endif
