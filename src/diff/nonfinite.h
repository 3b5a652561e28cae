/* Finding where the numbers of a view first go wrong. */
#ifndef SERCAT_DIFF_NONFINITE_H
#define SERCAT_DIFF_NONFINITE_H

#include "pipeline/archive.h"

struct nonfinite {
    double value;
    const char *path;      /* owned by the archive's context */
    struct text node_name; /* of the SPN node that holds it; bytes is NULL if there is none */
};

/*
 * The first NaN or infinity in a part of an archive's view, which is at path. The -Infinity that an
 * SPN has for the logarithm of a zero weight does not count.
 */
bool nonfinite_find(const struct archive *archive, const sercat_node *part, const struct path *path,
                    struct nonfinite *found);

#endif
