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

#include "declaration/shogun.h"
#include "tree/path.h"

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
    return &node_parts(stored)[0];
}

struct parameter parameter_of(const sercat_node *record);

/* "a vector of int32", for messages. */
const char *parameter_phrase(sercat_context *context, const struct parameter *parameter);

/* Makes a vector the run, with the names and C++ type of the elements that model stands for. */
void parameter_set_run(sercat_context *context, sercat_node *model, const sercat_node *vector);

/* The steps of shogun_schema(). */
int shogun_bid(const sercat_node *stored);
sercat_node *shogun_check(sercat_context *context, sercat_node *stored);
sercat_node *shogun_lower(sercat_context *context, const sercat_node *view,
                          const sercat_node *sample);

#endif
