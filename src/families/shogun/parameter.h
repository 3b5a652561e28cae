/*
 * The parts of a checked Shogun tree, in which every value is typed:
 *
 *     root { object { parameter { container, primitive, value [, imaginary part] }
 *                     parameter { container, primitive, { reference data, dimensions, run } } } }
 *
 * The run is there even when it is empty.
 */
#ifndef SERCAT_FAMILIES_SHOGUN_PARAMETER_H
#define SERCAT_FAMILIES_SHOGUN_PARAMETER_H

#include "families/shogun/shogun.h"
#include "tree/picker.h"

/* The first of the two enums that begin a parameter. It is one more than the rank. */
enum shogun_container {
    SHOGUN_SCALAR = 1,
    SHOGUN_VECTOR,
    SHOGUN_MATRIX
};

#define SHOGUN_MAX_RANK 2
#define SHOGUN_LAST_PRIMITIVE 14

/* The second enum. At first it had only int32 and float64, as 1 and 2. */
enum shogun_numbering {
    SHOGUN_DOCUMENTED,
    SHOGUN_EARLY
};

/* SERCAT_TYPE_NONE for a number that is no primitive type. */
enum sercat_type shogun_primitive_type(enum shogun_numbering numbering, int64_t primitive);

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

enum {
    PARAMETER_CONTAINER,
    PARAMETER_PRIMITIVE,
    PARAMETER_DATA
};

enum {
    DATA_REFERENCE,
    DATA_DIMENSIONS
};

struct parameter {
    enum sercat_type type;
    size_t rank;
    uint64_t shape[SHOGUN_MAX_RANK];
    sercat_node *parts; /* of a scalar: one or two nodes; otherwise the run */
    sercat_node *data;  /* the record of a vector or matrix, or NULL */
};

static inline sercat_node *parameter_object(const sercat_node *stored)
{
    return node_part(stored, 0);
}

struct parameter parameter_of(const sercat_node *record);

/* Reports the members of a view that no parameter of the sample has taken, as losses. */
bool parameter_report_spare(sercat_context *context, const struct picker *given,
                            const struct path *path);

/* Makes a vector the run, with the names and C++ type of the elements that model stands for. */
void parameter_set_run(sercat_context *context, sercat_node *model, const sercat_node *vector);

/* The members of a record of a few members, none of them a run; or NULL. */
sercat_node *parameter_members(const sercat_node *record, uint32_t least, uint32_t most);

/* Sorts a parameter's members, at every level, if their names show that they are out of order. */
bool parameter_restore_order(sercat_context *context, sercat_node *record, bool *has_changed);

/* Which numberings the values of an unchecked tree allow. The others count only if early does. */
struct numbering_fit {
    bool documented;
    bool early;
    bool values_differ;
};

struct numbering_fit shogun_weigh_numberings(const sercat_node *stored);

/* The steps of the two schemas. */
int shogun_early_bid(const sercat_node *stored);
sercat_node *shogun_early_check(sercat_context *context, sercat_node *stored);
int shogun_bid(const sercat_node *stored);
sercat_node *shogun_check(sercat_context *context, sercat_node *stored);
sercat_node *shogun_lower(sercat_context *context, const sercat_node *view,
                          const sercat_node *sample);

#endif
