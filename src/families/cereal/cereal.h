/* cereal's pointers, class versions and unnamed members. Any tree may be read this way. */
#ifndef SERCAT_FAMILIES_CEREAL_CEREAL_H
#define SERCAT_FAMILIES_CEREAL_CEREAL_H

#include "tree/node.h"

/* The factory of a sercat_schema. */
const void *cereal_schema(void);

/* The plain view, also for a schema that has no raise of its own. */
const sercat_node *cereal_raise(sercat_context *context, const sercat_node *stored);

#endif
