/* From one stored chunk or shard to the region that is being read. */
#include "zarr_plugin.h"

#include <stdlib.h>
#include <string.h>

/* Filters may store each byte of a chunk as a number of eight, and compressors add headers. */
#define MAX_STEP_GROWTH 9
#define HEADER_NBYTES 1024

bool chunk_overlaps(const struct zarr_region *region, const struct zarr_chunk *chunk)
{
    for (size_t axis = 0; axis < region->box->rank; axis++) {
        uint64_t origin = chunk->origin[axis];
        uint64_t start = region->box->start[axis];

        if (origin >= start ? origin - start >= region->box->shape[axis]
                            : start - origin >= chunk->chain->shape[axis])
            return false;
    }
    return true;
}

static void place_items(const struct zarr_region *region, const struct zarr_chunk *chunk,
                        const uint8_t *items)
{
    const struct chain *chain = chunk->chain;
    sercat_region box = {.rank = region->box->rank};
    size_t strides[MAX_RANK];
    size_t stride = region->array->item_nbytes;

    for (size_t i = box.rank; i-- > 0;) {
        size_t axis = chain->axes[i];

        box.start[axis] = chunk->origin[axis];
        box.shape[axis] = chain->shape[axis];
        strides[axis] = stride;
        stride *= chain->shape[axis];
    }
    sercat_copy_strided(region->array->item_nbytes, &box, items, strides, region->box,
                        region->items);
}

/* ---- Items of varying length: their number, then each one's length and bytes ---- */

static bool take_length(uint8_t **next, const uint8_t *end, uint32_t *length)
{
    if ((size_t)(end - *next) < sizeof *length)
        return false;
    memcpy(length, *next, sizeof *length);
    *next += sizeof *length;
    return true;
}

static bool split_items(const sercat_element *element, uint8_t *next, const uint8_t *end,
                        sercat_sequence *items, size_t nitems)
{
    size_t unit_nbytes = element->item ? element->item->nbytes : 1;
    uint32_t length;

    if (!take_length(&next, end, &length) || length != nitems)
        return false;
    for (size_t i = 0; i < nitems; i++, next += length) {
        if (!take_length(&next, end, &length) || length > (size_t)(end - next) ||
            length % unit_nbytes != 0)
            return false;
        items[i] = (sercat_sequence){length / unit_nbytes, next};
        if (element->item)
            sercat_swap_items(element->item, next, items[i].nitems);
    }
    return next == end;
}

/* Makes the data one sercat_sequence for each item, pointing into a copy in the context. */
static const char *decode_lengths(const struct zarr_region *region, size_t nitems,
                                  struct chunk_data *data)
{
    size_t nbytes = data->nbytes;
    uint8_t *copy = sercat_allocate_array(region->context, nbytes, 1);
    sercat_sequence *items = (void *)chunk_data_allocate(data, nitems, sizeof *items);

    if (copy)
        memcpy(copy, data->bytes, nbytes);
    chunk_data_replace(data, (uint8_t *)items, nitems * sizeof *items);
    if (!copy || !items)
        return fault_too_large;
    return split_items(region->array->storage.element, copy, copy + nbytes, items, nitems)
               ? NULL
               : "the lengths of its items do not add up";
}

/* ---- Shards: chunks, and an index that has the offset and the size of each ---- */

/* Finds the origin of the chunk at a place in the index. False if it lies outside the region. */
static bool locate_chunk(const struct zarr_region *region, const struct zarr_chunk *shard,
                         uint64_t place, struct zarr_chunk *chunk)
{
    for (size_t i = region->array->storage.rank; i-- > 0;) {
        size_t axis = shard->chain->axes[i];
        uint64_t extent = chunk->chain->shape[axis];
        uint64_t nchunks = shard->chain->shape[axis] / extent;

        if (__builtin_add_overflow(shard->origin[axis], place % nchunks * extent,
                                   &chunk->origin[axis]))
            return false;
        place /= nchunks;
    }
    return chunk_overlaps(region, chunk);
}

static const char *find_index(const struct zarr_region *region, const struct zarr_chunk *shard,
                              struct chunk_data *index)
{
    const struct chain *chain = shard->chain;
    size_t rank = region->array->storage.rank;
    uint64_t grid[MAX_RANK];

    for (size_t axis = 0; axis < rank; axis++)
        grid[axis] = chain->shape[axis] / chain->inner->shape[axis];

    uint64_t nbytes = sercat_shape_product(rank, grid, 2 * sizeof(uint64_t));
    size_t checksum_nbytes = chain->index->nsteps * sizeof(uint32_t);
    if (nbytes > shard->nbytes || checksum_nbytes > shard->nbytes - nbytes)
        return "it is shorter than its index";
    index->nbytes = nbytes + checksum_nbytes;
    index->bytes = shard->bytes + (chain->index_is_first ? 0 : shard->nbytes - index->nbytes);
    return steps_decode(chain->index, index);
}

const char *shard_each(const struct zarr_region *region, const struct zarr_chunk *shard,
                       const char *(*visit)(void *state, const struct zarr_chunk *chunk),
                       void *state)
{
    struct zarr_chunk chunk = {.chain = shard->chain->inner};
    struct chunk_data index = {0};
    const char *fault = find_index(region, shard, &index);
    uint64_t entry[2];

    for (size_t place = 0; !fault && place < index.nbytes / sizeof entry; place++) {
        memcpy(entry, index.bytes + place * sizeof entry, sizeof entry);
        for (size_t i = 0; shard->chain->index->is_big_endian && i < 2; i++)
            entry[i] = __builtin_bswap64(entry[i]);
        if ((entry[0] == UINT64_MAX && entry[1] == UINT64_MAX) ||
            !locate_chunk(region, shard, place, &chunk))
            continue;
        if (entry[0] > shard->nbytes || entry[1] > shard->nbytes - entry[0])
            return "its index points outside it";
        chunk.bytes = shard->bytes + entry[0];
        chunk.nbytes = entry[1];
        fault = visit(state, &chunk);
    }
    return fault;
}

/* ---- Chunks ---- */

static const char *decode_inner(void *region, const struct zarr_chunk *chunk)
{
    return chunk_decode(region, chunk);
}

static const char *use_data(const struct zarr_region *region, const struct zarr_chunk *chunk,
                            struct chunk_data *data)
{
    const struct zarr_array *array = region->array;
    uint64_t nitems = sercat_shape_product(array->storage.rank, chunk->chain->shape, 1);

    if (chunk->chain->inner) {
        struct zarr_chunk shard = *chunk;

        shard.bytes = data->bytes;
        shard.nbytes = data->nbytes;
        return shard_each(region, &shard, decode_inner, (void *)region);
    }

    const char *fault = chunk->chain->has_lengths ? decode_lengths(region, nitems, data) : NULL;
    if (fault)
        return fault;
    if (data->nbytes != nitems * array->item_nbytes)
        return "it does not have the size of a chunk";
    place_items(region, chunk, data->bytes);
    return NULL;
}

const char *chunk_decode(const struct zarr_region *region, const struct zarr_chunk *chunk)
{
    const struct chain *chain = chunk->chain;
    uint64_t nbytes =
        sercat_shape_product(region->array->storage.rank, chain->shape, region->array->item_nbytes);
    struct chunk_data data = {chunk->bytes, chunk->nbytes, NULL, chunk->nbytes, region->max_nbytes};

    if (!chain->inner)
        data.expected_nbytes = nbytes + HEADER_NBYTES;
    if (!chain->inner && !chain->has_lengths &&
        data.expected_nbytes < data.max_nbytes / MAX_STEP_GROWTH)
        data.max_nbytes = data.expected_nbytes * MAX_STEP_GROWTH;

    const char *fault = steps_decode(chain, &data);
    if (!fault)
        fault = use_data(region, chunk, &data);
    free(data.memory);
    return fault;
}
