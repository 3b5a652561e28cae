/* Sorting entries by their coordinates, in linear time. */
#ifndef SERCAT_TENSOR_SORT_H
#define SERCAT_TENSOR_SORT_H

#include "tensor/format.h"

/* Columns of equal length. The keys come first, from the most significant on. */
struct table {
    uint64_t nrows;
    size_t nkeys;
    size_t ncolumns;
    uint64_t *columns[TENSOR_MAX_RANK + 2];
};

/*
 * A table of zeros that the context owns. Fails if it, and the room that sorting needs, would pass
 * --max-size.
 */
struct table *table_new(sercat_context *context, uint64_t nrows, size_t nkeys, size_t ncolumns);

/* Puts the rows in the order of their keys, keeping that of equal ones. Columns may move. */
void table_sort(struct table *table, unsigned nthreads);

#endif
