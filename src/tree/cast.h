/* An array with another type of number: a source that wraps a source. */
#ifndef SERCAT_TREE_CAST_H
#define SERCAT_TREE_CAST_H

#include "tree/path.h"

enum cast_rule {
    CAST_EXACT,  /* a value that the type does not hold is reported as convert.h does it */
    CAST_ROUNDED /* between floats: only a finite value that overflows is a SERCAT_LOSS */
};

/* Whether both are scalar types, or both complex. */
bool cast_is_possible(enum sercat_type from, enum sercat_type to);

/*
 * Reads nothing: values are converted, and reported, when they are wanted. Of each array only the
 * first loss is reported. path is the array's, as text. NULL on failure.
 */
const sercat_array *cast_array(sercat_context *context, const sercat_array *array,
                               enum sercat_type type, enum cast_rule rule, const char *path);
/* The array that this is a cast of, or NULL. */
const sercat_array *cast_source(const sercat_array *array);

#endif
