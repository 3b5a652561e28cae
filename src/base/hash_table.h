/* A hash table from 64-bit keys to numbers other than zero. A zeroed struct hash_table is empty. */
#ifndef SERCAT_BASE_HASH_TABLE_H
#define SERCAT_BASE_HASH_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct hash_table {
    struct hash_table_slot *slots;
    size_t nslots;
    size_t nitems;
};

/* Zero if the key is not there. */
size_t hash_table_get(const struct hash_table *table, uint64_t key);
/* Returns the value that this one replaces, or zero. */
size_t hash_table_put(struct hash_table *table, uint64_t key, size_t value);
void hash_table_free(struct hash_table *table);

/* The same with pointers as values. A zeroed struct pointer_table is empty. */
struct pointer_table {
    struct hash_table positions; /* in values, from 1 */
    void **values;
    size_t nvalues;
    size_t capacity;
};

/* Where a key's value is kept, until the next call. The value of a new key is NULL. */
void **pointer_table_slot(struct pointer_table *table, uint64_t key);

/* NULL if the key is not there. */
void *pointer_table_get(const struct pointer_table *table, uint64_t key);

/* What the values point to is not freed. */
void pointer_table_free(struct pointer_table *table);

/* Adds a number to a hash, which may start as anything. The result differs from run to run. */
uint64_t hash_mix(uint64_t hash, uint64_t number);

#endif
