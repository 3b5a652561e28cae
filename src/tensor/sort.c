/*
 * As many bits of the keys as fit are packed into one word above the row's number. The words are
 * sorted by radix, and then tell where each row comes from. Longer keys take several such rounds,
 * from their least significant bits up.
 *
 * That takes two columns of room. One of them usually comes from joining the first two keys.
 */
#include "tensor/entries.h"

#include "base/memory.h"
#include "parallel/parallel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_DIGIT_NBITS 11
#define MAX_NBUCKETS (1 << MAX_DIGIT_NBITS)
#define MAX_INSERTION_NWORDS 24
#define SLICE_NROWS 65536

struct sorter {
    struct entry_table *table;
    unsigned nthreads;
    unsigned key_nbits[TENSOR_MAX_RANK];
    unsigned row_nbits;
    unsigned first_bit; /* of this round, in all keys joined */
    unsigned nbits;
    uint64_t *words;
    uint64_t *spare;
    uint64_t bucket_ends[MAX_NBUCKETS];
    unsigned bucket_nbits;  /* what is still to sort within a bucket */
    const uint64_t *column; /* that is being moved */
};

static void free_columns(void *resource)
{
    struct entry_table *table = resource;

    for (size_t i = 0; i < table->ncolumns; i++)
        free(table->columns[i]);
}

struct entry_table *entry_table_new(sercat_context *context, uint64_t nrows, size_t nkeys,
                                    size_t ncolumns)
{
    if (!context_charge(context, nrows, ncolumns * sizeof(uint64_t)) ||
        !context_has_room(context, nrows * 2 * sizeof(uint64_t)))
        return NULL;
    struct entry_table *table = sercat_allocate(context, sizeof *table);
    *table = (struct entry_table){.nrows = nrows, .nkeys = nkeys, .ncolumns = ncolumns};
    arena_defer(&context->arena, free_columns, table);
    for (size_t i = 0; i < ncolumns; i++)
        table->columns[i] = memory_allocate(nrows, sizeof(uint64_t));
    return table;
}

static unsigned count_bits(uint64_t value)
{
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

static uint64_t low_bits(unsigned nbits)
{
    return (UINT64_C(1) << nbits) - 1;
}

static bool is_sorted(const struct entry_table *table)
{
    for (uint64_t row = 1; row < table->nrows; row++) {
        size_t key = 0;
        while (key < table->nkeys && table->columns[key][row - 1] == table->columns[key][row])
            key++;
        if (key < table->nkeys && table->columns[key][row - 1] > table->columns[key][row])
            return false;
    }
    return true;
}

static void pack_words(void *state, uint64_t first, uint64_t end)
{
    const struct sorter *sorter = state;
    uint64_t *words = sorter->words;
    unsigned key_start = 0;

    for (uint64_t row = first; row < end; row++)
        words[row] = row;
    for (size_t key = sorter->table->nkeys; key-- > 0; key_start += sorter->key_nbits[key]) {
        const uint64_t *column = sorter->table->columns[key];
        unsigned low = MAX(key_start, sorter->first_bit);
        unsigned high = MIN(key_start + sorter->key_nbits[key], sorter->first_bit + sorter->nbits);
        if (low >= high)
            continue;
        uint64_t mask = low_bits(high - low);
        unsigned from = low - key_start;
        unsigned to = low - sorter->first_bit + sorter->row_nbits;
        for (uint64_t row = first; row < end; row++)
            words[row] |= (column[row] >> from & mask) << to;
    }
}

/* Copies words into buckets by one digit, and leaves the end of each bucket in ends. */
static void distribute(const uint64_t *words, uint64_t nwords, unsigned shift, unsigned nbits,
                       uint64_t *buckets, uint64_t *ends)
{
    uint64_t mask = low_bits(nbits);
    uint64_t start = 0;

    memset(ends, 0, sizeof *ends << nbits);
    for (uint64_t i = 0; i < nwords; i++)
        ends[words[i] >> shift & mask]++;
    for (uint64_t digit = 0; digit <= mask; digit++) {
        uint64_t count = ends[digit];
        ends[digit] = start;
        start += count;
    }
    for (uint64_t i = 0; i < nwords; i++)
        buckets[ends[words[i] >> shift & mask]++] = words[i];
}

/* Sorts into target, which may be the source. Quick if every word is near its place. */
static void insert_words(const uint64_t *source, uint64_t nwords, uint64_t *target)
{
    for (uint64_t i = 0; i < nwords; i++) {
        uint64_t word = source[i];
        uint64_t place = i;
        for (; place > 0 && target[place - 1] > word; place--)
            target[place] = target[place - 1];
        target[place] = word;
    }
}

/* Sorts words that differ only in their rows and the nbits above those. */
static void sort_words(uint64_t *words, uint64_t *spare, uint64_t nwords, unsigned row_nbits,
                       unsigned nbits)
{
    uint64_t ends[MAX_NBUCKETS];
    uint64_t start = 0;

    if (nbits == 0 || nwords <= MAX_INSERTION_NWORDS) {
        insert_words(words, nwords, words);
        return;
    }
    unsigned digit_nbits = MIN(MIN(count_bits(nwords), MAX_DIGIT_NBITS), nbits);
    nbits -= digit_nbits;
    distribute(words, nwords, row_nbits + nbits, digit_nbits, spare, ends);
    for (uint64_t digit = 0; digit <= low_bits(digit_nbits); start = ends[digit++]) {
        if (ends[digit] - start > MAX_INSERTION_NWORDS)
            sort_words(spare + start, words + start, ends[digit] - start, row_nbits, nbits);
    }
    insert_words(spare, nwords, words);
}

/* Sorts the buckets that begin among the rows from first to end. */
static void sort_buckets(void *state, uint64_t first, uint64_t end)
{
    const struct sorter *sorter = state;
    uint64_t start = 0;

    for (size_t digit = 0; start < end; start = sorter->bucket_ends[digit++]) {
        if (start >= first)
            sort_words(sorter->spare + start, sorter->words + start,
                       sorter->bucket_ends[digit] - start, sorter->row_nbits, sorter->bucket_nbits);
    }
}

static void gather_column(void *state, uint64_t first, uint64_t end)
{
    const struct sorter *sorter = state;
    const uint64_t *order = sorter->spare;
    const uint64_t *column = sorter->column;
    uint64_t *moved = sorter->words;
    uint64_t mask = low_bits(sorter->row_nbits);

    for (uint64_t row = first; row < end; row++)
        moved[row] = column[order[row] & mask];
}

static void sort_round(struct sorter *sorter)
{
    struct entry_table *table = sorter->table;
    unsigned digit_nbits = MIN(sorter->nbits, MAX_DIGIT_NBITS);

    sorter->bucket_nbits = sorter->nbits - digit_nbits;
    parallel_run(sorter->nthreads, table->nrows, SLICE_NROWS, pack_words, sorter);
    distribute(sorter->words, table->nrows, sorter->row_nbits + sorter->bucket_nbits, digit_nbits,
               sorter->spare, sorter->bucket_ends);
    parallel_run(sorter->nthreads, table->nrows, SLICE_NROWS, sort_buckets, sorter);
    for (size_t i = 0; i < table->ncolumns; i++) {
        uint64_t *old = table->columns[i];
        sorter->column = old;
        parallel_run(sorter->nthreads, table->nrows, SLICE_NROWS, gather_column, sorter);
        table->columns[i] = sorter->words;
        sorter->words = old;
    }
}

static unsigned measure_key(const struct entry_table *table, size_t key)
{
    uint64_t bits = 0;

    for (uint64_t row = 0; row < table->nrows; row++)
        bits |= table->columns[key][row];
    return count_bits(bits);
}

/* Takes a spare column to work in. Returns a spare column, which may be another. */
static uint64_t *sort_with_room(struct entry_table *table, unsigned nthreads, uint64_t *room)
{
    unsigned total_nbits = 0;
    struct sorter sorter = {
        .table = table,
        .nthreads = nthreads,
        .row_nbits = count_bits(table->nrows - 1),
        .words = room,
        .spare = memory_allocate(table->nrows, sizeof(uint64_t)),
    };

    for (size_t key = 0; key < table->nkeys; key++) {
        sorter.key_nbits[key] = measure_key(table, key);
        total_nbits += sorter.key_nbits[key];
    }
    for (; sorter.first_bit < total_nbits; sorter.first_bit += sorter.nbits) {
        sorter.nbits = MIN(64 - sorter.row_nbits, total_nbits - sorter.first_bit);
        sort_round(&sorter);
    }
    free(sorter.spare);
    return sorter.words;
}

/* The first two keys fit one word, in which the second has the low nbits. */
static void sort_joined(struct entry_table *table, unsigned nthreads, unsigned nbits)
{
    struct entry_table joined = {
        table->nrows, table->nkeys - 1, table->ncolumns - 1, {table->columns[0]}};
    size_t others_nbytes = (table->ncolumns - 2) * sizeof *table->columns;
    uint64_t *first = table->columns[0];
    uint64_t *second = table->columns[1];

    for (uint64_t row = 0; row < joined.nrows; row++)
        first[row] = first[row] << nbits | second[row];
    memcpy(joined.columns + 1, table->columns + 2, others_nbytes);
    second = sort_with_room(&joined, nthreads, second);
    first = joined.columns[0];
    for (uint64_t row = 0; row < joined.nrows; row++) {
        second[row] = first[row] & low_bits(nbits);
        first[row] >>= nbits;
    }
    table->columns[0] = first;
    table->columns[1] = second;
    memcpy(table->columns + 2, joined.columns + 1, others_nbytes);
}

void entry_table_sort(struct entry_table *table, unsigned nthreads)
{
    if (is_sorted(table))
        return;
    unsigned second_nbits = table->nkeys >= 2 ? measure_key(table, 1) : 64;
    if (second_nbits < 64 && measure_key(table, 0) < 64 - second_nbits)
        sort_joined(table, nthreads, second_nbits);
    else
        free(sort_with_room(table, nthreads, memory_allocate(table->nrows, sizeof(uint64_t))));
}
