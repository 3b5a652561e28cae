/*
 * Like layers share a line. Rows are alike if they have one type and shape, and their paths differ
 * only in numbers that count: those that take many values at one position in the names.
 */
#include "base/hash_table.h"
#include "cli/info/info.h"

#define DIGITS "0123456789"
/* Fewer values tell parts apart, as in fc1 and fc2. */
#define MIN_COUNTED 9

struct folding {
    sercat_context *context;
    struct hash_table seen;      /* a position with one of its values */
    struct hash_table nvalues;   /* at a position */
    struct pointer_table firsts; /* from the hash of like rows to the first of them */
};

/* The next run of digits in a name of a path. It is empty at the end. */
static struct text next_number(const char *path, struct text previous)
{
    struct text number = previous;

    do {
        number.bytes += number.nbytes;
        number.bytes += strcspn(number.bytes, DIGITS);
        number.nbytes = strspn(number.bytes, DIGITS);
    } while (number.nbytes > 0 && number.bytes > path && strchr("[:", number.bytes[-1]));
    return number;
}

static uint64_t hash_bytes(uint64_t hash, const char *start, const char *end)
{
    for (; start < end; start++)
        hash = hash_mix(hash, (uint8_t)*start);
    return hash_mix(hash, 0);
}

/* The hash of a path without its numbers. Mixing it again and again names their positions. */
static uint64_t hash_outside_numbers(const char *path)
{
    struct text number = {path, 0};
    uint64_t hash = 0;

    do {
        const char *start = number.bytes + number.nbytes;
        number = next_number(path, number);
        hash = hash_bytes(hash, start, number.bytes);
    } while (number.nbytes > 0);
    return hash;
}

static void count_values(struct folding *folding, const char *path)
{
    uint64_t position = hash_outside_numbers(path);

    for (struct text number = {path, 0}; (number = next_number(path, number)).nbytes > 0;) {
        position = hash_mix(position, 1);
        uint64_t value = hash_bytes(position, number.bytes, number.bytes + number.nbytes);
        if (hash_table_put(&folding->seen, value, 1) == 0)
            hash_table_put(&folding->nvalues, position,
                           hash_table_get(&folding->nvalues, position) + 1);
    }
}

/* The path with * for each number that counts, or NULL if none does. */
static const char *pattern_of(const struct folding *folding, const char *path)
{
    uint64_t position = hash_outside_numbers(path);
    struct buffer pattern = {0};
    const char *rest = path;

    for (struct text number = {path, 0}; (number = next_number(path, number)).nbytes > 0;) {
        position = hash_mix(position, 1);
        if (hash_table_get(&folding->nvalues, position) < MIN_COUNTED)
            continue;
        buffer_printf(&pattern, "%.*s*", (int)(number.bytes - rest), rest);
        rest = number.bytes + number.nbytes;
    }
    if (rest == path)
        return NULL;
    buffer_append_string(&pattern, rest);
    return context_take(folding->context, &pattern);
}

static uint64_t hash_group(const struct outline_row *row, const char *pattern)
{
    uint64_t hash = hash_bytes(0, pattern, strchr(pattern, '\0'));

    hash = hash_bytes(hash, row->type, strchr(row->type, '\0'));
    for (size_t axis = 0; axis < row->rank; axis++)
        hash = hash_mix(hash_mix(hash, row->shape[axis].min), row->shape[axis].max);
    return hash;
}

/* A row with a number that is not finite keeps its line, to show where that is. */
static bool may_share(const struct outline_row *row)
{
    return !row->tensor && !row->node_name.bytes && row->values->numbers.nnonfinite == 0;
}

static void merge_row(struct outline_row *first, const struct outline_row *row, const char *pattern)
{
    first->path = pattern;
    first->value = NULL;
    first->nmerged++;
    first->values->nvalues += row->values->nvalues;
    statistics_merge(&first->values->numbers, &row->values->numbers);
    statistics_merge(&first->values->booleans, &row->values->booleans);
    row->values->merged_into = first->values;
}

void outline_fold(sercat_context *context, struct outline_row *rows)
{
    struct folding folding = {.context = context};

    for (const struct outline_row *row = rows; row; row = row->next)
        count_values(&folding, row->path);
    for (struct outline_row **link = &rows; *link;) {
        struct outline_row *row = *link;
        const char *pattern = may_share(row) ? pattern_of(&folding, row->path) : NULL;
        void **first =
            pattern ? pointer_table_slot(&folding.firsts, hash_group(row, pattern)) : NULL;
        if (first && *first) {
            merge_row(*first, row, pattern);
            *link = row->next;
            continue;
        }
        if (first)
            *first = row;
        link = &row->next;
    }
    hash_table_free(&folding.seen);
    hash_table_free(&folding.nvalues);
    pointer_table_free(&folding.firsts);
}
