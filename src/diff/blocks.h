/* Comparing packed arrays at the speed of memory. */
#ifndef SERCAT_DIFF_BLOCKS_H
#define SERCAT_DIFF_BLOCKS_H

#include "diff/comparison.h"

/* Whether two nodes are packed arrays of any element that are laid out alike and hold equal bytes.
 */
bool blocks_are_identical(const struct comparison *comparison, const sercat_node *old_value,
                          const sercat_node *new_value);

/* Whether blocks_compare() takes two lists whose items have one shape. */
bool blocks_can_compare(const sercat_node *old_value, const sercat_node *new_value);

/* Tallies the differences in the items that both have. The first number has that index. */
void blocks_compare(const struct comparison *comparison, const sercat_node *old_value,
                    const sercat_node *new_value, uint64_t first_index, struct tally *tally);

#endif
