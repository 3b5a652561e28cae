/*
 * Deferring the long lists of a text. A quick scan, which trusts the syntax, tells a finder where
 * containers and items begin and end. The parser then leaves out the content of each list that was
 * found, and later reads it in pieces. A fault in the syntax shows then.
 */
#ifndef SERCAT_TREE_LIST_FINDER_H
#define SERCAT_TREE_LIST_FINDER_H

#include "tree/decoding.h"
#include "tree/pieces.h"

#define FINDER_MAX_DEPTH 64
/* How often a scan lets the system drop the pages behind it. */
#define FINDER_RELEASE_NBYTES (2 << 20)

struct found_list {
    const char *start;   /* its source */
    struct text content; /* its items */
    sercat_node node;
};

struct scanned_container {
    const char *start; /* NULL unless it is a list that may be deferred */
    const char *content;
    uint64_t nitems;
    size_t next_cut; /* the least offset for it */
    struct list_cut *cuts;
    size_t ncuts;
    size_t capacity;
};

struct list_finder {
    sercat_context *context;
    struct list_source model; /* read and input */
    const void *state;        /* of every piece: the scan may set it */
    const char *unreleased;
    struct found_list *found; /* in order; none lies inside another */
    size_t nfound;

    /* Private. */
    size_t capacity;
    size_t ntaken;
    size_t depth;
    struct scanned_container open[FINDER_MAX_DEPTH];
};

/* For the functions below. */
void finder_cut(struct list_finder *finder, const char *position);
void finder_close_list(struct list_finder *finder, const char *end);

/* Opens any container. False if the text is too deep to be scanned. */
static inline bool finder_open(struct list_finder *finder)
{
    if (finder->depth == FINDER_MAX_DEPTH)
        return false;
    finder->open[finder->depth++].start = NULL;
    return true;
}

/* Says that the container just opened is a list that may be deferred. */
void finder_open_list(struct list_finder *finder, const char *start, const char *content);

/* A child of the innermost container begins at position. The first must begin at its content. */
static inline void finder_add_child(struct list_finder *finder, const char *position)
{
    if (finder->depth == 0 || !finder->open[finder->depth - 1].start)
        return;
    struct scanned_container *list = &finder->open[finder->depth - 1];
    if ((size_t)(position - list->content) >= list->next_cut)
        finder_cut(finder, position);
    list->nitems++;
}

/* The innermost container's content ends here. False if none is open. */
static inline bool finder_close(struct list_finder *finder, const char *end)
{
    if (finder->depth == 0)
        return false;
    if (finder->open[--finder->depth].start)
        finder_close_list(finder, end);
    return true;
}

/* Makes the model for builder_begin() the deferred list, if the next one found has its source. */
void finder_defer(struct list_finder *finder, sercat_node *model);

/* The parts of a text encoding's reader. */
struct text_syntax {
    void (*scan)(struct list_finder *finder, struct text document);
    /* Reads the input, leaving out the content of the lists, if those are not NULL. */
    sercat_node *(*read_around)(sercat_context *context, const sercat_input *input,
                                struct list_finder *lists);
    list_reader *read_piece;
};

/* Reads a text. If the reading allows it, and is of one document, long lists are deferred. */
sercat_node *finder_read(sercat_context *context, const sercat_input *input,
                         sercat_reading *reading, const struct text_syntax *syntax);

#endif
