/* What one step of a selector takes of one list or record. */
#include "tree/names.h"
#include "tree/pieces.h"
#include "tree/selector.h"

/* A bound within a selection's items, held to their range. */
static uint64_t locate(const struct selection *selection, struct selector_bound bound)
{
    uint64_t nitems = selection->end - selection->first;
    uint64_t distance = bound.distance < nitems ? bound.distance : nitems;

    return bound.is_from_end ? selection->end - distance : selection->first + distance;
}

static const struct selector_step *take_step(struct selector *selector)
{
    selector->nsteps--;
    return selector->steps++;
}

/* As in jq, what follows a slice applies to the slice. A name applies to each of its items. */
static void select_items(struct selection *selection)
{
    struct selector *rest = &selection->rest;

    while (rest->nsteps > 0 && rest->steps->kind == SELECTOR_SLICE) {
        const struct selector_step *step = take_step(rest);
        uint64_t end = locate(selection, step->end);
        selection->first = locate(selection, step->first);
        selection->end = end > selection->first ? end : selection->first;
        selection->kind = rest->nsteps > 0 ? SELECTION_EACH : SELECTION_SLICE;
    }
    if (rest->nsteps == 0 || rest->steps->kind == SELECTOR_DESCENT)
        return;
    struct selector_bound index = rest->steps->first;
    /* As in a joined name, .0 is the first item. */
    if (rest->steps->name != NAME_NONE &&
        (selection->kind != SELECTION_NOTHING ||
         !names_read_index(NAME_TEXT(rest->steps->name), &index.distance)))
        return;
    selection->kind = SELECTION_EACH;
    if (take_step(rest)->kind != SELECTOR_EVERY) {
        bool exists = index.distance - index.is_from_end < selection->end - selection->first;
        selection->kind = exists ? SELECTION_ONE : SELECTION_NOTHING;
        selection->first = locate(selection, index);
        selection->end = selection->first + exists;
    }
}

struct selection selection_make(struct selector selector, enum sercat_kind kind, uint64_t nitems)
{
    struct selection selection = {.end = nitems, .rest = selector};

    if (kind == SERCAT_LIST) {
        select_items(&selection);
        return selection;
    }
    const struct selector_step *step = take_step(&selection.rest);
    selection.name = step->name;
    if (kind == SERCAT_RECORD && step->kind == SELECTOR_MEMBER)
        selection.kind = SELECTION_ONE;
    if (kind == SERCAT_RECORD && (step->kind == SELECTOR_PATTERN || step->kind == SELECTOR_EVERY))
        selection.kind = SELECTION_EACH;
    return selection;
}

bool selector_names_member(struct selector selector, const sercat_node *record)
{
    const struct selector_step *step = selector.steps;
    struct cursor cursor = cursor_start(record);

    if (step->name == NAME_NONE || node_kind(record) != SERCAT_RECORD ||
        !cursor_find(&cursor, step->name))
        return false;
    if (step->kind == SELECTOR_PATTERN || selector.nsteps == 1 || step[1].kind != SELECTOR_MEMBER)
        return true;
    struct cursor inner = cursor_start(cursor.item);
    return node_kind(cursor.item) == SERCAT_RECORD && cursor_find(&inner, step[1].name);
}

bool selection_has(const struct selection *selection, uint64_t index)
{
    return selection->kind != SELECTION_NOTHING && index >= selection->first &&
           index < selection->end;
}

const sercat_node *selection_take(sercat_context *context, const struct selection *selection,
                                  const sercat_node *container)
{
    struct cursor cursor = cursor_start(container);

    if (selection->kind == SELECTION_NOTHING)
        return NULL;
    if (node_kind(container) == SERCAT_RECORD)
        return cursor_find(&cursor, selection->name) ? node_keep(context, cursor.item) : NULL;
    sercat_node slice = list_slice(context, container, selection->first, selection->end);
    if (selection->kind != SELECTION_ONE)
        return node_keep(context, &slice);
    cursor = cursor_start(&slice);
    cursor_next(&cursor);
    return node_keep(context, cursor.item);
}

struct path selection_step(const struct path *parent, const struct selection *selection)
{
    return (struct path){
        .parent = parent,
        .name = selection->name,
        .is_slice = selection->kind == SELECTION_SLICE,
        .index = selection->first,
        .end = selection->end,
    };
}
