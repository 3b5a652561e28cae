/* --dtype: the last of the edits, which gives every array of floats one type. */
#ifndef SERCAT_PIPELINE_DTYPE_H
#define SERCAT_PIPELINE_DTYPE_H

#include "pipeline/archive.h"

/* The type that --dtype may be given by that name, or SERCAT_TYPE_NONE. */
enum sercat_type dtype_named(const char *name);

/* A view whose arrays are cast when they are read. NULL on failure. */
const sercat_node *dtype_apply(const struct archive *archive, const sercat_node *view,
                               enum sercat_type type);

#endif
