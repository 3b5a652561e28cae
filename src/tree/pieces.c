#include "tree/private.h"

#include <stdlib.h>

/* Enough values to outweigh a hand-over, and few enough that their text stays in the cache. */
#define SLICE_NVALUES UINT64_C(8192)
#define SLICE_NPIECES 2
/* A shorter list of nodes leaves the dividing to its items. */
#define MIN_NCHILDREN 64
#define SAMPLE_DEPTH 3
#define SAMPLE_NMEMBERS 8

pthread_mutex_t deferred_lock = PTHREAD_MUTEX_INITIALIZER;
static void (*failure_handler)(sercat_context *);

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

void piece_load(struct piece *piece, const sercat_node *list, uint64_t index)
{
    if (index >= piece->first && index < piece->end)
        return;
    piece_free(piece);
    if (list_source_of(list))
        list_load_piece(piece, list, index);
    else
        array_load_piece(piece, list, index);
}

const sercat_node *piece_item(struct piece *piece, const sercat_node *list, uint64_t index)
{
    if (index >= node_count(list))
        return NULL;
    piece_load(piece, list, index);
    return &node_parts(&piece->items)[index - piece->first];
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

static const void *copy_rows(sercat_context *context, const sercat_node *list, uint64_t first,
                             uint64_t nrows)
{
    /* The first read holds the array to --max-size. */
    struct piece piece = {0};
    piece_load(&piece, list, first);
    char *rows = sercat_allocate(context, (size_t)nrows * array_header(list)->strides[0]);
    char *next = rows;

    for (uint64_t end = first + nrows; first < end; first = piece.end) {
        piece_load(&piece, list, first);
        next = array_copy_rows(array_of(&piece.items), first - piece.first,
                               (end < piece.end ? end : piece.end) - first, next);
    }
    piece_free(&piece);
    return rows;
}

static sercat_node slice_array(sercat_context *context, const sercat_node *list, uint64_t first,
                               uint64_t nrows)
{
    struct packed *packed = sercat_allocate(context, sizeof *packed);
    sercat_array *array = &packed->array;
    sercat_node slice = {.kind = SERCAT_LIST,
                         list->type,
                         NODE_PACKED | (list->flags & NODE_GUESSED),
                         .value.packed = packed};

    *packed = *list->value.packed;
    packed->deferred = NULL;
    uint64_t *shape = sercat_allocate(context, array->rank * sizeof *shape);
    array->shape = memcpy(shape, array->shape, array->rank * sizeof *shape);
    shape[0] = nrows;
    if (nrows == 0)
        return slice;
    array->data = array_is_deferred(list)
                      ? copy_rows(context, list, first, nrows)
                      : (const char *)array_of(list)->data + first * array->strides[0];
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
