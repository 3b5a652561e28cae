/* A chunk takes the last axes whole, as far as they fit, so its items are adjacent in memory. */
#include "hdf5_plugin.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_NBYTES (1 << 20)

static uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

struct chunks chunks_plan(size_t rank, const uint64_t *shape, size_t item_nbytes)
{
    struct chunks chunks = {rank, shape, item_nbytes, {0}};
    uint64_t nitems_left = (CHUNK_NBYTES + item_nbytes - 1) / item_nbytes;

    for (size_t axis = rank; axis-- > 0;) {
        chunks.extents[axis] = smaller(shape[axis], nitems_left);
        nitems_left /= chunks.extents[axis];
    }
    return chunks;
}

/* Of the part of a chunk that lies inside the dataset. */
static size_t nbytes_at(const struct chunks *chunks, const hsize_t *corner)
{
    size_t nbytes = chunks->item_nbytes;

    for (size_t axis = 0; axis < chunks->rank; axis++)
        nbytes *= smaller(chunks->extents[axis], chunks->shape[axis] - corner[axis]);
    return nbytes;
}

/* False after the last chunk. */
static bool advance(const struct chunks *chunks, hsize_t *corner)
{
    for (size_t axis = chunks->rank; axis-- > 0;) {
        corner[axis] += chunks->extents[axis];
        if (corner[axis] < chunks->shape[axis])
            return true;
        corner[axis] = 0;
    }
    return false;
}

bool chunks_write(sercat_context *context, const struct chunks *chunks, hid_t dataset,
                  const void *items)
{
    hsize_t corner[H5S_MAX_RANK] = {0};
    size_t whole_nbytes = nbytes_at(chunks, corner);
    uint8_t *chunk = malloc(whole_nbytes);
    const uint8_t *next = items;
    bool ok;

    if (!chunk)
        return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "out of memory");
    do {
        size_t nbytes = nbytes_at(chunks, corner);
        memset(mempcpy(chunk, next, nbytes), 0, whole_nbytes - nbytes);
        next += nbytes;
        const uint8_t *compressed = sercat_compress(context, chunk, whole_nbytes, &nbytes);
        ok = H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner, nbytes, compressed) >= 0;
    } while (ok && advance(chunks, corner));
    free(chunk);
    return ok;
}
