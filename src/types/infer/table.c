#include "types/infer/table.h"

#include <stdbool.h>

#define FIRST_CAPACITY 64
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct table_entry {
    bool is_used;
    uint64_t key;
    void *value;
};

uint64_t table_mix(uint64_t first, uint64_t second)
{
    uint64_t hash = ((first + 1) * GOLDEN_RATIO + second) * GOLDEN_RATIO;

    return hash ^ hash >> 32;
}

static struct table_entry *find(const struct table *table, uint64_t key)
{
    size_t index = table_mix(0, key) & (table->capacity - 1);

    while (table->entries[index].is_used && table->entries[index].key != key)
        index = (index + 1) & (table->capacity - 1);
    return &table->entries[index];
}

static void grow(struct table *table, struct arena *arena)
{
    struct table old = *table;

    table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    table->entries = arena_allocate(arena, table->capacity * sizeof *table->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].is_used)
            *find(table, old.entries[i].key) = old.entries[i];
}

void **table_place(struct table *table, struct arena *arena, uint64_t key)
{
    if (table->nentries * 2 >= table->capacity)
        grow(table, arena);
    struct table_entry *entry = find(table, key);
    if (!entry->is_used) {
        *entry = (struct table_entry){.is_used = true, .key = key};
        table->nentries++;
    }
    return &entry->value;
}
