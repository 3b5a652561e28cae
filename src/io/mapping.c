#include "io/mapping.h"

#include "io/emergency.h"

#include <sys/mman.h>

/* The system allows about 65,000, and malloc() needs its share. */
#define MANY_MAPPINGS 8192

static size_t nmappings;

static void unmap(void *resource)
{
    const struct mapping *mapping = resource;

    emergency_forget(mapping);
    munmap(mapping->start, mapping->nbytes);
    nmappings--;
}

const char *mapping_open(sercat_context *context, int descriptor, size_t nbytes, const char *name)
{
    char *start = mmap(NULL, nbytes, PROT_READ, MAP_PRIVATE, descriptor, 0);

    if (start == MAP_FAILED)
        return NULL;
    struct mapping *mapping = arena_allocate(&context->arena, sizeof *mapping);
    *mapping = (struct mapping){.start = start, .nbytes = nbytes, .file = name};
    emergency_watch(mapping);
    arena_defer(&context->arena, unmap, mapping);
    nmappings++;
    return start;
}

bool mapping_is_scarce(void)
{
    return nmappings >= MANY_MAPPINGS;
}
