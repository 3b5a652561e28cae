/* Files that are mapped for reading. */
#ifndef SERCAT_IO_MAPPING_H
#define SERCAT_IO_MAPPING_H

#include "base/context.h"

/*
 * Maps the first nbytes of a file until the context is freed; NULL, and no report, if that fails.
 * name, which is for the message if the file shrinks, must live as long. The caller closes the
 * descriptor.
 */
const char *mapping_open(sercat_context *context, int descriptor, size_t nbytes, const char *name);

/* Whether so many are open that a small file had better be read. */
bool mapping_is_scarce(void);

#endif
