/* Mapping input files, and noticing when they change. */
#include "io/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

struct watch {
    int descriptor;
    const char *name;
    struct stat status;
    struct watch *next;
};

static struct watch *watches;
/* The first file that was found changed and is not yet reported, or "". */
static char changed_name[PATH_MAX];

static void look_for_change(struct watch *watch)
{
    struct stat now;

    if (changed_name[0] || fstat(watch->descriptor, &now) != 0)
        return;
    if (now.st_size != watch->status.st_size ||
        now.st_mtim.tv_sec != watch->status.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != watch->status.st_mtim.tv_nsec)
        (void)snprintf(changed_name, sizeof changed_name, "%s", watch->name);
    watch->status = now;
}

static void stop_watching(void *resource)
{
    struct watch *watch = resource;
    struct watch **link = &watches;

    look_for_change(watch);
    close(watch->descriptor);
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
}

bool watch_file(sercat_context *context, int descriptor, const char *name)
{
    struct watch *watch = arena_allocate(&context->arena, sizeof *watch);

    if (fstat(descriptor, &watch->status) != 0 || !S_ISREG(watch->status.st_mode))
        return true;
    watch->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (watch->descriptor < 0)
        return context_report_errno(context, name, "open", errno);
    watch->name = name;
    watch->next = watches;
    watches = watch;
    arena_defer(&context->arena, stop_watching, watch);
    return true;
}

bool watch_confirm(sercat_context *context)
{
    for (struct watch *watch = watches; watch; watch = watch->next)
        look_for_change(watch);
    if (!changed_name[0])
        return true;
    context_report_about(context, changed_name,
                         "the file changed while it was being read; try again when it is complete");
    changed_name[0] = '\0';
    return false;
}
