/* Joining the chunks of a tensor, of distributed.h. */
#include "encodings/pickle/distributed.h"

#include <stdlib.h>
#include <sys/param.h>

/* ---- Whether they fit together ---- */

static uint64_t end_of(const struct chunk *chunk, size_t axis)
{
    return chunk->start[axis] + chunk->array->shape[axis];
}

static bool overlap(const struct chunk *left, const struct chunk *right)
{
    for (size_t axis = 0; axis < left->array->rank; axis++) {
        if (end_of(left, axis) <= right->start[axis] || end_of(right, axis) <= left->start[axis])
            return false;
    }
    return true;
}

/* The axis along which the tensor is cut most finely, to judge by one chunk. */
static size_t finest_axis(const struct chunk *chunk, const sercat_array *tensor)
{
    const uint64_t *shape = chunk->array->shape;
    size_t finest = 0;

    for (size_t axis = 1; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] / shape[axis] > tensor->shape[finest] / shape[finest])
            finest = axis;
    }
    return finest;
}

static int compare_starts(const void *left_chunk, const void *right_chunk, void *axis)
{
    uint64_t left = ((const struct chunk *)left_chunk)->start[*(size_t *)axis];
    uint64_t right = ((const struct chunk *)right_chunk)->start[*(size_t *)axis];

    return (left > right) - (left < right);
}

/* In their order along one axis, each chunk need only be compared with those that begin in it. */
static bool any_overlap(struct chunk *chunks, size_t nchunks, const sercat_array *tensor)
{
    if (nchunks < 2 || tensor->rank == 0)
        return nchunks > 1;

    size_t axis = finest_axis(chunks, tensor);
    qsort_r(chunks, nchunks, sizeof *chunks, compare_starts, &axis);
    for (size_t i = 0; i < nchunks; i++) {
        for (size_t j = i + 1; j < nchunks && chunks[j].start[axis] < end_of(&chunks[i], axis);
             j++) {
            if (overlap(&chunks[i], &chunks[j]))
                return true;
        }
    }
    return false;
}

const char *chunks_find_fault(struct chunk *chunks, size_t nchunks, const sercat_array *tensor)
{
    uint64_t nitems = 0;

    if (any_overlap(chunks, nchunks, tensor))
        return CHUNKS_OVERLAP;
    for (size_t i = 0; i < nchunks; i++)
        nitems += array_nitems(chunks[i].array);
    return nitems < array_nitems(tensor) ? "a chunk of this tensor is missing" : NULL;
}

/* ---- Reading them as one array ---- */

struct joined {
    const struct chunk *chunks;
    size_t nchunks;
};

/* Copies the items that a chunk has of a region. */
static bool read_chunk(sercat_context *context, const struct chunk *chunk,
                       const sercat_region *region, void *items)
{
    sercat_region shared;

    shared.rank = region->rank;
    for (size_t axis = 0; axis < region->rank; axis++) {
        uint64_t start = MAX(region->start[axis], chunk->start[axis]);
        uint64_t end = MIN(region->start[axis] + region->shape[axis], end_of(chunk, axis));

        if (start >= end)
            return true;
        shared.start[axis] = start;
        shared.shape[axis] = end - start;
    }
    sercat_region in_chunk = shared;
    for (size_t axis = 0; axis < region->rank; axis++)
        in_chunk.start[axis] -= chunk->start[axis];
    if (region_nitems(&shared) == region_nitems(region))
        return sercat_read_region(context, chunk->array, &in_chunk, items);

    size_t item_nbytes = chunk->array->element->nbytes;
    void *part = memory_resize(NULL, region_nitems(&shared), item_nbytes);
    bool ok = sercat_read_region(context, chunk->array, &in_chunk, part);
    if (ok)
        sercat_copy_overlap(item_nbytes, &shared, part, region, items);
    free(part);
    return ok;
}

static bool read_joined(sercat_context *context, void *state, const sercat_region *region,
                        void *items)
{
    const struct joined *joined = state;

    for (size_t i = 0; i < joined->nchunks; i++) {
        if (!read_chunk(context, &joined->chunks[i], region, items))
            return false;
    }
    return true;
}

const sercat_array *chunks_join(sercat_context *context, const struct chunk *chunks, size_t nchunks,
                                const sercat_array *tensor)
{
    if (nchunks == 1)
        return chunks->array;

    struct joined *joined = sercat_allocate(context, sizeof *joined);
    *joined = (struct joined){chunks, nchunks};
    return sercat_defer_array(context, tensor->element, tensor->rank, tensor->shape,
                              &(sercat_region_source){read_joined, .state = joined});
}
