/* LibSPN checkpoints. */
#ifndef SERCAT_SCHEMAS_SPN_SPN_H
#define SERCAT_SCHEMAS_SPN_SPN_H

#include "tree/node.h"

/* The factory of a sercat_schema. */
const void *spn_schema(void);

#endif
