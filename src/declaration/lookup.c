#include "declaration/lookup.h"

static void release(void *table)
{
    hash_table_free(table);
}

struct hash_table *lookup_new(sercat_context *context)
{
    struct hash_table *table = sercat_allocate(context, sizeof *table);

    arena_defer(&context->arena, release, table);
    return table;
}
