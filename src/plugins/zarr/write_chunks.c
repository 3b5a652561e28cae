/* Cutting a dataset into chunks, a block at a time, and compressing on all threads. */
#include "zarr_plugin.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NCHUNKS 64
#define MAX_PENDING_NBYTES (4 << 20)

struct new_chunk {
    const char *key;
    struct chunk_data data; /* its memory is NULL if encoding failed */
};

struct chunk_writer {
    const struct zarr_target *target;
    const struct zarr_plan *plan;
    size_t item_nbytes;
    size_t chunk_nitems;

    struct new_chunk pending[MAX_NCHUNKS];
    size_t npending;
    size_t pending_nbytes;
};

/* ---- Encoding, on any thread ---- */

static void join_items(const sercat_element *element, struct chunk_data *data)
{
    const sercat_sequence *items = (const void *)data->bytes;
    size_t nitems = data->nbytes / sizeof *items;
    size_t unit_nbytes = element->item ? element->item->nbytes : 1;
    size_t nbytes = sizeof(uint32_t) * (1 + nitems);

    for (size_t i = 0; i < nitems; i++)
        nbytes += items[i].nitems * unit_nbytes;

    uint8_t *memory = nbytes <= UINT32_MAX ? malloc(nbytes) : NULL;
    uint8_t *next =
        memory ? mempcpy(memory, &(uint32_t){(uint32_t)nitems}, sizeof(uint32_t)) : NULL;
    for (size_t i = 0; next && i < nitems; i++) {
        uint32_t length = (uint32_t)(items[i].nitems * unit_nbytes);

        next = mempcpy(next, &length, sizeof length);
        next = length > 0 ? mempcpy(next, items[i].items, length) : next;
    }
    chunk_data_replace(data, memory, nbytes);
}

static void shuffle(size_t item_nbytes, struct chunk_data *data)
{
    uint8_t *memory = malloc(data->nbytes);

    if (memory)
        codec_shuffle(data->bytes, memory, data->nbytes, item_nbytes);
    chunk_data_replace(data, memory, data->nbytes);
}

static void compress(const struct zarr_plan *plan, struct chunk_data *data)
{
    enum codec codec = plan->compressor->codec;
    uint32_t header = (uint32_t)data->nbytes;
    size_t header_nbytes = codec == CODEC_LZ4 ? sizeof header : 0;
    size_t capacity = codec_bound(data->nbytes);
    uint8_t *memory = malloc(header_nbytes + capacity);
    size_t nbytes = memory ? codec_encode(codec, &plan->settings, data->bytes, data->nbytes,
                                          mempcpy(memory, &header, header_nbytes), capacity)
                           : CODEC_FAILED;

    if (nbytes == CODEC_FAILED) {
        free(memory);
        memory = NULL;
    }
    chunk_data_replace(data, memory, header_nbytes + nbytes);
}

static void encode(void *state, uint64_t index)
{
    struct chunk_writer *writer = state;
    const struct zarr_plan *plan = writer->plan;
    struct chunk_data *data = &writer->pending[index].data;

    if (plan->has_lengths)
        join_items(plan->storage.element, data);
    else
        sercat_swap_items(plan->storage.element, data->memory, writer->chunk_nitems);
    if (plan->storage.is_shuffled)
        shuffle(writer->item_nbytes, data);
    if (plan->compressor && data->memory)
        compress(plan, data);
}

/* Frees the pending chunks, after writing them if ok. */
static bool flush(struct chunk_writer *writer, bool ok)
{
    sercat_context *context = writer->target->context;

    if (ok)
        sercat_in_parallel(context, writer->npending, encode, writer);
    for (size_t i = 0; i < writer->npending; i++) {
        const struct new_chunk *chunk = &writer->pending[i];

        if (ok && !chunk->data.memory)
            ok = sercat_report(
                context, SERCAT_UNSUPPORTED, NULL, writer->plan->storage.path,
                "cannot encode chunks of this size with these settings; try --compress");
        ok = ok && sercat_write_file(writer->target->output,
                                     text_format(context, "%s%s", writer->target->path, chunk->key),
                                     chunk->data.bytes, chunk->data.nbytes);
        free(chunk->data.memory);
    }
    writer->npending = 0;
    writer->pending_nbytes = 0;
    return ok;
}

/* ---- Cutting ---- */

/* A chunk that is nothing but the fill value is left out. */
static bool add_chunk(struct chunk_writer *writer, const sercat_region *box,
                      const sercat_block *block)
{
    sercat_context *context = writer->target->context;
    const sercat_storage *storage = &writer->plan->storage;
    size_t item_nbytes = writer->item_nbytes;
    uint8_t *items = calloc(writer->chunk_nitems, item_nbytes);
    size_t nbytes = writer->chunk_nitems * item_nbytes;

    if (!items)
        return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "out of memory");
    fill_repeat(storage->fill, item_nbytes, items, writer->chunk_nitems);
    sercat_copy_overlap(item_nbytes, &block->region, block->items, box, items);
    if (storage->fill && memcmp(items, storage->fill, item_nbytes) == 0 &&
        memcmp(items, items + item_nbytes, nbytes - item_nbytes) == 0) {
        free(items);
        return true;
    }

    struct new_chunk *chunk = &writer->pending[writer->npending++];
    int64_t nthreads = writer->plan->compressor ? sercat_option(context, SERCAT_OPTION_THREADS) : 1;
    chunk->key = keys_spell(context, (struct key_style){.separator = '.'}, box->rank, box->shape,
                            box->start);
    chunk->data = (struct chunk_data){items, nbytes, .memory = items};
    writer->pending_nbytes += nbytes;
    return (writer->npending < MAX_NCHUNKS && (writer->pending_nbytes < MAX_PENDING_NBYTES ||
                                               (int64_t)writer->npending < nthreads)) ||
           flush(writer, true);
}

static bool add_block(const sercat_block *block, void *state)
{
    struct chunk_writer *writer = state;
    const sercat_region *region = &block->region;
    sercat_region box = *region;

    for (size_t axis = 0; axis < box.rank; axis++)
        box.shape[axis] = writer->plan->storage.chunks[axis];
    do {
        if (!add_chunk(writer, &box, block))
            return false;
    } while (next_chunk(region, box.shape, box.start));
    /* What strings and sequences point to does not outlast the block. */
    return !writer->plan->has_lengths || flush(writer, true);
}

bool chunks_write(const struct zarr_target *target, const struct zarr_plan *plan,
                  const sercat_node *dataset)
{
    sercat_storage storage = plan->storage;
    sercat_element element = *storage.element;

    /* A string then comes with its length, and may hold NUL. */
    if (plan->has_lengths) {
        element.nbytes = sizeof(sercat_sequence);
        storage.element = &element;
    }

    struct chunk_writer writer = {
        target,
        plan,
        .item_nbytes = element.nbytes,
        .chunk_nitems = sercat_shape_product(storage.rank, storage.chunks, 1),
    };
    return sercat_shape_product(storage.rank, storage.shape, element.nbytes) == 0 ||
           flush(&writer, sercat_each_item_block(target->context, dataset, &storage, storage.chunks,
                                                 add_block, &writer));
}
