/* cereal's binary archives, read by the context's declaration or else as Shogun's. */
#ifndef SERCAT_FORMATS_BINARY_BINARY_H
#define SERCAT_FORMATS_BINARY_BINARY_H

#include "sercat/plugin.h"

/* Factories of a sercat_encoding. */
const void *binary_encoding(void);
const void *binary_portable_encoding(void);

#endif
