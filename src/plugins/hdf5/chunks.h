/* Compressed datasets. The host compresses their chunks, since libhdf5 would use only one thread.
 */
#ifndef SERCAT_PLUGINS_HDF5_CHUNKS_H
#define SERCAT_PLUGINS_HDF5_CHUNKS_H

#include "hdf5_plugin.h"

struct chunks {
    size_t rank;
    const uint64_t *shape; /* of the dataset */
    size_t item_nbytes;
    hsize_t extents[H5S_MAX_RANK]; /* of a chunk */
};

/* For a dataset of rank 1 or more that is not empty. */
struct chunks chunks_plan(size_t rank, const uint64_t *shape, size_t item_nbytes);

/* Fills a dataset that has those chunks and the deflate filter alone, from row-major items. */
bool chunks_write(sercat_context *context, const struct chunks *chunks, hid_t dataset,
                  const void *items);

#endif
