/* One bounded, backtracking search along a model's events. */
#ifndef SERCAT_INFER_SEARCH_H
#define SERCAT_INFER_SEARCH_H

#include "infer/solve.h"

enum search_mode {
    SEARCH_QUICK,   /* likely options only, and zeros count by their total width alone */
    SEARCH_THOROUGH /* misses no solution, unless it gives up */
};

/*
 * Leaves a solution in the variables' options, or else, if thorough, moves parting on. Offsets
 * count from start.
 */
bool search_run(const struct model *model, enum search_mode mode, struct reader reader,
                const char *start, struct parting *parting);

#endif
