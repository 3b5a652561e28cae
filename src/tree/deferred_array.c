/* Deferred arrays and their pieces, of pieces.h and sercat/plugin.h. */
#include "tree/builder.h"
#include "tree/private.h"

#include <stdlib.h>

/* Enough for several threads to decompress a chunk each. */
#define PIECE_NBYTES ((size_t)4 << 20)

struct deferred {
    sercat_context *context;
    sercat_source source;
    uint64_t piece_nrows;
    bool is_charged;    /* against --max-size */
    const void *whole;  /* all rows, once array_load() has read them */
    struct piece ahead; /* what sercat_read_rows() has read, but not yet handed out */
};

static struct deferred *deferred_of(const sercat_node *node)
{
    return node_has(node, NODE_PACKED) ? node->value.packed->deferred : NULL;
}

bool array_is_deferred(const sercat_node *node)
{
    return deferred_of(node) && !deferred_of(node)->whole;
}

/*
 * Rows on the heap, or NULL after a report. The first read counts the whole array against
 * --max-size, since going through it takes time even where it takes no memory.
 */
static void *read_rows(const struct packed *packed, uint64_t first, uint64_t nrows)
{
    struct deferred *deferred = packed->deferred;
    sercat_context *context = deferred->context;
    size_t row_nbytes = packed->array.strides[0];

    if (!deferred->is_charged && !context_charge(context, packed->array.shape[0], row_nbytes))
        return NULL;
    deferred->is_charged = true;
    void *rows = memory_allocate(nrows, row_nbytes);
    sercat_context *scratch = context_new_scratch(context);
    bool ok = deferred->source.read(scratch, deferred->source.state, first, nrows, rows);
    context_copy_problems(context, scratch);
    context_free(scratch);
    if (ok)
        return rows;
    if (!context_first_error(context))
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "the reader of an array failed and gave no reason");
    context->is_damaged = true;
    if (context->settings.outlives_damage)
        return memset(rows, 0, nrows * row_nbytes);
    free(rows);
    return NULL;
}

void array_load(const struct packed *packed)
{
    struct deferred *deferred = packed->deferred;

    pthread_mutex_lock(&deferred_lock);
    if (!deferred->whole) {
        void *rows = read_rows(packed, 0, packed->array.shape[0]);
        if (!rows)
            deferred_give_up(deferred->context);
        arena_adopt(&deferred->context->arena, rows, 0);
        deferred->whole = rows;
    }
    if (packed->array.data != deferred->whole)
        ((struct packed *)packed)->array.data = deferred->whole;
    pthread_mutex_unlock(&deferred_lock);
}

/* Sets the piece's items to an array's rows from first to the piece's end. They lie at data. */
static void set_rows(struct piece *piece, const sercat_array *array, const char *data,
                     uint64_t first)
{
    if (!piece->shape)
        piece->shape = memory_allocate(array->rank, sizeof *piece->shape);
    memcpy(piece->shape, array->shape, array->rank * sizeof *piece->shape);
    piece->shape[0] = piece->end - first;
    piece->first = first;
    piece->packed.array =
        (sercat_array){array->element, data, array->rank, piece->shape, array->strides};
    piece->items.value.packed = &piece->packed;
    piece->items.flags |= NODE_TRANSIENT;
}

static bool try_load(struct piece *piece, const sercat_node *list, uint64_t index)
{
    if (index >= piece->first && index < piece->end)
        return true;
    piece_free(piece);
    piece->items = *list;
    piece->end = node_count(list);
    if (!array_is_deferred(list))
        return true;
    uint64_t nrows = deferred_of(list)->piece_nrows;
    uint64_t first = index - index % nrows;
    if (piece->end - first > nrows)
        piece->end = first + nrows;
    pthread_mutex_lock(&deferred_lock);
    piece->data = read_rows(list->value.packed, first, piece->end - first);
    pthread_mutex_unlock(&deferred_lock);
    set_rows(piece, array_header(list), piece->data, piece->data ? first : piece->end);
    return piece->data != NULL;
}

void array_load_piece(struct piece *piece, const sercat_node *array, uint64_t index)
{
    if (!try_load(piece, array, index))
        deferred_give_up(deferred_of(array)->context);
}

void piece_load_from(struct piece *piece, const sercat_node *array, uint64_t index)
{
    piece_load(piece, array, index);
    const sercat_array *rows = array_of(&piece->items);
    set_rows(piece, array_header(array),
             (const char *)rows->data + (index - piece->first) * rows->strides[0], index);
}

/* ---- For plugins ---- */

const sercat_array *sercat_array_header(const sercat_node *node)
{
    bool is_typed_list = node && node->kind == SERCAT_LIST && node->type != SERCAT_TYPE_NONE;
    const sercat_array *array = is_typed_list ? array_header(node) : NULL;

    return array && array->rank > 0 ? array : NULL;
}

bool sercat_read_rows(const sercat_node *node, uint64_t first, uint64_t nrows, void *rows)
{
    struct piece own = {0};
    struct piece *piece = deferred_of(node) ? &deferred_of(node)->ahead : &own;
    uint64_t end = first + nrows;

    for (; first < end; first = piece->end) {
        if (!try_load(piece, node, first))
            return false;
        rows = array_copy_rows(array_of(&piece->items), first - piece->first,
                               (end < piece->end ? end : piece->end) - first, rows);
    }
    if (end == piece->end)
        piece_free(piece);
    return true;
}

static bool can_read_all(const sercat_node *list)
{
    struct piece piece = {0};
    bool ok = true;

    while (ok && piece.end < node_count(list))
        ok = try_load(&piece, list, piece.end);
    piece_free(&piece);
    return ok;
}

static void release(void *piece)
{
    piece_free(piece);
}

static bool defer(sercat_context *context, const sercat_node *node, const sercat_source *source)
{
    struct packed *packed = (struct packed *)node->value.packed;
    const sercat_array *array = &packed->array;
    size_t nbytes = array->element->nbytes;
    bool overflows = false;

    for (size_t axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 0)
            return true;
        overflows |= __builtin_mul_overflow(nbytes, array->shape[axis], &nbytes);
    }
    if (overflows || nbytes == 0)
        return !overflows || context_has_room(context, UINT64_MAX);
    uint64_t step = source->step > 0 ? source->step : array->shape[0];
    uint64_t nsteps = PIECE_NBYTES / array->strides[0] / step;
    packed->deferred = sercat_allocate(context, sizeof *packed->deferred);
    *packed->deferred =
        (struct deferred){context, *source, .piece_nrows = (nsteps > 0 ? nsteps : 1) * step};
    arena_defer(&context->arena, release, &packed->deferred->ahead);
    return !context->settings.validating || can_read_all(node);
}

void sercat_add_deferred_array(sercat_builder *builder, const sercat_element *element, size_t rank,
                               const uint64_t *shape, const sercat_source *source)
{
    sercat_context *context = builder_context(builder);
    sercat_node node;

    if (!builder_has_failed(builder) &&
        array_make(context, element, NULL, rank, shape, SERCAT_ROW_MAJOR, &node) &&
        defer(context, &node, source))
        builder_add(builder, &node);
    else
        builder_fail(builder);
}
