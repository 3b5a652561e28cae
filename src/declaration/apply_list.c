/*
 * Long lists. One that is still text is typed in pieces: threads each parse a piece, type it and
 * write it as a binary would hold it. The list then becomes what a binary with those bytes would
 * give.
 */
#include "declaration/walker.h"

#include "parallel/parallel.h"
#include "tree/pieces.h"

#include <stdatomic.h>

struct list_typing {
    struct walker *walker; /* only for the thread whose turn it is */
    struct walker model;   /* for the others */
    const struct type *item;
    const sercat_node *list;
    const struct path *path;
    _Atomic(struct class_version *) versions; /* a copy of the walker's */
    struct buffer bytes;
    struct turns turns;
    atomic_bool has_failed;
};

/* The binary form of a piece, in the walker's context; or a text whose bytes are NULL. */
static struct text type_piece(const struct list_typing *typing, struct walker *walker,
                              size_t number)
{
    sercat_node *items = list_read_piece(walker->context, typing->list, number);
    struct path step = path_index(typing->path, list_source_of(typing->list)->cuts[number].first);
    sercat_output *output = sercat_output_to_memory(walker->context);
    bool ok = items != NULL;

    for (sercat_node *item = NULL; ok && node_next_part(items, &item); step.index++)
        ok = walker_value(walker, typing->item, item, &step) &&
             walker->application.binary->write(walker->context, item, output);
    if (!ok || walker->has_stand_ins)
        return (struct text){NULL, 0};
    return (struct text){output->start, (size_t)(output->next - output->start)};
}

/* A piece is typed ahead of its turn, and again in it if it has a class version or a problem. */
static void take_piece(void *state, uint64_t number, uint64_t end)
{
    struct list_typing *typing = state;
    struct walker ahead = typing->model;
    struct text bytes = {NULL, 0};

    (void)end;
    ahead.context = ahead.history.context = context_new_scratch(typing->model.context);
    ahead.history.versions = typing->versions;
    if (!typing->has_failed)
        bytes = type_piece(typing, &ahead, number);
    turns_wait(&typing->turns, number);
    if (!typing->has_failed && (!bytes.bytes || ahead.context->nproblems > 0)) {
        bytes = type_piece(typing, typing->walker, number);
        typing->versions = history_copy_versions(&typing->walker->history);
    }
    typing->walker->has_lowered |= ahead.has_lowered;
    if (bytes.bytes && !typing->has_failed)
        buffer_append(&typing->bytes, bytes.bytes, bytes.nbytes);
    if (!bytes.bytes || !context_has_room(typing->walker->context, typing->bytes.nbytes))
        typing->has_failed = true;
    turns_pass(&typing->turns);
    context_free(ahead.context);
}

static bool type_text(struct walker *walker, const struct type *item, sercat_node *list,
                      const struct path *path)
{
    struct history before = walker->history;
    struct list_typing typing = {
        walker, *walker, item, list, path, history_copy_versions(&before), .turns = TURNS_START};

    before.versions = history_copy_versions(&before);
    typing.model.is_ahead = true;
    typing.model.has_stand_ins = walker->has_stand_ins = false;
    parallel_run(walker->context->settings.threads, list_source_of(list)->npieces, 1, take_piece,
                 &typing);
    arena_adopt(&walker->context->arena, typing.bytes.bytes, typing.bytes.nbytes);
    struct text bytes = {typing.bytes.bytes, typing.bytes.nbytes};
    const sercat_node *typed =
        typing.has_failed
            ? NULL
            : walker->application.binary->read(&before, item, node_count(list), bytes);
    if (!typed)
        return path_report(walker->context, SERCAT_UNSUPPORTED, node_source(list), path,
                           "this list cannot be typed in pieces");
    node_replace(list, *typed);
    return true;
}

/* ---- Raising ---- */

bool apply_views_to_items(sercat_context *context, const struct declaration *declaration,
                          const struct class_version *versions, const struct type *item,
                          sercat_node *items)
{
    struct walker walker = walker_start_raising(context, declaration, versions);

    return walker_items(&walker, item, items, NULL);
}

static sercat_node *read_with_views(sercat_context *scratch, struct text bytes, uint64_t nitems,
                                    const void *piece_state)
{
    const struct piece_state *state = piece_state;
    sercat_node *items = state->read(scratch, bytes, nitems, state);

    return items && apply_views_to_items(scratch, state->declaration, state->versions, state->item,
                                         items)
               ? items
               : NULL;
}

/* Views are applied to each piece when it is read. The list's reader has checked that they fit. */
static void raise_later(struct walker *walker, const struct type *item, sercat_node *list)
{
    struct list_source source = *list_source_of(list);
    const struct piece_state *end = source.cuts[source.npieces].state;

    memcpy(walker->history.versions, end->versions, history_versions_nbytes(end->declaration));
    if (!item->has_views)
        return;
    source.read = read_with_views;
    source.is_binary_form = false;
    node_replace(list, list_defer(walker->context, &source));
}

/* Whether a list of a view is, unchanged, the stored list of that item, as after set. */
static bool is_stored_list(const sercat_node *list, const struct type *item)
{
    const struct list_source *source = list_source_of(list);

    return source->is_typed && source->is_own_view && list_is_binary_form(list) &&
           ((const struct piece_state *)source->cuts->state)->item == item;
}

bool walker_deferred_list(struct walker *walker, const struct type *item, sercat_node *list,
                          const struct path *path)
{
    const struct application *application = &walker->application;

    /* A sample needs all that views hide, and an upgrade changes every version. */
    if (list_is_typed(list) && walker->is_raising && !walker->history.is_upgrading &&
        !(walker->is_sampling && item->has_views)) {
        raise_later(walker, item, list);
        return true;
    }
    if (is_stored_list(list, item))
        return true;
    if (!list_is_typed(list) && application->binary &&
        application->binary->suits(application->declaration, item))
        return type_text(walker, item, list, path);
    return list_load(list) && walker_items(walker, item, list, path);
}
