/* Reading Matrix Market. */
#ifndef SERCAT_ENCODINGS_MTX_READER_H
#define SERCAT_ENCODINGS_MTX_READER_H

#include "sercat/plugin.h"

/* A checked tensor: DMATC for a general array, and otherwise COOR. */
sercat_node *mtx_read(sercat_context *context, const sercat_input *input);

#endif
