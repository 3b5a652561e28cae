/* NumPy's .npy files. */
#ifndef SERCAT_ENCODINGS_NPY_NPY_H
#define SERCAT_ENCODINGS_NPY_NPY_H

#include "sercat/plugin.h"

/* The factory of a sercat_encoding. */
const void *npy_encoding(void);

#endif
