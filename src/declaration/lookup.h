/* Hash tables that need not be freed. */
#ifndef SERCAT_DECLARATION_LOOKUP_H
#define SERCAT_DECLARATION_LOOKUP_H

#include "base/context.h"
#include "base/hash_table.h"

/* An empty table that lives as long as the context. */
struct hash_table *lookup_new(sercat_context *context);

#endif
