#include "io/emergency.h"
#include "io/reading.h"

#include <sys/mman.h>

/* The system allows about 65,000, and malloc() needs its share. */
#define MANY_MAPPINGS 8192

struct mapping {
    char *start;
    size_t nbytes;
    const char *name;
    struct mapping *next;
};

static struct mapping *mappings;
static size_t nmappings;

static void unmap(void *resource)
{
    const struct mapping *mapping = resource;
    struct mapping **link = &mappings;

    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
    munmap(mapping->start, mapping->nbytes);
    nmappings--;
}

const char *mapping_open(sercat_context *context, int descriptor, size_t nbytes, const char *name)
{
    char *start = mmap(NULL, nbytes, PROT_READ, MAP_PRIVATE, descriptor, 0);

    if (start == MAP_FAILED)
        return NULL;
    struct mapping *mapping = arena_allocate(&context->arena, sizeof *mapping);
    *mapping = (struct mapping){start, nbytes, name, mappings};
    mappings = mapping;
    arena_defer(&context->arena, unmap, mapping);
    nmappings++;
    return start;
}

const char *mapping_name_at(const void *address)
{
    for (const struct mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)address - (uintptr_t)mapping->start < mapping->nbytes)
            return mapping->name;
    return NULL;
}

bool mapping_is_scarce(void)
{
    return nmappings >= MANY_MAPPINGS;
}
