/* What the files of sercat types share. */
#ifndef SERCAT_CLI_TYPES_H
#define SERCAT_CLI_TYPES_H

#include "cli/session.h"

/* Prints a declaration, or its layout if an option asks for that. Fails if declaration is NULL. */
bool types_show(struct session *session, sercat_context *context, const sercat_node *document,
                const struct declaration *declaration);

/* Declares the roots of the first operand, and checks the other operands against the result. */
enum status types_from_source(struct session *session);

#endif
