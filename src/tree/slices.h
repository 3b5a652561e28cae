/* Dividing a large list among threads, for the text writers. */
#ifndef SERCAT_TREE_SLICES_H
#define SERCAT_TREE_SLICES_H

#include "io/output.h"
#include "tree/cursor.h"

/* Whether a container or run is a list of some length, in which cursor_start_at() is quick. */
bool slices_can_divide(const sercat_node *container);

/*
 * Has writer write all children of a container or run. If it can be divided and there is enough
 * work, that happens in slices, as output_in_parallel() describes.
 */
void slices_write(sercat_output *output, const sercat_node *container, output_slice_writer *writer,
                  const void *state);

#endif
