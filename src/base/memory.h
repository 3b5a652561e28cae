/*
 * Heap memory and arenas. No allocation returns NULL. When the system has no more to give, the
 * program's one fatal handler runs instead. A size that a file claims goes through
 * sercat_allocate_array(), which fails softly.
 */
#ifndef SERCAT_BASE_MEMORY_H
#define SERCAT_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The handler must not return. Without one, the program aborts. */
void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);

/* Zeroed. Release with free(). */
void *memory_allocate(size_t nitems, size_t item_nbytes) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t nitems, size_t item_nbytes)
    __attribute__((returns_nonnull));

/* Returns items, moved if need be, with room for nitems. *capacity grows by doubling. */
void *memory_reserve(void *items, size_t *capacity, size_t nitems, size_t item_nbytes)
    __attribute__((returns_nonnull));

/* Many allocations that are freed together. A zeroed struct arena is empty and ready. */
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
