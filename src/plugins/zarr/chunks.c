/*
 * Reading a region of an array from its chunks, on all threads. This goes through the chunks that
 * exist, not through the grid, which a few bytes of metadata can make endless.
 */
#include "zarr_plugin.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NTASKS 64
#define MAX_PENDING_NBYTES (8 << 20)

struct chunk_task {
    struct zarr_chunk chunk;
    struct stored_chunk *stored;
    const char *key;
    const sercat_input *file;
    const char *fault;
};

struct chunk_batch {
    sercat_context *context;
    struct zarr_array *array;
    struct zarr_region region;
    struct chunk_task current; /* the file that is being divided into tasks */
    struct chunk_task tasks[MAX_NTASKS];
    size_t ntasks;
    size_t nbytes;
    bool has_failed;
};

/* Under validate the read goes on, so that every damaged chunk is listed. */
static void check_fault(struct chunk_batch *batch, const struct chunk_task *task, const char *fault)
{
    bool goes_on = sercat_option(batch->context, SERCAT_OPTION_VALIDATING);

    if (!fault || batch->has_failed || (goes_on && task->stored->is_reported))
        return;
    node_report(&(struct zarr_node){batch->context, .path = batch->array->node.path},
                SERCAT_INVALID, "chunk %s is truncated or damaged: %s", task->key, fault);
    task->stored->is_reported = goes_on;
    batch->has_failed = !goes_on;
}

static void run_task(void *state, uint64_t index)
{
    struct chunk_batch *batch = state;

    batch->tasks[index].fault = chunk_decode(&batch->region, &batch->tasks[index].chunk);
}

static void run_tasks(struct chunk_batch *batch)
{
    if (batch->region.context) {
        for (size_t i = 0; i < batch->ntasks; i++)
            run_task(batch, i);
    } else {
        sercat_in_parallel(batch->context, batch->ntasks, run_task, batch);
    }
    for (size_t i = 0; i < batch->ntasks; i++) {
        sercat_input_release(batch->tasks[i].file);
        check_fault(batch, &batch->tasks[i], batch->tasks[i].fault);
    }
    batch->ntasks = 0;
    batch->nbytes = 0;
}

static const char *add_task(void *state, const struct zarr_chunk *chunk)
{
    struct chunk_batch *batch = state;

    batch->tasks[batch->ntasks] = batch->current;
    batch->tasks[batch->ntasks++].chunk = *chunk;
    batch->nbytes += chunk->nbytes;
    if (batch->ntasks == MAX_NTASKS || batch->nbytes >= MAX_PENDING_NBYTES)
        run_tasks(batch);
    return NULL;
}

/* Whether the chunks in a shard can be read without the rest of it. */
static bool is_divisible(const struct chain *chain)
{
    return chain->inner && chain->nsteps == 0;
}

static void add_file(struct chunk_batch *batch, struct stored_chunk *stored)
{
    const struct zarr_array *array = batch->array;
    struct zarr_chunk chunk = {.chain = &array->chain};
    const char *fault = "it is a directory";

    keys_locate(array, stored->place, chunk.origin);
    if (!chunk_overlaps(&batch->region, &chunk))
        return;
    batch->current.stored = stored;
    batch->current.key = keys_spell(batch->context, array->keys, array->storage.rank,
                                    array->chain.shape, chunk.origin);
    batch->current.file =
        sercat_input_open(batch->context, array->node.directory, batch->current.key);
    if (!batch->current.file) {
        batch->has_failed = !sercat_option(batch->context, SERCAT_OPTION_VALIDATING);
        return;
    }
    chunk.bytes = sercat_input_bytes(batch->current.file, &chunk.nbytes);
    if (chunk.bytes)
        fault = is_divisible(&array->chain) ? shard_each(&batch->region, &chunk, add_task, batch)
                                            : add_task(batch, &chunk);
    check_fault(batch, &batch->current, fault);
}

static bool read_region(sercat_context *context, void *state, const sercat_region *box, void *items)
{
    struct zarr_array *array = state;
    const sercat_element *element = array->storage.element;
    size_t nitems = sercat_shape_product(box->rank, box->shape, 1);
    uint64_t last[MAX_RANK];
    struct chunk_batch batch = {
        context,
        array,
        .region = {array, box, items, (size_t)sercat_option(context, SERCAT_OPTION_MAX_SIZE),
                   sercat_has_forms(element, SERCAT_POINTER_FORMS) ? context : NULL},
    };

    if (!keys_list(context, array))
        return false;
    fill_repeat(array->stored_fill, array->item_nbytes,
                memset(items, 0, nitems * array->item_nbytes), nitems);
    for (size_t axis = 0; axis < box->rank; axis++)
        last[axis] = box->start[axis] + box->shape[axis] - 1;
    size_t end = keys_find(array, last);
    for (size_t i = keys_find(array, box->start);
         !batch.has_failed && i <= end && i < array->nchunks; i++)
        add_file(&batch, &array->chunks[i]);
    run_tasks(&batch);
    sercat_swap_items(element, items, nitems);
    return !batch.has_failed && (element->form == SERCAT_FORM_SEQUENCE ||
                                 sercat_check_long_doubles(context, element, items, nitems));
}

static void forget_chunks(void *array)
{
    free(((struct zarr_array *)array)->chunks);
}

bool chunks_add_array(struct zarr_array *array, sercat_builder *builder)
{
    sercat_context *context = array->node.context;
    sercat_element *element = keep_copy(context, array->storage.element, sizeof *element);
    /* Opening a member of a ZIP archive checks all of it, so a shard there is read in one go. */
    const struct chain *unit =
        is_divisible(&array->chain) && !array->node.is_zipped ? array->chain.inner : &array->chain;

    sercat_on_close(context, forget_chunks, array);
    if (sercat_option(context, SERCAT_OPTION_VALIDATING) && !keys_list(context, array))
        return false;
    element->nbytes = array->item_nbytes;
    array->details.array = array;
    array->storage.count_chunks = keys_count;
    sercat_set_storage(builder, &array->storage);
    sercat_add_deferred_items(builder, element, array->storage.rank, array->shape,
                              &(sercat_region_source){read_region, array, unit->shape});
    return true;
}
