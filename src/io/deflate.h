/*
 * Deflate streams made of blocks that are compressed independently, each ending on a byte boundary,
 * so that any number of threads gives the same bytes.
 */
#ifndef SERCAT_IO_DEFLATE_H
#define SERCAT_IO_DEFLATE_H

#include "io/output.h"

#define DEFLATE_BLOCK_NBYTES ((size_t)256 << 10)

/* Adds to a stream that has no header of its own. level is 0 to 9, or -1. */
void deflate_write(sercat_output *output, struct text bytes, int level);
void deflate_finish(sercat_output *output);

#endif
