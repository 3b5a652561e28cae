/* A hash table from 64-bit keys to numbers other than zero. A zeroed struct table is empty. */
#ifndef SERCAT_BASE_TABLE_H
#define SERCAT_BASE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_slot *slots;
    size_t nslots;
    size_t nitems;
};

/* Zero if the key is not there. */
size_t table_get(const struct table *table, uint64_t key);
/* Returns the value that this one replaces, or zero. */
size_t table_put(struct table *table, uint64_t key, size_t value);
void table_free(struct table *table);

/* Adds a number to a hash, which may start as anything. The result differs from run to run. */
uint64_t table_mix(uint64_t hash, uint64_t number);

#endif
