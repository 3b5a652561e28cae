#include "base/arena.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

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
