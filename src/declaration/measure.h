/* Working out the sizes of parsed types, for declaration.c. */
#ifndef SERCAT_DECLARATION_MEASURE_H
#define SERCAT_DECLARATION_MEASURE_H

#include "declaration/declaration.h"

/*
 * Measures every type and sets dependency_order. Reports types that contain themselves, and
 * abstract ones that are held by value. path is that of custom_types.
 */
bool measure_declaration(sercat_context *context, struct declaration *declaration,
                         const struct path *path);

/* The same for one more expression, which is at path. */
bool measure_expression(sercat_context *context, const struct declaration *declaration,
                        struct type *type, const struct path *path);

#endif
