/* Binsparse tensors, in a container or in their text form. */
#ifndef SERCAT_SCHEMAS_BINSPARSE_BINSPARSE_H
#define SERCAT_SCHEMAS_BINSPARSE_BINSPARSE_H

#include "tree/node.h"

/* The factory of a sercat_schema. */
const void *binsparse_schema(void);

#endif
