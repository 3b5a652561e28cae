/*
 * A tensor's stored entries and their mirror images, in row-major order:
 *
 *     const struct entries *entries = entries_of(context, tensor);
 *     for (struct entry entry = entry_start(entries, 0); entry_next(&entry);)
 *         use(entry.coordinates, entry_value(&entry));
 *
 * Time and memory depend on the entries and pointers, never on the shape. A tensor that is stored
 * by rows, or dense, is walked in place; the entries of any other are sorted first.
 */
#ifndef SERCAT_TENSOR_ENTRIES_H
#define SERCAT_TENSOR_ENTRIES_H

#include "tensor/descriptor.h"
#include "tensor/tensor.h"

struct entries {
    const struct tensor *tensor;
    uint64_t nentries; /* with mirror images */

    /* Private. */
    bool adds_mirrors;
    const struct entry_table *table;
    const sercat_array *dense;
};

struct entry {
    uint64_t coordinates[TENSOR_MAX_RANK]; /* in the order of the shape */
    const void *stored;                    /* the stored element, of which this may be the mirror */
    bool is_mirror;

    /* Private. */
    const struct entries *entries;
    uint64_t next;
    uint64_t positions[TENSOR_MAX_RANK];
    sercat_node node;
    struct packed packed;
    double mirrored[2];
};

/* Fails if sorting would pass --max-size. */
const struct entries *entries_of(sercat_context *context, const struct tensor *tensor);

/* Only the stored entries, in the order of storage. That costs nothing. */
struct entries entries_as_stored(const struct tensor *tensor);

/* The same, each followed by its mirror image if it has one. nentries does not count those. */
struct entries entries_unfolded(const struct tensor *tensor);

/* Fails if one iso value stands for more entries than --max-size could hold. */
bool entries_are_bounded(sercat_context *context, const struct tensor *tensor);

/*
 * An element that holds every value and mirror image: the tensor's own, or int64 if negation leaves
 * that. Reports it if there is none.
 */
const sercat_element *entries_element(sercat_context *context, const struct tensor *tensor,
                                      const struct path *path);

/* The first step leads to entry number first. Several threads may each have their own. */
struct entry entry_start(const struct entries *entries, uint64_t first);
bool entry_next(struct entry *entry);

/*
 * The value, conjugated or negated in a mirror image. Like a cursor's item, it lasts until the next
 * step. A negated integer that leaves its type has no stored type.
 */
const sercat_node *entry_value(struct entry *entry);

/* Whether the value is false or zero of either sign, or has only such parts. */
bool entry_is_zero(struct entry *entry);

/* Stores the value as the element of entries_element(). */
void entry_store(struct entry *entry, const sercat_element *element, void *bytes);

/* ---- Sorting entries by their coordinates, in linear time ---- */

/* Columns of equal length. The keys come first, from the most significant on. */
struct entry_table {
    uint64_t nrows;
    size_t nkeys;
    size_t ncolumns;
    uint64_t *columns[TENSOR_MAX_RANK + 2];
};

/*
 * A table of zeros that the context owns. Fails if it, and the room that sorting needs, would pass
 * --max-size.
 */
struct entry_table *entry_table_new(sercat_context *context, uint64_t nrows, size_t nkeys,
                                    size_t ncolumns);

/* Puts the rows in the order of their keys, keeping that of equal ones. Columns may move. */
void entry_table_sort(struct entry_table *table, unsigned nthreads);

/*
 * A sorted table of entries, without those that equal dropped, which is an element or NULL. Key k
 * is the coordinate along axes[k]. One more column says where the value is, for entry_point_at().
 */
struct entry_table *entries_tabulate(sercat_context *context, const struct entries *entries,
                                     const uint8_t *axes, const void *dropped);
/* Gives an entry the value of a row of such a table. */
void entry_point_at(struct entry *entry, const struct entry_table *table, uint64_t row);

/* Whether a row has the keys of the one before. */
static inline bool entry_table_repeats(const struct entry_table *table, uint64_t row)
{
    for (size_t key = table->nkeys; row > 0 && key-- > 0;) {
        if (table->columns[key][row] != table->columns[key][row - 1])
            return false;
    }
    return row > 0;
}

/*
 * Makes a tensor that has its shape and element a list of coordinates: the keys of a sorted table,
 * with a value for each row. Unless duplicates are refused, and so absent, it merges them in place.
 */
bool tensor_take_entries(sercat_context *context, struct tensor *tensor,
                         const struct entry_table *table, void *values, enum duplicates duplicates,
                         const struct path *path);

#endif
