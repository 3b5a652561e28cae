/* Writing Matrix Market. */
#ifndef SERCAT_ENCODINGS_MTX_WRITER_H
#define SERCAT_ENCODINGS_MTX_WRITER_H

#include "sercat/plugin.h"

/* Takes a checked tensor. A dense one is written as an array, any other by coordinates. */
bool mtx_write(sercat_context *context, const sercat_node *node, sercat_output *output);

#endif
