/* A table from integers to pointers. A zeroed struct map is empty and ready. */
#ifndef SERCAT_INFER_MAP_H
#define SERCAT_INFER_MAP_H

#include "base/hash_table.h"

struct map {
    struct hash_table positions; /* in values, from 1 */
    void **values;
    size_t nvalues;
    size_t capacity;
};

/* Where a key's value is kept, until the next call. The value of a new key is NULL. */
void **map_place(struct map *map, uint64_t key);

/* What the values point to is not freed. */
void map_free(struct map *map);

#endif
