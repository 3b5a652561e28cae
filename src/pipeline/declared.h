/* Reading with a declaration (--types). */
#ifndef SERCAT_PIPELINE_DECLARED_H
#define SERCAT_PIPELINE_DECLARED_H

#include "pipeline/archive.h"

/*
 * Sets encoding and stored from the open input, when no --from says what it is: text or a container
 * if it is one, and otherwise whichever of binary and portable fits.
 */
bool declared_read(struct archive *archive);

/*
 * Makes stored a typed tree that follows the declaration. What was read is a binary, which is
 * already so; or a text archive; or a plain view, edited or from a container, to be lowered.
 */
bool declared_apply(struct archive *archive);

#endif
