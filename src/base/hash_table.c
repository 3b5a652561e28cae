#include "base/hash_table.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

#define FIRST_NSLOTS 16

struct hash_table_slot {
    uint64_t key;
    size_t value;
};

uint64_t hash_mix(uint64_t hash, uint64_t number)
{
    /* An address that varies from run to run, so that a file cannot choose its collisions. */
    static const char seed;

    hash = (hash + (uintptr_t)&seed) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ (hash >> 29) ^ number) * UINT64_C(0xBF58476D1CE4E5B9);
    return hash ^ (hash >> 32);
}

/* The key's slot, or the empty one where it belongs. */
static struct hash_table_slot *find_slot(const struct hash_table *table, uint64_t key)
{
    for (size_t i = (size_t)hash_mix(key, 0);; i++) {
        struct hash_table_slot *slot = &table->slots[i & (table->nslots - 1)];
        if (slot->value == 0 || slot->key == key)
            return slot;
    }
}

static void grow(struct hash_table *table)
{
    struct hash_table old = *table;

    table->nslots = old.nslots > 0 ? old.nslots * 2 : FIRST_NSLOTS;
    table->slots = memory_allocate(table->nslots, sizeof *table->slots);
    for (size_t i = 0; i < old.nslots; i++) {
        if (old.slots[i].value != 0)
            *find_slot(table, old.slots[i].key) = old.slots[i];
    }
    free(old.slots);
}

size_t hash_table_get(const struct hash_table *table, uint64_t key)
{
    return table->nslots > 0 ? find_slot(table, key)->value : 0;
}

size_t hash_table_put(struct hash_table *table, uint64_t key, size_t value)
{
    assert(value != 0);
    if (table->nitems >= table->nslots / 2)
        grow(table);
    struct hash_table_slot *slot = find_slot(table, key);
    size_t replaced = slot->value;
    *slot = (struct hash_table_slot){key, value};
    if (replaced == 0)
        table->nitems++;
    return replaced;
}

void hash_table_free(struct hash_table *table)
{
    free(table->slots);
    *table = (struct hash_table){0};
}

void **pointer_table_slot(struct pointer_table *table, uint64_t key)
{
    size_t position = hash_table_get(&table->positions, key);

    if (position == 0) {
        position = ++table->nvalues;
        table->values =
            memory_reserve(table->values, &table->capacity, position, sizeof *table->values);
        table->values[position - 1] = NULL;
        hash_table_put(&table->positions, key, position);
    }
    return &table->values[position - 1];
}

void *pointer_table_get(const struct pointer_table *table, uint64_t key)
{
    size_t position = hash_table_get(&table->positions, key);

    return position > 0 ? table->values[position - 1] : NULL;
}

void pointer_table_free(struct pointer_table *table)
{
    hash_table_free(&table->positions);
    free(table->values);
    *table = (struct pointer_table){0};
}
