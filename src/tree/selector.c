#include "tree/selector.h"

#include "base/memory.h"
#include "tree/pieces.h"

#include <inttypes.h>
#include <stdlib.h>

/* How many of a record's names a message lists. */
#define MAX_LISTED_NAMES 8

/* ---- One step ---- */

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
    if (rest->nsteps == 0 || rest->steps->name != NAME_NONE)
        return;
    const struct selector_step *step = take_step(rest);
    selection->kind = SELECTION_EACH;
    if (step->kind == SELECTOR_INDEX) {
        bool exists =
            step->first.distance - step->first.is_from_end < selection->end - selection->first;
        selection->kind = exists ? SELECTION_ONE : SELECTION_NOTHING;
        selection->first = locate(selection, step->first);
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

static bool find_member(struct cursor *cursor, name_id name)
{
    while (cursor_next(cursor)) {
        if (cursor->label == name)
            return true;
    }
    return false;
}

void selection_prefer_exact(struct selection *selection, const sercat_node *record)
{
    struct cursor cursor = cursor_start(record);

    if (selection->kind == SELECTION_EACH && selection->name != NAME_NONE &&
        find_member(&cursor, selection->name))
        selection->kind = SELECTION_ONE;
}

bool selection_has_name(const struct selection *selection, struct text name)
{
    struct name_buffer scratch;
    struct text own = name_text(selection->name, &scratch);

    if (selection->kind == SELECTION_EACH)
        return selection->name == NAME_NONE || text_matches(name, own);
    return selection->kind == SELECTION_ONE && text_same(name, own);
}

bool selection_has(const struct selection *selection, name_id label, uint64_t index)
{
    struct name_buffer scratch;

    if (selection->kind == SELECTION_NOTHING)
        return false;
    if (label == NAME_NONE)
        return index >= selection->first && index < selection->end;
    return selection->kind == SELECTION_ONE
               ? label == selection->name
               : selection_has_name(selection, name_text(label, &scratch));
}

const sercat_node *selection_take(sercat_context *context, const struct selection *selection,
                                  const sercat_node *container)
{
    struct cursor cursor = cursor_start(container);

    if (selection->kind == SELECTION_NOTHING)
        return NULL;
    if (node_kind(container) == SERCAT_RECORD)
        return find_member(&cursor, selection->name) ? node_keep(context, cursor.item) : NULL;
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

/* ---- Messages ---- */

static void report_no_member(sercat_context *context, const sercat_node *record,
                             const struct selector_step *step, const struct path *path)
{
    struct buffer names = {0};

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (cursor.index == MAX_LISTED_NAMES) {
            buffer_append_string(&names, ", ...");
            break;
        }
        buffer_printf(&names, "%s%s", cursor.index ? ", " : ", only ", NAME_STRING(cursor.label));
    }
    path_report(context, SERCAT_UNSUPPORTED, NULL, path, "there is no member %s\"%s\"%s",
                step->kind == SELECTOR_PATTERN ? "like " : "", NAME_STRING(step->name),
                buffer_string(&names));
    buffer_free(&names);
}

/* Says why a node has nothing for the start of a selector. */
static void report_miss(sercat_context *context, const sercat_node *node, struct selector selector,
                        const struct path *path)
{
    const struct selector_step *step = selector.steps;
    bool by_name = step->name != NAME_NONE;
    size_t nslices = 0;

    if (node_kind(node) != (by_name ? SERCAT_RECORD : SERCAT_LIST)) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path, "%s has no %s%s",
                    node_kind_phrase(node), by_name ? "member " : "items", NAME_STRING(step->name));
        return;
    }
    if (by_name) {
        report_no_member(context, node, step, path);
        return;
    }
    while (step[nslices].kind == SELECTOR_SLICE)
        nslices++;
    struct selection slice =
        selection_make((struct selector){step, nslices}, SERCAT_LIST, node_count(node));
    path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                "there is no item %s%" PRIu64 " in a list of %" PRIu64,
                step[nslices].first.is_from_end ? "-" : "", step[nslices].first.distance,
                slice.end - slice.first);
}

/* ---- All steps ---- */

struct selector_walk {
    sercat_context *context;
    selector_visitor *visit; /* or NULL */
    void *state;
    bool has_matched;
    bool explains_miss; /* report the first value that lacks the rest of the path, and stop */
    bool is_over;
};

static struct selection select_in(const sercat_node *node, struct selector selector)
{
    struct selection selection = selection_make(selector, node_kind(node), node_count(node));

    selection_prefer_exact(&selection, node);
    return selection;
}

static const char gap_source[1];

bool selector_is_gap(const sercat_node *node)
{
    return node_source(node) == gap_source;
}

/* The children of a list or record that have matches, with only those left in them. */
struct picked {
    sercat_node *nodes;
    size_t nnodes;
    size_t capacity;
};

static void pick(struct picked *picked, const struct path *step, sercat_node node)
{
    size_t position = step->name == NAME_NONE ? (size_t)step->index : picked->nnodes;
    sercat_node gap = node_null();

    node_set_source(&gap, gap_source);
    picked->nodes = memory_reserve(picked->nodes, &picked->capacity, position + 1, sizeof node);
    while (picked->nnodes < position)
        picked->nodes[picked->nnodes++] = gap;
    node_set_name(&node, step->name);
    picked->nodes[picked->nnodes++] = node;
}

static sercat_node gather(sercat_context *context, const sercat_node *model, struct picked *picked)
{
    sercat_node *nodes = sercat_allocate(context, picked->nnodes * sizeof *nodes);
    sercat_node container = node_container(node_kind(model), nodes, picked->nnodes);

    for (size_t i = 0; i < picked->nnodes; i++)
        nodes[i] = picked->nodes[i];
    free(picked->nodes);
    node_mark(&container, node_flags(model) & NODE_GROUP);
    return container;
}

static bool walk_node(struct selector_walk *walk, const sercat_node *node, struct selector selector,
                      const struct path *path, sercat_node *kept);

/* Returns whether the selection has the step. */
static bool walk_child(struct selector_walk *walk, const sercat_node *child,
                       const struct selection *selection, struct path step, struct picked *picked)
{
    sercat_node kept;

    if (!selection_has(selection, step.name, step.index))
        return false;
    if (walk_node(walk, child, selection->rest, &step, &kept) && !walk->visit)
        pick(picked, &step, kept);
    return true;
}

/* For a visitor, which keeps nothing. Returns whether the selection has any item. */
static bool walk_pieces(struct selector_walk *walk, const sercat_node *list,
                        const struct selection *selection, const struct path *path)
{
    struct piece piece = {0};
    uint64_t end = selection->end < node_count(list) ? selection->end : node_count(list);

    for (uint64_t index = selection->first; !walk->is_over && index < end; index++)
        walk_child(walk, piece_item(&piece, list, index), selection, path_index(path, index), NULL);
    piece_free(&piece);
    return selection->first < end;
}

/* Returns whether anything matches. Without a visitor, *kept becomes the node with only that. */
static bool walk_node(struct selector_walk *walk, const sercat_node *node, struct selector selector,
                      const struct path *path, sercat_node *kept)
{
    if (selector.nsteps == 0) {
        walk->has_matched = true;
        if (walk->visit)
            walk->is_over = !walk->visit(node, path, walk->state);
        else
            *kept = node_lasting(walk->context, node);
        return true;
    }
    struct selection selection = select_in(node, selector);
    struct path step = selection_step(path, &selection);
    struct picked picked = {0};
    bool has_child = selection.kind == SELECTION_EACH && selection.name == NAME_NONE;

    if (selection.kind == SELECTION_SLICE)
        return walk_node(walk, selection_take(walk->context, &selection, node), selection.rest,
                         &step, kept);
    if (selection.kind == SELECTION_ONE && node_kind(node) == SERCAT_LIST) {
        has_child = walk_child(walk, selection_take(walk->context, &selection, node), &selection,
                               step, &picked);
    } else if (selection.kind != SELECTION_NOTHING && walk->visit && list_source_of(node)) {
        has_child |= walk_pieces(walk, node, &selection, path);
    } else if (selection.kind != SELECTION_NOTHING) {
        struct cursor cursor = cursor_start_spelled(node, selection.first);
        while (!walk->is_over && cursor.index + 1 < selection.end && cursor_next(&cursor))
            has_child |=
                walk_child(walk, cursor.item, &selection, path_item(path, &cursor), &picked);
    }
    if (!has_child && walk->explains_miss) {
        report_miss(walk->context, node, selector, path);
        walk->is_over = true;
    }
    if (picked.nnodes > 0)
        *kept = gather(walk->context, node, &picked);
    return picked.nnodes > 0;
}

static bool walk_view(struct selector_walk *walk, const struct selector *selector,
                      const sercat_node *view, sercat_node *kept)
{
    walk_node(walk, view, *selector, NULL, kept);
    walk->explains_miss = !walk->has_matched;
    if (walk->explains_miss)
        walk_node(walk, view, *selector, NULL, kept);
    return !walk->is_over;
}

bool selector_each(sercat_context *context, const struct selector *selector,
                   const sercat_node *view, selector_visitor *visit, void *state)
{
    struct selector_walk walk = {.context = context, .visit = visit, .state = state};

    return walk_view(&walk, selector, view, NULL);
}

const sercat_node *selector_apply(sercat_context *context, const struct selector *selector,
                                  const sercat_node *view, const struct path **path)
{
    struct selector_walk walk = {.context = context};
    struct selector rest = *selector;
    const sercat_node *node = view;
    sercat_node kept = node_empty(node_kind(view), NULL);

    for (*path = NULL; node && rest.nsteps > 0;) {
        struct selection selection = select_in(node, rest);
        struct path *step = sercat_allocate(context, sizeof *step);
        *step = selection_step(*path, &selection);
        *path = step;
        node = selection.kind == SELECTION_EACH ? NULL : selection_take(context, &selection, node);
        rest = selection.rest;
    }
    if (node)
        return node;
    *path = NULL;
    return walk_view(&walk, selector, view, &kept) ? node_keep(context, &kept) : NULL;
}
