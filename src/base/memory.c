#include "base/memory.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_CAPACITY 16
#define HUGE_PAGE_NBYTES ((size_t)2 << 20)

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

_Noreturn void memory_exhausted(void)
{
    static atomic_flag is_handled = ATOMIC_FLAG_INIT;

    /* Several threads may run out together. The first ends the program. */
    while (atomic_flag_test_and_set(&is_handled))
        pause();
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

/* Never 0, for which the C library may return NULL. */
static size_t total_nbytes(size_t nitems, size_t item_nbytes)
{
    size_t nbytes;

    if (__builtin_mul_overflow(nitems, item_nbytes, &nbytes))
        memory_exhausted();
    return nbytes > 0 ? nbytes : 1;
}

/* Where the system has them, huge pages save most of the time that page faults take. */
static void ask_for_huge_pages(char *memory, size_t nbytes)
{
    size_t lead_nbytes = -(uintptr_t)memory % HUGE_PAGE_NBYTES;

    if (nbytes >= lead_nbytes + HUGE_PAGE_NBYTES)
        madvise(memory + lead_nbytes, nbytes - lead_nbytes, MADV_HUGEPAGE);
}

void *memory_allocate(size_t nitems, size_t item_nbytes)
{
    size_t nbytes = total_nbytes(nitems, item_nbytes);
    void *memory = calloc(1, nbytes);

    if (!memory)
        memory_exhausted();
    ask_for_huge_pages(memory, nbytes);
    return memory;
}

void *memory_resize(void *memory, size_t nitems, size_t item_nbytes)
{
    void *resized = realloc(memory, total_nbytes(nitems, item_nbytes));

    if (!resized)
        memory_exhausted();
    return resized;
}

void *memory_reserve(void *items, size_t *capacity, size_t nitems, size_t item_nbytes)
{
    if (items && nitems <= *capacity)
        return items;
    size_t doubled = *capacity > 0 ? total_nbytes(*capacity, 2) : FIRST_CAPACITY;
    *capacity = nitems > doubled ? nitems : doubled;
    return memory_resize(items, *capacity, item_nbytes);
}
