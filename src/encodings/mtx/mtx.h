/* Matrix Market. */
#ifndef SERCAT_ENCODINGS_MTX_MTX_H
#define SERCAT_ENCODINGS_MTX_MTX_H

#include "sercat/plugin.h"

/* The factory of a sercat_encoding. */
const void *mtx_encoding(void);

#endif
