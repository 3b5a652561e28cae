/* Formats that sercat does not read, but can call by their names. */
#ifndef SERCAT_ENCODINGS_FOREIGN_H
#define SERCAT_ENCODINGS_FOREIGN_H

#include "base/text.h"

/* A message about content that nothing could read, or NULL if it is of no known kind. */
const char *foreign_describe(struct text content);

#endif
