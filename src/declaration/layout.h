/* Declared types under C's rules: each member at a multiple of its alignment. */
#ifndef SERCAT_DECLARATION_LAYOUT_H
#define SERCAT_DECLARATION_LAYOUT_H

#include "declaration/declaration.h"

/* A few nested types can describe a record of any size, even for a tensor without values. */
#define LAYOUT_MAX_NFIELDS 65536

/*
 * Both write the custom types of fixed size, with a final newline, and warn of those left out. They
 * fail if there is none.
 */

/* As JSON: {name: {"size": ..., "alignment": ..., "offsets": [...]}}. stored is NULL, or has for
 * each custom type NULL or the element that a file holds it as, which adds "stored_size" and
 * "stored_offsets". */
bool layout_write_offsets(sercat_context *context, const struct declaration *declaration,
                          const sercat_element *const *stored, sercat_output *output);
/* As C structs with static assertions. Names are changed where they are no free identifiers. */
bool layout_write_header(sercat_context *context, const struct declaration *declaration,
                         sercat_output *output);

#endif
