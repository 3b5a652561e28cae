/* A hash table from integers to pointers, in an arena. A zeroed struct table is empty and ready. */
#ifndef SERCAT_TYPES_INFER_TABLE_H
#define SERCAT_TYPES_INFER_TABLE_H

#include "base/arena.h"

struct table {
    struct table_entry *entries;
    size_t nentries;
    size_t capacity;
};

/* Where a key's value is kept, until the next call. The value of a new key is NULL. */
void **table_place(struct table *table, struct arena *arena, uint64_t key);

/* A key that stands for two. */
uint64_t table_mix(uint64_t first, uint64_t second);

#endif
