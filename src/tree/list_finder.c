/* Collecting the long lists that a scan of a text passes. */
#include "tree/list_finder.h"

#include "io/input.h"
#include "tree/private.h"

#include <stdlib.h>

/* Text takes about so many times the bytes of a binary. */
#define TEXT_PIECE_NBYTES (8 * thresholds.list_piece_nbytes)

static void add_cut(struct scanned_container *list, const char *position, const void *state)
{
    list->cuts = memory_reserve(list->cuts, &list->capacity, list->ncuts + 1, sizeof *list->cuts);
    list->cuts[list->ncuts++] =
        (struct list_cut){list->nitems, (size_t)(position - list->content), state};
}

void finder_cut(struct list_finder *finder, const char *position)
{
    struct scanned_container *list = &finder->open[finder->depth - 1];

    add_cut(list, position, finder->state);
    list->next_cut = (size_t)(position - list->content) + TEXT_PIECE_NBYTES;
}

void finder_open_list(struct list_finder *finder, const char *start, const char *content)
{
    struct scanned_container *list = &finder->open[finder->depth - 1];

    list->start = start;
    list->content = content;
    list->nitems = 0;
    list->ncuts = 0;
    list->next_cut = 0;
}

void finder_close_list(struct list_finder *finder, const char *end)
{
    struct scanned_container *list = &finder->open[finder->depth];

    if (list->nitems < thresholds.list_min_nitems || list->nitems > NODE_MAX_LENGTH ||
        (size_t)(end - list->content) < LIST_MIN_NBYTES)
        return;
    /* It takes the place of the lists inside it. */
    while (finder->nfound > 0 && finder->found[finder->nfound - 1].start > list->start)
        finder->nfound--;
    add_cut(list, end, finder->state);
    struct list_source source = finder->model;
    source.bytes = list->content;
    source.cuts = context_copy(finder->context, list->cuts, list->ncuts * sizeof *list->cuts);
    source.npieces = list->ncuts - 1;
    finder->found =
        memory_reserve(finder->found, &finder->capacity, finder->nfound + 1, sizeof *finder->found);
    finder->found[finder->nfound++] =
        (struct found_list){list->start,
                            {list->content, (size_t)(end - list->content)},
                            list_defer(finder->context, &source)};
}

void finder_defer(struct list_finder *finder, sercat_node *model)
{
    if (finder->ntaken < finder->nfound && finder->found[finder->ntaken].start == model->source)
        node_replace(model, finder->found[finder->ntaken++].node);
}

sercat_node *finder_read(sercat_context *context, const sercat_input *input,
                         sercat_reading *reading, const struct text_syntax *syntax)
{
    struct decoding *decoding = decoding_of(reading);
    struct list_finder finder = {
        context, {.read = syntax->read_piece, input}, .unreleased = input->content.bytes};
    size_t nproblems = context->nproblems;

    if (decoding->may_defer && !reading->many && input->content.nbytes >= LIST_MIN_NBYTES)
        syntax->scan(&finder, text_skip_byte_order_mark(input->content));
    sercat_node *root = finder.nfound > 0 ? syntax->read_around(context, input, &finder) : NULL;
    for (size_t i = 0; i < FINDER_MAX_DEPTH; i++)
        free(finder.open[i].cuts);
    free(finder.found);
    decoding->has_deferred = root && finder.ntaken == finder.nfound;
    if (decoding->has_deferred)
        return root;
    /* The first fault of the text may lie in a list that was left out. */
    context_forget(context, nproblems);
    return syntax->read_around(context, input, NULL);
}
