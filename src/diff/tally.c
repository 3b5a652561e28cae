#include "diff/tally.h"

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

void tally_add(struct tally *tally, const struct difference *difference)
{
    struct difference *absolute = &tally->most_absolute;
    struct difference *relative = &tally->most_relative;

    if (tally->count == 0 || tally_is_largest(difference->distance.absolute, difference->index,
                                              absolute->distance.absolute, absolute->index))
        *absolute = *difference;
    if (tally->count == 0 || tally_is_largest(difference->distance.relative, difference->index,
                                              relative->distance.relative, relative->index))
        *relative = *difference;
    list(tally, difference);
    tally->count++;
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
