/* cereal's binary archives, read by the context's declaration or else as Shogun's. */
#ifndef SERCAT_FAMILIES_CEREAL_BINARY_H
#define SERCAT_FAMILIES_CEREAL_BINARY_H

#include "base/context.h"

/* Factories of a sercat_encoding. */
const void *binary_encoding(void);
const void *binary_portable_encoding(void);

/* Whether a reader's error says that the input would fit, had it not been written in text mode. */
bool binary_blames_text_mode(const struct problem *error);

#endif
