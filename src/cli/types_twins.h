/* The part of the types command that has a text archive and its binary. */
#ifndef SERCAT_CLI_TYPES_TWINS_H
#define SERCAT_CLI_TYPES_TWINS_H

#include "cli/session.h"
#include "infer/infer.h"

/* The framings that a --from allows, which may be NULL; 0 if it is about the text archive. */
unsigned types_twins_framings(const char *from);

/*
 * Infers a declaration from a loaded text archive and the second operand, and proves it by reading
 * both with it. That uses up the text archive's stored tree.
 */
bool types_twins_infer(struct session *session, struct archive *text, struct inference *inference);

#endif
