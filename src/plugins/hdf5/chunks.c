/* Moving regions to and from a dataset. Only this thread calls libhdf5; all run the filters. */
#include "hdf5_plugin.h"

#include "plugins/codecs.h"

#include <stdlib.h>
#include <string.h>

/* From version 2 on, this name stands for a function with one more parameter. */
#if H5_VERSION_GE(2, 0, 0)
#undef H5Dread_chunk
#define H5Dread_chunk H5Dread_chunk1
#endif

#define BATCH_NBYTES (8 << 20)
#define BATCH_NCHUNKS 256

struct chunk {
    hsize_t corner[H5S_MAX_RANK];
    uint8_t *bytes; /* NULL after a failure */
    size_t nbytes;
    uint32_t skipped; /* a bit for each filter that was not applied */
};

/* A region of a dataset, and the chunks of it that are being worked on. */
struct slab {
    hid_t dataset;
    bool writes;
    const sercat_region *region;
    uint8_t *items;

    uint64_t chunk_shape[H5S_MAX_RANK];
    size_t item_nbytes;
    size_t chunk_nbytes;
    int nfilters;
    struct filter filters[H5Z_MAX_NFILTERS];
    struct chunk *batch;
};

static void copy_chunk(const struct slab *slab, const struct chunk *chunk)
{
    sercat_region box = {.rank = slab->region->rank};

    for (size_t axis = 0; axis < box.rank; axis++) {
        box.start[axis] = chunk->corner[axis];
        box.shape[axis] = slab->chunk_shape[axis];
    }
    if (slab->writes)
        sercat_copy_overlap(slab->item_nbytes, slab->region, slab->items, &box, chunk->bytes);
    else
        sercat_copy_overlap(slab->item_nbytes, &box, chunk->bytes, slab->region, slab->items);
}

static void run_filters(const struct slab *slab, struct chunk *chunk)
{
    for (int i = 0; chunk->bytes && i < slab->nfilters; i++) {
        int index = slab->writes ? i : slab->nfilters - 1 - i;
        if (chunk->skipped >> index & 1)
            continue;
        size_t capacity = codec_bound(slab->writes ? chunk->nbytes : slab->chunk_nbytes);
        uint8_t *out = malloc(capacity);
        chunk->nbytes = out ? filter_run(&slab->filters[index], !slab->writes, chunk->bytes,
                                         chunk->nbytes, out, capacity)
                            : CODEC_FAILED;
        free(chunk->bytes);
        chunk->bytes = chunk->nbytes <= capacity ? out : NULL;
        if (!chunk->bytes)
            free(out);
    }
}

static void work_on_chunk(void *state, uint64_t index)
{
    const struct slab *slab = state;
    struct chunk *chunk = &slab->batch[index];

    if (slab->writes) {
        chunk->nbytes = slab->chunk_nbytes;
        chunk->bytes = calloc(1, chunk->nbytes);
        if (chunk->bytes)
            copy_chunk(slab, chunk);
    }
    run_filters(slab, chunk);
    if (!slab->writes && chunk->bytes && chunk->nbytes == slab->chunk_nbytes)
        copy_chunk(slab, chunk);
}

static void fetch_chunk(const struct slab *slab, struct chunk *chunk)
{
    hsize_t nbytes = 0;

    if (H5Dget_chunk_storage_size(slab->dataset, chunk->corner, &nbytes) < 0 || nbytes == 0 ||
        nbytes > codec_bound(slab->chunk_nbytes))
        return;
    chunk->nbytes = nbytes;
    chunk->bytes = malloc(nbytes);
    if (chunk->bytes && H5Dread_chunk(slab->dataset, H5P_DEFAULT, chunk->corner, &chunk->skipped,
                                      chunk->bytes) < 0) {
        free(chunk->bytes);
        chunk->bytes = NULL;
    }
}

/* Frees the chunk. */
static bool finish_chunk(const struct slab *slab, struct chunk *chunk)
{
    bool ok =
        chunk->bytes && (slab->writes ? H5Dwrite_chunk(slab->dataset, H5P_DEFAULT, 0, chunk->corner,
                                                       chunk->nbytes, chunk->bytes) >= 0
                                      : chunk->nbytes == slab->chunk_nbytes);

    free(chunk->bytes);
    return ok;
}

static bool transfer_chunks(sercat_context *context, struct slab *slab)
{
    size_t nthreads = (size_t)sercat_option(context, SERCAT_OPTION_THREADS);
    sercat_region next = *slab->region;
    bool has_next = true;
    bool ok = (slab->batch = malloc(BATCH_NCHUNKS * sizeof *slab->batch)) != NULL;

    while (ok && has_next) {
        size_t nchunks = 0;
        for (; has_next && nchunks < BATCH_NCHUNKS &&
               (nchunks < nthreads || nchunks * slab->chunk_nbytes < BATCH_NBYTES);
             has_next = next_chunk(slab->region, slab->chunk_shape, next.start)) {
            slab->batch[nchunks] = (struct chunk){0};
            memcpy(slab->batch[nchunks].corner, next.start, next.rank * sizeof *next.start);
            if (!slab->writes)
                fetch_chunk(slab, &slab->batch[nchunks]);
            nchunks++;
        }
        sercat_in_parallel(context, nchunks, work_on_chunk, slab);
        for (size_t i = 0; i < nchunks; i++)
            ok &= finish_chunk(slab, &slab->batch[i]);
    }
    free(slab->batch);
    return ok;
}

/* Whether the dataset is filtered chunks of exactly these items, and every filter can run here. */
static bool find_chunks(struct slab *slab, hid_t memory_type)
{
    hid_t creation = H5Dget_create_plist(slab->dataset);
    hid_t type = H5Dget_type(slab->dataset);
    int rank = (int)slab->region->rank;
    unsigned options = 0;

    slab->nfilters = H5Pget_nfilters(creation);
    bool ok = H5Tequal(type, memory_type) > 0 && slab->nfilters > 0 &&
              slab->nfilters <= H5Z_MAX_NFILTERS &&
              H5Pget_chunk(creation, H5S_MAX_RANK, (hsize_t *)slab->chunk_shape) == rank &&
              H5Pget_chunk_opts(creation, &options) >= 0 && options == 0;
    for (int i = 0; ok && i < slab->nfilters; i++) {
        slab->filters[i] = filter_at(creation, (unsigned)i);
        ok = filter_can_run(&slab->filters[i]);
    }
    slab->item_nbytes = H5Tget_size(memory_type);
    slab->chunk_nbytes =
        sercat_shape_product(slab->region->rank, slab->chunk_shape, slab->item_nbytes);
    H5Tclose(type);
    H5Pclose(creation);
    return ok && slab->chunk_nbytes > 0 && slab->chunk_nbytes <= UINT32_MAX;
}

static bool transfer_through_library(const struct slab *slab, hid_t memory_type)
{
    const hsize_t *start = (const hsize_t *)slab->region->start;
    const hsize_t *shape = (const hsize_t *)slab->region->shape;
    hid_t space = H5Dget_space(slab->dataset);
    hid_t memory = H5Screate_simple((int)slab->region->rank, shape, NULL);
    bool ok =
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape, NULL) >= 0 &&
        (slab->writes
             ? H5Dwrite(slab->dataset, memory_type, memory, space, H5P_DEFAULT, slab->items)
             : H5Dread(slab->dataset, memory_type, memory, space, H5P_DEFAULT, slab->items)) >= 0;

    H5Sclose(memory);
    H5Sclose(space);
    return ok;
}

/* A region with a missing or damaged chunk goes to libhdf5, which fills or reports it. */
bool region_transfer(sercat_context *context, hid_t dataset, const sercat_element *element,
                     hid_t memory_type, bool writes, const sercat_region *region, void *items)
{
    struct slab slab = {dataset, writes, region, .items = items};

    /* In place of a pointer, a chunk holds a place in the file's heap. */
    if (!sercat_has_forms(element, SERCAT_POINTER_FORMS) && find_chunks(&slab, memory_type) &&
        transfer_chunks(context, &slab))
        return true;
    library_forget_error();
    return transfer_through_library(&slab, memory_type);
}
