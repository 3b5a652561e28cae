#include "tree/columns.h"

#include "parallel/parallel.h"
#include "tree/private.h"

/* The columns of this many pieces fit in the cache. It is fixed, so that sums are repeatable. */
#define STRETCH_NPIECES 16
/* Columns are copies, and an item that is larger than this is better left where it lies. */
#define MAX_PIECE_NBYTES (256 << 10)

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
    sercat_context *scratch = list_new_scratch(list);
    parallel_run(scratch->settings.threads, source->npieces, STRETCH_NPIECES, visit_stretch,
                 &(struct column_visit){list, visitor, state, TURNS_START});
    context_free(scratch);
    return true;
}
