/* Many allocations that are freed together. A zeroed struct arena is empty and ready. */
#ifndef SERCAT_BASE_ARENA_H
#define SERCAT_BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

struct arena {
    char *next;
    size_t nbytes_free;
    uint64_t nbytes_used;
    size_t block_nbytes;
    struct cleanup *cleanups;
};

/* Zeroed, and aligned as by malloc(). */
void *arena_allocate(struct arena *arena, size_t nbytes) __attribute__((returns_nonnull));

/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, const void *bytes, size_t nbytes)
    __attribute__((returns_nonnull));

/* Takes over a block from malloc(). */
void arena_adopt(struct arena *arena, void *block, size_t nbytes);

/* Has arena_free() call release(resource), latest first, while earlier memory is still valid. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);

void arena_free(struct arena *arena);

#endif
