/* Binsparse tensors, in a container or in their text form. */
#ifndef SERCAT_FAMILIES_BINSPARSE_BINSPARSE_H
#define SERCAT_FAMILIES_BINSPARSE_BINSPARSE_H

#include "tree/node.h"

/* Two attributes that let a container hold any view. Neither shows in the view. */
#define CONTAINER_ORDER "$order" /* of a group: the names of its members, in their order */

/* The factory of a sercat_schema. */
const void *binsparse_schema(void);

#endif
