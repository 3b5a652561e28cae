/* Custom types as C structs, for layout.c. */
#ifndef SERCAT_DECLARATION_HEADER_H
#define SERCAT_DECLARATION_HEADER_H

#include "declaration/declaration.h"
#include "io/output.h"

/* Writes those that have a C layout, in a form that C11 and C++11 both accept. */
void header_write(sercat_context *context, const struct declaration *declaration,
                  sercat_output *output);

#endif
