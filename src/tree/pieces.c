#include "tree/private.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

/* Enough values to outweigh a hand-over, and few enough that their text stays in the cache. */
#define SLICE_NVALUES UINT64_C(8192)
#define SLICE_NPIECES 2
/* A shorter list of nodes is not divided, although its items may be. */
#define MIN_NCHILDREN 64
#define SAMPLE_DEPTH 3
#define SAMPLE_NMEMBERS 8

static pthread_mutex_t deferred_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned nentries;
static void (*failure_handler)(sercat_context *);

void deferred_enter(void)
{
    if (nentries++ == 0)
        pthread_mutex_lock(&deferred_lock);
}

void deferred_leave(void)
{
    if (--nentries == 0)
        pthread_mutex_unlock(&deferred_lock);
}

void deferred_on_failure(void (*handler)(sercat_context *))
{
    failure_handler = handler;
}

void deferred_give_up(sercat_context *context)
{
    static pthread_mutex_t first_failure = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&first_failure);
    if (failure_handler)
        failure_handler(context);
    abort();
}

bool node_is_deferred(const sercat_node *node)
{
    return list_source_of(node) || array_is_deferred(node);
}

/* ---- Pieces ---- */

/* Narrows an array to some of its rows, without reading them. shape gets its new shape. */
static void take_rows(sercat_array *array, uint64_t first, uint64_t nrows, uint64_t *shape)
{
    array->shape = memmove(shape, array->shape, array->rank * sizeof *shape);
    shape[0] = nrows;
    if (nrows == 0)
        array->data = "";
    else if (array->data)
        array->data = (const char *)array->data + first * array->strides[0];
    else
        array->offset += first * array->strides[0];
    if (array->data)
        array->deferred = NULL;
}

/* A piece of an array is a block. If one row is larger, the piece is the whole array, unread. */
static void load_rows(struct piece *piece, const sercat_node *list, uint64_t index)
{
    sercat_array *rows = &piece->packed.array;
    sercat_region region;

    piece->items = *list;
    piece->end = node_count(list);
    if (!array_is_deferred(list))
        return;
    array_start_pass(NULL, array_header(list));
    uint64_t nrows = array_is_deferred(list) ? array_block_nrows(array_header(list)) : 0;
    if (nrows == 0)
        return;
    piece->first = index - index % nrows;
    piece->end = MIN(piece->end, piece->first + nrows);
    *rows = *array_header(list);
    piece->shape = memory_allocate(rows->rank, sizeof *piece->shape);
    take_rows(rows, piece->first, piece->end - piece->first, piece->shape);
    region_of_array(rows, &region);
    piece->data = array_allocate(NULL, rows, array_nitems(rows));
    sercat_read_region(NULL, rows, &region, piece->data);
    rows->data = piece->data;
    rows->deferred = NULL;
    piece->items.value.packed = &piece->packed;
    piece->items.flags |= NODE_TRANSIENT;
}

void piece_load(struct piece *piece, const sercat_node *list, uint64_t index)
{
    if (index >= piece->first && index < piece->end)
        return;
    piece_free(piece);
    if (list_source_of(list))
        list_load_piece(piece, list, index);
    else
        load_rows(piece, list, index);
}

const sercat_node *piece_item(struct piece *piece, const sercat_node *list, uint64_t index,
                              struct cursor *cursor)
{
    if (index >= node_count(list))
        return NULL;
    piece_load(piece, list, index);
    *cursor = cursor_start_at(&piece->items, index - piece->first);
    cursor_next(cursor);
    return cursor->item;
}

bool piece_next(struct piece *piece, const sercat_node *list)
{
    if (piece->end == node_count(list))
        return false;
    piece_load(piece, list, piece->end);
    return true;
}

void piece_keep(struct piece *piece, sercat_context *context)
{
    if (piece->scratch)
        context_adopt(context, piece->scratch);
    piece->scratch = NULL;
}

void piece_free(struct piece *piece)
{
    free(piece->shape);
    free(piece->data);
    context_free(piece->scratch);
    *piece = (struct piece){0};
}

/* ---- Lasting slices ---- */

static const uint8_t *slice_bits(sercat_context *context, const uint8_t *bits, uint64_t first,
                                 uint64_t nbits)
{
    uint8_t *slice = sercat_allocate(context, (size_t)(nbits + 7) / 8);

    for (uint64_t i = 0; i < nbits; i++)
        slice[i / 8] |= (uint8_t)((bits[(first + i) / 8] >> (first + i) % 8 & 1) << i % 8);
    return slice;
}

static sercat_node slice_array(sercat_context *context, const sercat_node *list, uint64_t first,
                               uint64_t nrows)
{
    struct packed *packed = context_copy(context, list->value.packed, sizeof *packed);
    sercat_array *array = &packed->array;
    sercat_node slice = {.kind = SERCAT_LIST,
                         list->type,
                         NODE_PACKED | (list->flags & NODE_GUESSED),
                         .value.packed = packed};

    take_rows(array, first, nrows, sercat_allocate(context, array->rank * sizeof *array->shape));
    if (nrows == 0)
        return slice;
    if (packed->integer_bits)
        packed->integer_bits = slice_bits(context, packed->integer_bits, first, nrows);
    if (packed->spelling) {
        struct cursor cursor = cursor_start_spelled(list, first);
        cursor_next(&cursor);
        packed->first_spelling = node_spelling(cursor.item);
    }
    return slice;
}

sercat_node list_slice(sercat_context *context, const sercat_node *list, uint64_t first,
                       uint64_t end)
{
    if (array_header(list) && array_header(list)->rank > 0)
        return slice_array(context, list, first, end - first);
    sercat_node *items = sercat_allocate(context, (size_t)(end - first) * sizeof *items);
    struct piece piece = {0};

    for (uint64_t index = first; index < end;) {
        piece_load(&piece, list, index);
        piece_keep(&piece, context);
        struct cursor cursor = cursor_start_spelled(&piece.items, index - piece.first);
        for (; index < end && cursor_next(&cursor); index++)
            items[index - first] = node_lasting(context, cursor.item);
    }
    return node_container(SERCAT_LIST, items, end - first);
}

/* ---- Slices for the writers ---- */

/* A guess at the number of values, from a few of the first. At least 1. */
static uint64_t estimate(const sercat_node *node, unsigned depth)
{
    const sercat_array *array = array_header(node);
    uint64_t nvalues = 1;

    if (array)
        return 1 + array_nitems(array) * (1 + array->element->nfields);
    if (list_source_of(node))
        return 8 * SLICE_NVALUES;
    if (!node_is_container(node) || node->length == 0 || depth == 0)
        return 1;
    uint32_t nsampled = node->length < SAMPLE_NMEMBERS ? node->length : SAMPLE_NMEMBERS;
    for (uint32_t i = 0; i < nsampled; i++)
        nvalues += estimate(&node_parts(node)[i], depth - 1);
    return nvalues * node->length / nsampled;
}

bool slices_can_divide(const sercat_node *container)
{
    if (container->kind != SERCAT_LIST || node_has(container, NODE_HAS_RUNS))
        return false;
    return list_source_of(container) ||
           node_count(container) >= (node_has(container, NODE_PACKED) ? 2 : MIN_NCHILDREN);
}

struct slicing {
    const sercat_node *items;
    uint64_t offset;
    slice_writer *writer;
    const void *state;
};

static void write_range(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct slicing *slicing = state;

    slicing->writer(output, (struct slice){slicing->items, first, end, slicing->offset},
                    slicing->state);
}

static void write_in_ranges(sercat_output *output, const struct slicing *slicing)
{
    uint64_t count = node_count(slicing->items);
    uint64_t nvalues_each = slices_can_divide(slicing->items)
                                ? estimate(slicing->items, SAMPLE_DEPTH) / count
                                : UINT64_MAX;

    if (nvalues_each > 4 * SLICE_NVALUES)
        write_range(output, 0, count, slicing);
    else
        output_in_parallel(output, count, 1 + SLICE_NVALUES / (nvalues_each > 0 ? nvalues_each : 1),
                           write_range, slicing);
}

/* Each thread reads the pieces that it writes. The state's items are the whole list. */
static void write_pieces(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct slicing *slicing = state;
    struct piece piece = {0};

    for (uint64_t number = first; number < end; number++) {
        piece_load(&piece, slicing->items, list_source_of(slicing->items)->cuts[number].first);
        slicing->writer(output,
                        (struct slice){&piece.items, 0, piece.end - piece.first, piece.first},
                        slicing->state);
    }
    piece_free(&piece);
}

void slices_write(sercat_output *output, const sercat_node *container, slice_writer *writer,
                  const void *state)
{
    const struct list_source *source = list_source_of(container);
    struct slicing slicing = {container, 0, writer, state};
    struct piece piece = {0};

    if (source) {
        output_in_parallel(output, source->npieces, SLICE_NPIECES, write_pieces, &slicing);
    } else if (!array_is_deferred(container)) {
        write_in_ranges(output, &slicing);
    } else {
        while (output->error_number == 0 && piece_next(&piece, container))
            write_in_ranges(output, &(struct slicing){&piece.items, piece.first, writer, state});
        piece_free(&piece);
    }
}
