/*
 * A tensor's arrays under their declared types. Each function makes a typed vector of adjacent
 * items, in which complex values are interleaved floats and records follow C's rules.
 */
#ifndef SERCAT_FAMILIES_BINSPARSE_ARRAYS_H
#define SERCAT_FAMILIES_BINSPARSE_ARRAYS_H

#include "tree/path.h"

/* From a container, whose stored type must be the declared one. */
bool arrays_from_dataset(sercat_context *context, const sercat_node *dataset,
                         const sercat_element *declared, const struct path *path,
                         sercat_node *vector);

/* From the text form, where the declared type says how to read each item. */
bool arrays_from_list(sercat_context *context, const sercat_node *list,
                      const sercat_element *declared, const struct path *path, sercat_node *vector);

#endif
