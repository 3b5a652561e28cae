#include "base/memory.h"

#include "base/system.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_CAPACITY 16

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

void *memory_allocate(size_t nitems, size_t item_nbytes)
{
    size_t nbytes = total_nbytes(nitems, item_nbytes);
    void *memory = calloc(1, nbytes);

    if (!memory)
        memory_exhausted();
    system_ask_for_huge_pages(memory, nbytes);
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

/* ---- Arenas ---- */

#define ALIGNMENT _Alignof(max_align_t)
#define FIRST_BLOCK_NBYTES ((size_t)4 << 10)
#define LAST_BLOCK_NBYTES ((size_t)16 << 20)

/* An allocation this large gets a block of its own. AddressSanitizer sees only whole blocks. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define LARGE_NBYTES ((size_t)1)
#else
#define LARGE_NBYTES ((size_t)16 << 10)
#endif

struct cleanup {
    struct cleanup *earlier;
    void (*release)(void *);
    void *resource;
};

void arena_defer(struct arena *arena, void (*release)(void *), void *resource)
{
    struct cleanup *cleanup = memory_allocate(1, sizeof *cleanup);

    *cleanup = (struct cleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
}

void arena_adopt(struct arena *arena, void *block, size_t nbytes)
{
    arena->nbytes_used += nbytes;
    arena_defer(arena, free, block);
}

/* Blocks start small, since zeroing pages is much of the time that a small file takes. */
static void start_block(struct arena *arena, size_t nbytes_wanted)
{
    if (arena->block_nbytes == 0)
        arena->block_nbytes = FIRST_BLOCK_NBYTES;
    else if (arena->block_nbytes < LAST_BLOCK_NBYTES)
        arena->block_nbytes *= 4;
    while (arena->block_nbytes < nbytes_wanted)
        arena->block_nbytes *= 4;
    arena->next = memory_allocate(arena->block_nbytes, 1);
    arena->nbytes_free = arena->block_nbytes;
    arena_defer(arena, free, arena->next);
}

void *arena_allocate(struct arena *arena, size_t nbytes)
{
    if (nbytes >= LARGE_NBYTES) {
        void *block = memory_allocate(nbytes, 1);
        arena_adopt(arena, block, nbytes);
        return block;
    }
    nbytes = (nbytes + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (!arena->next || nbytes > arena->nbytes_free)
        start_block(arena, nbytes);
    char *memory = arena->next;
    arena->next += nbytes;
    arena->nbytes_free -= nbytes;
    arena->nbytes_used += nbytes;
    return memory;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t nbytes)
{
    char *copy = arena_allocate(arena, nbytes + 1);

    if (nbytes > 0)
        memcpy(copy, bytes, nbytes);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->cleanups) {
        struct cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->earlier;
        cleanup->release(cleanup->resource);
        free(cleanup);
    }
    *arena = (struct arena){0};
}
