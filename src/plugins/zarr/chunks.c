/*
 * Reading rows of an array from its chunks. This goes through the chunks that exist, not through
 * the grid, which a few bytes of metadata can make endless.
 */
#include "zarr_plugin.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NTASKS 64
#define MAX_PENDING_NBYTES (8 << 20)

/* ---- Keys ---- */

enum key_match {
    KEY_NONE,
    KEY_PARTIAL, /* a directory of chunks */
    KEY_WHOLE
};

static uint64_t grid_extent(const struct zarr_array *array, size_t axis)
{
    return (array->shape[axis] - 1) / array->chain.shape[axis] + 1;
}

/* Finds a chunk's place in the grid, in row-major order. Zarr ignores chunks beyond the shape. */
static enum key_match match_key(const struct zarr_array *array, const char *key, uint64_t *place)
{
    *place = 0;
    if (array->keys_begin_with_c && *key++ != 'c')
        return KEY_NONE;
    if (array->storage.rank == 0)
        return strcmp(key, array->keys_begin_with_c ? "" : "0") == 0 ? KEY_WHOLE : KEY_NONE;
    for (size_t axis = 0; axis < array->storage.rank; axis++) {
        char *end;

        if (*key == '\0')
            return array->separator == '/' ? KEY_PARTIAL : KEY_NONE;
        if ((axis > 0 || array->keys_begin_with_c) && *key++ != array->separator)
            return KEY_NONE;
        if (!isdigit((unsigned char)*key) || (*key == '0' && isdigit((unsigned char)key[1])))
            return KEY_NONE;

        uint64_t index = strtoull(key, &end, 10);
        if (index >= grid_extent(array, axis))
            return KEY_NONE;
        *place = *place * grid_extent(array, axis) + index;
        key = end;
    }
    return *key == '\0' ? KEY_WHOLE : KEY_NONE;
}

/* The reverse. Also finds the index of the chunk's first item. */
static const char *make_key(sercat_context *context, const struct zarr_array *array, uint64_t place,
                            uint64_t *origin)
{
    const char *key = "";

    if (array->storage.rank == 0)
        return array->keys_begin_with_c ? "c" : "0";
    for (size_t axis = array->storage.rank; axis-- > 0; place /= grid_extent(array, axis)) {
        uint64_t index = place % grid_extent(array, axis);

        origin[axis] = index * array->chain.shape[axis];
        key = text_printf(context, "%c%" PRIu64 "%s", array->separator, index, key);
    }
    return array->keys_begin_with_c ? text_printf(context, "c%s", key) : key + 1;
}

static bool note_chunk(sercat_context *context, struct zarr_array *array, uint64_t place)
{
    if (array->nchunks == array->capacity) {
        uint64_t *chunks = reallocarray(array->chunks, 2 * array->capacity + 1, sizeof *chunks);

        if (!chunks)
            return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "out of memory");
        array->chunks = chunks;
        array->capacity = 2 * array->capacity + 1;
    }
    array->chunks[array->nchunks++] = place;
    return true;
}

/* prefix is empty, or the key of a directory of chunks. */
static bool list_directory(sercat_context *context, struct zarr_array *array, const char *prefix)
{
    const sercat_input *directory = array->node.directory;
    uint64_t place;

    if (*prefix)
        directory = sercat_input_open(context, directory, prefix);

    const char *const *names = directory ? sercat_input_list(context, directory) : NULL;
    for (; names && *names; names++) {
        const char *key = *prefix ? text_printf(context, "%s/%s", prefix, *names) : *names;

        if (array->may_be_nested && array->nchunks == 0 && key[strspn(key, "0123456789")] == '\0')
            array->separator = '/';

        enum key_match match = match_key(array, key, &place);

        if ((match == KEY_PARTIAL && !list_directory(context, array, key)) ||
            (match == KEY_WHOLE && !note_chunk(context, array, place)))
            return false;
    }
    return names != NULL;
}

static int compare_places(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static bool list_chunks(sercat_context *context, struct zarr_array *array)
{
    if (array->is_listed)
        return true;
    array->nchunks = 0;
    array->is_listed = list_directory(context, array, "");
    if (array->nchunks > 0)
        qsort(array->chunks, array->nchunks, sizeof *array->chunks, compare_places);
    return array->is_listed;
}

/* The number of chunks that come before a row of the grid. */
static size_t count_before(const struct zarr_array *array, uint64_t grid_row)
{
    uint64_t place = grid_row;
    size_t low = 0;

    for (size_t axis = 1; axis < array->storage.rank; axis++)
        place *= grid_extent(array, axis);
    for (size_t high = array->nchunks; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (array->chunks[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- Decoding on all threads ---- */

struct chunk_task {
    struct zarr_chunk chunk;
    const char *key;
    const sercat_input *file;
    const char *fault;
};

struct chunk_batch {
    struct zarr_rows rows;
    struct zarr_node node;     /* the array's, with the context of this reading */
    struct chunk_task current; /* the file that is being divided into tasks */
    struct chunk_task tasks[MAX_NTASKS];
    size_t ntasks;
    size_t nbytes;
};

static void run_task(void *state, uint64_t index)
{
    struct chunk_batch *batch = state;

    batch->tasks[index].fault = chunk_decode(&batch->rows, &batch->tasks[index].chunk);
}

/* On a fault, the task that has it becomes the current one. */
static const char *run_tasks(struct chunk_batch *batch)
{
    size_t ntasks = batch->ntasks;

    if (batch->rows.context) {
        for (size_t i = 0; i < ntasks; i++)
            run_task(batch, i);
    } else {
        sercat_in_parallel(batch->node.context, ntasks, run_task, batch);
    }
    batch->ntasks = 0;
    batch->nbytes = 0;
    for (size_t i = 0; i < ntasks; i++) {
        sercat_input_release(batch->tasks[i].file);
        if (batch->tasks[i].fault) {
            batch->current = batch->tasks[i];
            return batch->current.fault;
        }
    }
    return NULL;
}

static const char *add_task(void *state, const struct zarr_chunk *chunk)
{
    struct chunk_batch *batch = state;

    batch->tasks[batch->ntasks] = batch->current;
    batch->tasks[batch->ntasks++].chunk = *chunk;
    batch->nbytes += chunk->nbytes;
    return batch->ntasks == MAX_NTASKS || batch->nbytes >= MAX_PENDING_NBYTES ? run_tasks(batch)
                                                                              : NULL;
}

static bool check_fault(const struct chunk_batch *batch, const char *fault)
{
    return !fault || node_report(&batch->node, SERCAT_INVALID,
                                 "chunk %s is truncated or damaged: %s", batch->current.key, fault);
}

/* Whether the chunks in a shard can be read without the rest of it. */
static bool is_divisible(const struct chain *chain)
{
    return chain->inner && chain->nsteps == 0;
}

static bool add_file(struct chunk_batch *batch, uint64_t place)
{
    const struct zarr_array *array = batch->rows.array;
    struct zarr_chunk chunk = {.chain = &array->chain};

    batch->current.key = make_key(batch->node.context, array, place, chunk.origin);
    batch->current.file =
        sercat_input_open(batch->node.context, array->node.directory, batch->current.key);
    if (!batch->current.file)
        return false;
    chunk.bytes = sercat_input_bytes(batch->current.file, &chunk.nbytes);
    if (!chunk.bytes)
        return check_fault(batch, "it is a directory");
    return check_fault(batch, is_divisible(&array->chain)
                                  ? shard_each(&batch->rows, &chunk, add_task, batch)
                                  : add_task(batch, &chunk));
}

/* ---- Rows. An array of rank 0 has one. ---- */

static bool has_pointers(const sercat_element *element)
{
    return element->form == SERCAT_FORM_STRING || element->form == SERCAT_FORM_SEQUENCE;
}

static bool read_rows(sercat_context *context, void *state, uint64_t first, uint64_t nrows,
                      void *items)
{
    struct zarr_array *array = state;
    size_t rank = array->storage.rank;
    uint64_t chunk_nrows = rank > 0 ? array->chain.shape[0] : 1;
    size_t nitems = rank > 0 ? count_items(rank - 1, array->shape + 1, nrows) : 1;
    struct chunk_batch batch = {
        .rows = {array, first, first + nrows, items,
                 (size_t)sercat_option(context, SERCAT_OPTION_MAX_SIZE),
                 has_pointers(array->storage.element) ? context : NULL},
        .node = {context, .path = array->node.path},
    };

    if (!list_chunks(context, array))
        return false;
    fill_repeat(array->stored_fill, array->item_nbytes, items, nitems);

    size_t end = count_before(array, (first + nrows - 1) / chunk_nrows + 1);
    for (size_t i = count_before(array, first / chunk_nrows); i < end; i++) {
        if (!add_file(&batch, array->chunks[i]))
            return false;
    }
    if (!check_fault(&batch, run_tasks(&batch)))
        return false;
    sercat_swap_items(array->storage.element, items, nitems);
    return true;
}

/* Moves *next past the strings that it adds. */
static bool add_strings(sercat_builder *builder, const sercat_sequence **next, size_t rank,
                        const uint64_t *shape)
{
    if (rank == 0) {
        const sercat_sequence *string = (*next)++;

        sercat_add_string(builder, string->items ? string->items : "", string->nitems);
        return true;
    }

    bool ok = sercat_begin_list(builder);
    for (uint64_t i = 0; ok && i < *shape; i++)
        ok = add_strings(builder, next, rank - 1, shape + 1);
    return ok && sercat_end(builder);
}

static bool add_at_once(struct zarr_array *array, sercat_builder *builder)
{
    const sercat_storage *storage = &array->storage;
    uint64_t nitems = count_items(storage->rank, array->shape, 1);
    void *items = sercat_allocate_array(array->node.context, nitems, array->item_nbytes);

    if (!items || (nitems > 0 && !read_rows(array->node.context, array, 0,
                                            storage->rank > 0 ? array->shape[0] : 1, items)))
        return false;
    sercat_set_storage(builder, storage);
    if (storage->element->form == SERCAT_FORM_STRING)
        return add_strings(builder, &(const sercat_sequence *){items}, storage->rank, array->shape);
    sercat_add_items(builder, storage->element, items, storage->rank, array->shape,
                     SERCAT_ROW_MAJOR);
    return true;
}

static void forget_chunks(void *array)
{
    free(((struct zarr_array *)array)->chunks);
}

bool chunks_add_array(struct zarr_array *array, sercat_builder *builder)
{
    const sercat_element *element = array->storage.element;
    /* Opening a member of a ZIP archive checks all of it, so a shard there is read in one go. */
    const struct chain *unit =
        is_divisible(&array->chain) && !array->node.is_zipped ? array->chain.inner : &array->chain;

    sercat_on_close(array->node.context, forget_chunks, array);
    if (!sercat_can_pack(element) || array->storage.rank == 0)
        return add_at_once(array, builder);
    sercat_set_storage(builder, &array->storage);
    sercat_add_deferred_array(
        builder, element, array->storage.rank, array->shape,
        &(sercat_source){.read = read_rows, .state = array, .step = unit->shape[0]});
    return true;
}
