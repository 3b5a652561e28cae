/* One type's size and layout, in a binary and in C, for measure.c. */
#ifndef SERCAT_DECLARATION_SIZES_H
#define SERCAT_DECLARATION_SIZES_H

#include "declaration/declaration.h"

/* Sets min_nbytes, packed and the c_ members. What the type holds by value must have them. */
void sizes_work_out(sercat_context *context, struct type *type, bool is_binsparse);

#endif
