/*
 * Giving values a stored type.
 *
 * Text may spell a value in several ways, and all are accepted: a string for a long long, a long
 * double, a non-finite float or an integer past 2^53; XML's text for a char, a string or base64. A
 * float that would lose digits is a SERCAT_LOSS, but 0.1 is a good float32.
 */
#ifndef SERCAT_TREE_CONVERT_H
#define SERCAT_TREE_CONVERT_H

#include "tree/path.h"

/* ---- One value, without a report ---- */

enum verdict {
    VERDICT_EXACT,
    VERDICT_ROUNDED,
    VERDICT_OUT_OF_RANGE,
    VERDICT_WRONG_KIND
};

/* Stores a value as a scalar type, if it is exact or rounded. */
enum verdict coerce_store(const sercat_node *value, enum sercat_type type, void *bytes);

/* ---- Nodes. Each function keeps the value or reports why it cannot, by path. ---- */

/* These three change the node in place. type is a scalar type. */
bool convert_scalar(sercat_context *context, sercat_node *node, enum sercat_type type,
                    const struct path *path);
bool convert_string(sercat_context *context, sercat_node *node, const struct path *path);
/* Of any length: the caller checks it. */
bool convert_bytes(sercat_context *context, sercat_node *node, const struct path *path);

/*
 * Children first to first + nitems - 1 of a list or record, which must exist, as a typed vector of
 * a scalar type. Borrows them if they are already packed that way. Item i is reported as path[i].
 */
bool convert_items(sercat_context *context, const sercat_node *container, uint64_t first,
                   uint64_t nitems, enum sercat_type type, const struct path *path,
                   sercat_node *vector);

#endif
