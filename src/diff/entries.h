/* Comparing two tensors of one shape entry by entry, whatever their layouts. */
#ifndef SERCAT_DIFF_ENTRIES_H
#define SERCAT_DIFF_ENTRIES_H

#include "diff/comparison.h"
#include "tensor/tensor.h"

/* If any position differs, reports finding with a tally. */
void compare_entries(struct comparison *comparison, const struct place *place,
                     const struct tensor *old_tensor, const struct tensor *new_tensor,
                     struct finding finding);

#endif
