/* The files that are mapped, and releasing their pages by address. */
#include "base/system.h"
#include "io/reading.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* The system allows about 65,000, and malloc() needs its share. */
#define MANY_MAPPINGS 8192
/* Mapping a page costs more than copying it, so a few large files stay open to be read. */
#define MIN_OPEN_NBYTES ((size_t)8 << 20)
#define MAX_OPEN_FILES 128
#define MIN_FETCHED_NBYTES ((size_t)64 << 10)

/* A page fault maps the pages around it too, so this is the unit in which they are released. */
#define NEIGHBOURHOOD_NBYTES ((uintptr_t)64 << 10)
#define MAX_PASSED_NBYTES ((size_t)4 << 20)
#define MAX_PASSED_NRANGES 16

struct mapping {
    char *start;
    size_t nbytes;
    const char *name;
    int descriptor; /* or -1 */
    struct mapping *next;
};

static struct mapping *mappings;
static size_t nmappings;
static size_t nopen;

/* The memory that has been used since pages were last released. */
static struct range {
    uintptr_t start;
    uintptr_t end;
} passed[MAX_PASSED_NRANGES];
static size_t npassed;
static size_t nbytes_passed;

/* Guards all of the above. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void unmap(void *resource)
{
    const struct mapping *mapping = resource;
    struct mapping **link = &mappings;

    pthread_mutex_lock(&lock);
    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
    munmap(mapping->start, mapping->nbytes);
    nmappings--;
    if (mapping->descriptor >= 0) {
        close(mapping->descriptor);
        nopen--;
    }
    pthread_mutex_unlock(&lock);
}

sercat_input *mapping_open(sercat_context *context, int descriptor, size_t nbytes, const char *name)
{
    char *start = mmap(NULL, nbytes, PROT_READ, MAP_PRIVATE, descriptor, 0);

    if (start == MAP_FAILED)
        return NULL;
    struct mapping *mapping = arena_allocate(&context->arena, sizeof *mapping);
    arena_defer(&context->arena, unmap, mapping);
    pthread_mutex_lock(&lock);
    bool stays_open = nbytes >= MIN_OPEN_NBYTES && nopen < MAX_OPEN_FILES;
    *mapping = (struct mapping){start, nbytes, name,
                                stays_open ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1, mappings};
    nopen += mapping->descriptor >= 0;
    mappings = mapping;
    nmappings++;
    pthread_mutex_unlock(&lock);

    sercat_input *input = input_new(context, (struct text){start, nbytes});
    input->is_mapped = true;
    return input;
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

int mapping_locate(const void *bytes, size_t nbytes, uint64_t *offset)
{
    int descriptor = -1;

    if (nbytes < MIN_FETCHED_NBYTES)
        return -1;
    pthread_mutex_lock(&lock);
    for (const struct mapping *mapping = mappings; mapping && nopen > 0 && descriptor < 0;
         mapping = mapping->next) {
        *offset = (uintptr_t)bytes - (uintptr_t)mapping->start;
        descriptor = *offset < mapping->nbytes ? mapping->descriptor : -1;
    }
    pthread_mutex_unlock(&lock);
    return descriptor;
}

bool fetcher_find(const void *bytes, size_t nbytes, struct fetcher *fetcher)
{
    uint64_t offset = 0;

    fetcher->descriptor = mapping_locate(bytes, nbytes, &offset);
    fetcher->file_start = (uintptr_t)bytes - (uintptr_t)offset;
    return fetcher->descriptor >= 0;
}

void fetcher_copy(struct fetcher fetcher, const void *bytes, size_t nbytes, void *copy)
{
    off_t offset = (off_t)((uintptr_t)bytes - fetcher.file_start);

    if (fetcher.descriptor >= 0 &&
        pread(fetcher.descriptor, copy, nbytes, offset) == (ssize_t)nbytes)
        return;
    /* If the file has shrunk or failed, its mapping brings the signal that says so. */
    memcpy(copy, bytes, nbytes);
    input_pass(bytes, nbytes);
}

const char *input_fetch(const void *bytes, size_t nbytes, struct fetch_buffer *buffer)
{
    struct fetcher fetcher;

    if (nbytes > sizeof buffer->bytes || !fetcher_find(bytes, nbytes, &fetcher))
        return bytes;
    fetcher_copy(fetcher, bytes, nbytes, buffer->bytes);
    return buffer->bytes;
}

/* Releases only what lies in a mapped file. */
static void release(struct range range)
{
    for (const struct mapping *mapping = mappings; mapping; mapping = mapping->next) {
        uintptr_t base = (uintptr_t)mapping->start;
        uintptr_t start = MAX(range.start, base);
        uintptr_t end = MIN(range.end, base + mapping->nbytes);

        if (start < end)
            system_release_pages(mapping->start + (start - base), end - start);
    }
}

void input_pass(const void *bytes, size_t nbytes)
{
    struct range range = {(uintptr_t)bytes & -NEIGHBOURHOOD_NBYTES,
                          ((uintptr_t)bytes + nbytes + NEIGHBOURHOOD_NBYTES) &
                              -NEIGHBOURHOOD_NBYTES};
    size_t i = 0;

    pthread_mutex_lock(&lock);
    while (i < npassed && (range.end < passed[i].start || range.start > passed[i].end))
        i++;
    if (i == npassed) {
        npassed++;
    } else {
        nbytes_passed -= passed[i].end - passed[i].start;
        range = (struct range){MIN(range.start, passed[i].start), MAX(range.end, passed[i].end)};
    }
    passed[i] = range;
    nbytes_passed += range.end - range.start;
    if (npassed == MAX_PASSED_NRANGES || nbytes_passed >= MAX_PASSED_NBYTES) {
        while (npassed > 0)
            release(passed[--npassed]);
        nbytes_passed = 0;
    }
    pthread_mutex_unlock(&lock);
}
