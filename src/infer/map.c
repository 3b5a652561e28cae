#include "infer/map.h"

#include "base/memory.h"

#include <stdlib.h>

void **map_place(struct map *map, uint64_t key)
{
    size_t position = hash_table_get(&map->positions, key);

    if (position == 0) {
        position = ++map->nvalues;
        map->values = memory_reserve(map->values, &map->capacity, position, sizeof *map->values);
        map->values[position - 1] = NULL;
        hash_table_put(&map->positions, key, position);
    }
    return &map->values[position - 1];
}

void map_free(struct map *map)
{
    hash_table_free(&map->positions);
    free(map->values);
}
