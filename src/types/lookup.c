#include "types/lookup.h"

static void release(void *table)
{
    table_free(table);
}

struct table *lookup_new(sercat_context *context)
{
    struct table *table = sercat_allocate(context, sizeof *table);

    arena_defer(&context->arena, release, table);
    return table;
}
