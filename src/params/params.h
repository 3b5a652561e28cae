/* Moving the values of one archive into the structure of another. */
#ifndef SERCAT_PARAMS_PARAMS_H
#define SERCAT_PARAMS_PARAMS_H

#include "pipeline/archive.h"

/*
 * Gives a loaded target the values of a loaded source, or of the part that its selector names, and
 * leaves the target ready to be saved. It then borrows from the source. Both must have been read
 * with keep_stored. A problem is left in the context of either.
 */
bool params_load(struct archive *target, struct archive *source);

#endif
