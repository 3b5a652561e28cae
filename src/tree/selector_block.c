/* A block or a column of an array, which a path such as .w[2:5][][1:3] or .w[][3] takes. */
#include "tree/collection.h"
#include "tree/selector.h"

static bool is_axis(const struct selector_step *step)
{
    return step->kind == SELECTOR_INDEX || step->kind == SELECTOR_SLICE ||
           step->kind == SELECTOR_EVERY;
}

/* NULL unless each step finds its items in a list. */
static const sercat_node *take_axes(sercat_context *context, struct selector axes,
                                    const sercat_node *node)
{
    if (axes.nsteps == 0)
        return node;
    if (node_kind(node) != SERCAT_LIST)
        return NULL;
    struct selection selection = selection_make(axes, SERCAT_LIST, node_count(node));
    const sercat_node *taken = selection_take(context, &selection, node);
    if (!taken || selection.kind != SELECTION_EACH)
        return taken ? take_axes(context, selection.rest, taken) : NULL;

    struct collection items = {.context = context};
    for (struct cursor cursor = cursor_start(taken); cursor_next(&cursor);) {
        const sercat_node *item = take_axes(context, selection.rest, cursor.item);
        if (!item)
            return NULL;
        collection_add(&items, NAME_NONE, *item);
    }
    sercat_node list = collection_list(&items);
    return node_keep(context, &list);
}

const sercat_node *selector_take_block(sercat_context *context, const struct selector *selector,
                                       const sercat_node *view, const struct path **path)
{
    struct selector names = {selector->steps, 0};
    bool has_wildcard = false;

    for (size_t i = 0; i < selector->nsteps; i++) {
        const struct selector_step *step = &selector->steps[i];
        if (!is_axis(step) && (step->kind != SELECTOR_MEMBER || has_wildcard))
            return NULL;
        has_wildcard |= step->kind == SELECTOR_EVERY || step->kind == SELECTOR_SLICE;
        names.nsteps += !has_wildcard;
    }
    /* A single slice leaves no gaps. */
    if (selector->nsteps - names.nsteps < 2)
        return NULL;
    size_t nproblems = context->nproblems;
    const sercat_node *array = selector_apply(context, &names, view, false, path);
    context_forget(context, nproblems);
    struct selector axes = {selector->steps + names.nsteps, selector->nsteps - names.nsteps};
    return array ? take_axes(context, axes, array) : NULL;
}
