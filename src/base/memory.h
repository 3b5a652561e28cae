/*
 * Heap memory that is never NULL. When the system has no more to give, the program's one fatal
 * handler runs instead. A size that a file claims goes through sercat_allocate_array(), which fails
 * softly.
 */
#ifndef SERCAT_BASE_MEMORY_H
#define SERCAT_BASE_MEMORY_H

#include <stddef.h>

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

#endif
