/* Finding the storages under which a binary holds just the values that its text twin shows. */
#ifndef SERCAT_INFER_SOLVE_H
#define SERCAT_INFER_SOLVE_H

#include "infer/infer.h"
#include "infer/model.h"

/* The furthest that any reading of the binary got. */
struct parting {
    size_t event; /* the one that was not found; model->nevents if bytes are left over */
    sercat_node value;
    size_t offset;
    bool is_count; /* the value is the length of a list */
    bool gave_up;  /* the search was cut short, so a solution may exist */
};

/* Narrows the shapes to a solution and returns its framing, or returns 0 and fills in parting. */
unsigned solve(struct model *model, const struct twin *twin, struct parting *parting);

#endif
