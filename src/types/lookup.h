/* Hash tables that need not be freed. */
#ifndef SERCAT_TYPES_LOOKUP_H
#define SERCAT_TYPES_LOOKUP_H

#include "base/context.h"
#include "base/table.h"

/* An empty table that lives as long as the context. */
struct table *lookup_new(sercat_context *context);

#endif
