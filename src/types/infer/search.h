/* One bounded, backtracking search along a model's events. */
#ifndef SERCAT_TYPES_INFER_SEARCH_H
#define SERCAT_TYPES_INFER_SEARCH_H

#include "types/infer/solve.h"

#define NO_OPTION 0

/* The same member of records that look alike: what suited one is tried first for the others. */
struct family {
    unsigned option;
    bool is_certain;
};

/* A shape whose storage is to be chosen, once for all its values. */
struct variable {
    struct family *family;
    unsigned option; /* a bitset's bytes, or else see search_storages() */
    size_t level;    /* how many choices there were once it was made; 0 before */
    unsigned solution;
};

/* The storages that an option of a scalar or a list stands for. They have the same bytes. */
uint32_t search_storages(const struct shape *shape, unsigned option);

/*
 * Leaves a solution in the variables' options, or else moves parting on if it got further. Offsets
 * count from start.
 */
bool search_run(const struct model *model, struct reader reader, const char *start,
                struct parting *parting);

#endif
