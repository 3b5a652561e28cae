/*
 * A directory of torch.distributed.checkpoint. Its pickle .metadata lists the values, the chunks
 * that each tensor is cut into, and the bytes of a .distcp file that hold each chunk or other value
 * as a whole file of torch.save.
 */
#ifndef SERCAT_ENCODINGS_PICKLE_DISTRIBUTED_H
#define SERCAT_ENCODINGS_PICKLE_DISTRIBUTED_H

#include "base/hash_table.h"
#include "tree/blocks.h"

/* ---- distributed_chunks.c ---- */

#define CHUNKS_OVERLAP "two chunks of this tensor overlap"

/* A box of a tensor that is not empty. */
struct chunk {
    const uint64_t *start;
    const sercat_array *array;
};

/*
 * What keeps the chunks from being exactly the items of a tensor, or NULL. They must lie inside it.
 * Changes their order.
 */
const char *chunks_find_fault(struct chunk *chunks, size_t nchunks, const sercat_array *tensor);

/* The tensor, whose items are read from chunks without a fault when they are needed. */
const sercat_array *chunks_join(sercat_context *context, const struct chunk *chunks, size_t nchunks,
                                const sercat_array *tensor);

/* ---- distributed_nesting.c ---- */

/* Values that have been put at paths. Set the context, zero the rest, and free the table. */
struct nesting {
    sercat_context *context;
    struct pointer_table branches; /* by their parent and their name or index */
};

/* False, unreported, if path is no list of names and indices, or if its place is taken. */
bool nesting_put(struct nesting *nesting, const sercat_node *path, sercat_node value);
/* The record of all values. A list has null where nothing was put. */
sercat_node *nesting_finish(struct nesting *nesting);

#endif
