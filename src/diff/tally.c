#include "diff/tally.h"

#include "base/memory.h"

#include <stdlib.h>

static void list(struct tally *tally, const struct difference *difference)
{
    if (tally->nlisted < tally->max_listed) {
        tally->listed =
            memory_reserve(tally->listed, &tally->capacity, tally->nlisted + 1, sizeof *difference);
        tally->listed[tally->nlisted] = *difference;
        if (difference->index > tally->listed[tally->last_listed].index)
            tally->last_listed = tally->nlisted;
        tally->nlisted++;
        return;
    }
    if (tally->nlisted == 0 || difference->index > tally->listed[tally->last_listed].index)
        return;
    tally->listed[tally->last_listed] = *difference;
    for (size_t i = 0; i < tally->nlisted; i++) {
        if (tally->listed[i].index > tally->listed[tally->last_listed].index)
            tally->last_listed = i;
    }
}

/* Call this before count grows. */
static void keep_largest(struct tally *tally, const struct difference *absolute,
                         const struct difference *relative)
{
    if (tally->count == 0 ||
        tally_is_largest(absolute->distance.absolute, absolute->index,
                         tally->most_absolute.distance.absolute, tally->most_absolute.index))
        tally->most_absolute = *absolute;
    if (tally->count == 0 ||
        tally_is_largest(relative->distance.relative, relative->index,
                         tally->most_relative.distance.relative, tally->most_relative.index))
        tally->most_relative = *relative;
}

void tally_add(struct tally *tally, const struct difference *difference)
{
    keep_largest(tally, difference, difference);
    list(tally, difference);
    tally->count++;
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    change_merge(&tally->change, &other->change);
    if (other->count == 0)
        return;
    keep_largest(tally, &other->most_absolute, &other->most_relative);
    for (size_t i = 0; i < other->nlisted; i++)
        list(tally, &other->listed[i]);
    tally->count += other->count;
}

static int by_index(const void *left, const void *right)
{
    uint64_t left_index = ((const struct difference *)left)->index;
    uint64_t right_index = ((const struct difference *)right)->index;

    return (left_index > right_index) - (left_index < right_index);
}

void tally_sort(struct tally *tally)
{
    if (tally->nlisted == 0)
        return;
    qsort(tally->listed, tally->nlisted, sizeof *tally->listed, by_index);
    tally->last_listed = tally->nlisted - 1;
}

void tally_free(struct tally *tally)
{
    free(tally->listed);
}

void tally_position(const struct tally *tally, const struct difference *difference,
                    uint64_t *position)
{
    const struct array_shape *shape = tally->shape;
    uint64_t index = difference->index;

    if (tally->positions) {
        memcpy(position, tally->positions + index * shape->rank, shape->rank * sizeof *position);
        return;
    }
    for (size_t axis = shape->rank; axis-- > 0;) {
        position[axis] = index % shape->extents[axis];
        index /= shape->extents[axis];
    }
}
