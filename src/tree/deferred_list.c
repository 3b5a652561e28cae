/* Deferred lists of nodes, of pieces.h and columns.h. */
#include "io/input.h"
#include "parallel/parallel.h"
#include "tree/columns.h"
#include "tree/members.h"
#include "tree/private.h"

#include <assert.h>
#include <stdatomic.h>

/* A thread visits this many pieces in a row, to outweigh the wait for its turn. */
#define TURN_NPIECES 8
/* When a whole list is read, this many pieces share one arena. */
#define SHARE_NPIECES 32
/* The columns of this many pieces fit in the cache. It is fixed, so that sums are repeatable. */
#define STRETCH_NPIECES 16
/* Columns are copies, and an item that is larger than this is better left where it lies. */
#define MAX_PIECE_NBYTES (256 << 10)

struct deferred_list {
    sercat_context *context;
    struct list_source source;
    list_change *change;          /* or NULL */
    _Atomic(sercat_node *) whole; /* all items, once they have been read to be kept */
};

static struct deferred_list *new_list(sercat_context *context, const struct list_source *source,
                                      list_change *change)
{
    struct deferred_list *list = sercat_allocate(context, sizeof *list);

    list->context = context;
    list->source = *source;
    list->change = change;
    if (change)
        list->source.split = NULL;
    return list;
}

sercat_node list_defer(sercat_context *context, const struct list_source *source)
{
    return (sercat_node){
        .kind = SERCAT_LIST,
        .flags = NODE_DEFERRED,
        .length = (uint32_t)source->cuts[source->npieces].first,
        .value.list = new_list(context, source, NULL),
    };
}

const struct list_source *list_source_of(const sercat_node *node)
{
    return node_has(node, NODE_DEFERRED) && !node->value.list->whole ? &node->value.list->source
                                                                     : NULL;
}

void list_change_pieces(sercat_context *context, sercat_node *list, list_change *change)
{
    const struct deferred_list *old = list->value.list;

    assert(!change || !old->change);
    list->value.list = new_list(context, &old->source, change ? change : old->change);
}

bool list_is_binary_form(const sercat_node *list)
{
    return list->value.list->source.is_binary_form && !list->value.list->change;
}

/* ---- One piece ---- */

static size_t find_piece(const struct list_source *source, uint64_t index)
{
    size_t low = 0;

    for (size_t high = source->npieces; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (source->cuts[middle].first <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

struct text list_piece_bytes(const struct list_source *source, size_t number)
{
    const struct list_cut *cut = &source->cuts[number];
    struct text bytes = {source->bytes + cut->offset, cut[1].offset - cut->offset};

    if (number > 0 && source->input)
        input_step(source->input, source->bytes + cut[-1].offset, bytes.bytes);
    return bytes;
}

sercat_context *list_new_scratch(const sercat_node *list)
{
    return context_new_scratch(list->value.list->context);
}

sercat_node *list_read_piece(sercat_context *scratch, const sercat_node *node, size_t number)
{
    const struct deferred_list *list = node->value.list;
    const struct list_cut *cut = &list->source.cuts[number];
    uint64_t nitems = cut[1].first - cut->first;

    if (list->source.is_serial)
        deferred_enter();
    sercat_node *items =
        list->source.read(scratch, list_piece_bytes(&list->source, number), nitems, cut->state);
    if (list->source.is_serial)
        deferred_leave();
    if (!items || !members_unpack(scratch, items))
        return NULL;
    if (items->length != nitems) {
        sercat_report(scratch, SERCAT_INVALID, items->source, NULL, "a list is malformed");
        return NULL;
    }
    return !list->change || list->change(scratch, items) ? items : NULL;
}

static void load_numbered(struct piece *piece, const sercat_node *node, size_t number)
{
    const struct list_cut *cut = &node->value.list->source.cuts[number];

    piece->scratch = list_new_scratch(node);
    const sercat_node *items = list_read_piece(piece->scratch, node, number);
    if (!items)
        deferred_give_up(piece->scratch);
    piece->items = *items;
    piece->first = cut[0].first;
    piece->end = cut[1].first;
}

void list_load_piece(struct piece *piece, const sercat_node *list, uint64_t index)
{
    load_numbered(piece, list, find_piece(&list->value.list->source, index));
}

uint64_t list_skip_same(const sercat_node *left_list, const sercat_node *right_list, uint64_t index)
{
    const struct list_source *left = list_source_of(left_list);
    const struct list_source *right = list_source_of(right_list);

    if (!left || !right || left->read != right->read || !left->is_typed ||
        left->state_nbytes != right->state_nbytes ||
        left_list->value.list->change != right_list->value.list->change)
        return index;
    if (index >= left_list->length || index >= right_list->length)
        return index;
    for (size_t i = find_piece(left, index), j = find_piece(right, index);
         i < left->npieces && j < right->npieces; i++, j++) {
        if (left->cuts[i].first != right->cuts[j].first ||
            memcmp(left->cuts[i].state, right->cuts[j].state, left->state_nbytes) != 0 ||
            !text_same(list_piece_bytes(left, i), list_piece_bytes(right, j)))
            break;
        index = left->cuts[i + 1].first;
    }
    return index;
}

/* ---- All pieces, in order ---- */

struct piece_visit {
    const sercat_node *list;
    piece_visitor *visitor;
    void *state;
    struct turns turns;
    atomic_size_t ntaken; /* of the pieces */
};

/* One worker. It frees a piece only to load another, so that the heap does not shrink and grow. */
static void visit_pieces(void *state, uint64_t first_worker, uint64_t end_worker)
{
    struct piece_visit *visit = state;
    size_t npieces = visit->list->value.list->source.npieces;
    struct piece pieces[TURN_NPIECES] = {{0}};

    (void)first_worker;
    (void)end_worker;
    for (size_t first; (first = atomic_fetch_add(&visit->ntaken, TURN_NPIECES)) < npieces;) {
        size_t count = npieces - first < TURN_NPIECES ? npieces - first : TURN_NPIECES;
        for (size_t i = 0; i < count; i++) {
            piece_free(&pieces[i]);
            load_numbered(&pieces[i], visit->list, first + i);
        }
        turns_wait(&visit->turns, first / TURN_NPIECES);
        for (size_t i = 0; i < count; i++)
            visit->visitor(&pieces[i], visit->state);
        turns_pass(&visit->turns);
    }
    for (size_t i = 0; i < TURN_NPIECES; i++)
        piece_free(&pieces[i]);
}

void list_visit(const sercat_node *list, piece_visitor *visitor, void *state)
{
    /* Reading a piece takes about as long as visiting it, so more workers would only wait. */
    unsigned nworkers = list->value.list->context->settings.threads > 1 ? 2 : 1;

    parallel_run(nworkers, nworkers, 1, visit_pieces,
                 &(struct piece_visit){list, visitor, state, TURNS_START, 0});
}

/* ---- Columns, in order ---- */

struct column_visit {
    const sercat_node *list;
    column_visitor *visitor;
    void *state;
    struct turns turns;
};

static void visit_stretch(void *state, uint64_t first, uint64_t end)
{
    struct column_visit *visit = state;
    const struct list_source *source = list_source_of(visit->list);
    sercat_context *scratch = list_new_scratch(visit->list);
    struct text bytes = list_piece_bytes(source, first);

    for (size_t number = first + 1; number < end; number++)
        bytes.nbytes += list_piece_bytes(source, number).nbytes;
    const struct column *items =
        source->split(scratch, bytes, source->cuts[end].first - source->cuts[first].first,
                      source->cuts[first].state);
    if (!items)
        deferred_give_up(scratch);
    turns_wait(&visit->turns, first / STRETCH_NPIECES);
    visit->visitor(items, visit->state);
    turns_pass(&visit->turns);
    context_free(scratch);
}

bool columns_visit(const sercat_node *list, column_visitor *visitor, void *state)
{
    const struct list_source *source = list_source_of(list);

    if (!source || !source->split)
        return false;
    for (size_t i = 0; i < source->npieces; i++) {
        if (source->cuts[i + 1].offset - source->cuts[i].offset > MAX_PIECE_NBYTES)
            return false;
    }
    parallel_run(list->value.list->context->settings.threads, source->npieces, STRETCH_NPIECES,
                 visit_stretch, &(struct column_visit){list, visitor, state, TURNS_START});
    return true;
}

/* ---- The whole list, to be kept ---- */

struct loading {
    const sercat_node *list;
    sercat_node *items;
    struct turns turns;
    atomic_bool has_failed;
};

static void load_share(void *state, uint64_t first, uint64_t end)
{
    struct loading *loading = state;
    struct deferred_list *list = loading->list->value.list;
    sercat_context *scratch = context_new_scratch(list->context);
    bool ok = true;

    for (size_t number = first; ok && number < end && !loading->has_failed; number++) {
        const sercat_node *items = list_read_piece(scratch, loading->list, number);
        ok = items != NULL;
        if (ok)
            memcpy(loading->items + list->source.cuts[number].first, items->value.children,
                   items->length * sizeof *items);
    }
    turns_wait(&loading->turns, first / SHARE_NPIECES);
    if (!loading->has_failed)
        context_copy_problems(list->context, scratch);
    context_adopt(list->context, scratch);
    loading->has_failed = loading->has_failed || !ok || !context_has_room(list->context, 0);
    turns_pass(&loading->turns);
}

bool list_load(const sercat_node *node)
{
    if (!list_source_of(node))
        return true;
    struct deferred_list *list = node->value.list;
    struct loading loading = {node, NULL, TURNS_START, false};

    deferred_enter();
    if (!list->whole)
        loading.items = sercat_allocate_array(list->context, node->length, sizeof *node);
    if (loading.items) {
        parallel_run(list->source.is_serial ? 1 : list->context->settings.threads,
                     list->source.npieces, SHARE_NPIECES, load_share, &loading);
        list->whole = loading.has_failed ? NULL : loading.items;
    }
    deferred_leave();
    return list->whole != NULL;
}

sercat_node *list_items(const sercat_node *list)
{
    if (!list_load(list))
        deferred_give_up(list->value.list->context);
    return list->value.list->whole;
}
