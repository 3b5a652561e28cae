/*
 * Going through a long list in pieces. The list may be an array.
 *
 * A deferred list knows its length, but leaves its items with their source until they are wanted.
 * A cursor, node_parts() and array_of() read all of them and keep them, so they are right for every
 * list. Code that should hold only a bounded part goes piece by piece:
 *
 *     struct piece piece = {0};
 *     while (piece_next(&piece, list))
 *         use(&piece.items, piece.first);
 *     piece_free(&piece);
 *
 * No caller could go on without the items, so a failed read ends the program. For arrays,
 * settings.outlives_damage gives zeros instead; the caller must then check the context's
 * is_damaged.
 */
#ifndef SERCAT_TREE_PIECES_H
#define SERCAT_TREE_PIECES_H

#include "base/thresholds.h"
#include "io/output.h"
#include "tree/cursor.h"

/* The handler gets the context that has the error, and must not return. The default aborts. */
void deferred_on_failure(void (*handler)(sercat_context *context));

/* Whether a node is a list whose items have yet to be read. */
bool node_is_deferred(const sercat_node *node);

/* Consecutive items of a list. A zeroed piece is empty. Do not copy one that has items. */
struct piece {
    uint64_t first;
    uint64_t end;
    sercat_node items; /* a list that is not deferred; all of it lasts until the next load */

    /* Private. */
    struct packed packed;
    uint64_t *shape;
    char *data;
    sercat_context *scratch;
};

/* Makes a piece hold item index of its list. A list that is not deferred is one piece. */
void piece_load(struct piece *piece, const sercat_node *list, uint64_t index);
/*
 * Item index of a list, which the piece is made to hold; NULL past the end. It lasts until the
 * piece or the cursor is used again. This is quick unless the list has runs.
 */
const sercat_node *piece_item(struct piece *piece, const sercat_node *list, uint64_t index,
                              struct cursor *cursor);
/* Loads the items that follow. False if there are none. */
bool piece_next(struct piece *piece, const sercat_node *list);
void piece_free(struct piece *piece);

/* Makes the children of a piece of nodes last as long as a context. */
void piece_keep(struct piece *piece, sercat_context *context);

typedef void piece_visitor(struct piece *piece, void *state);
/*
 * Visits the pieces of a deferred list of nodes in order, while other threads read ahead. Visits
 * happen one at a time, but on any thread.
 */
void list_visit(const sercat_node *list, piece_visitor *visitor, void *state);

/* Items first to end - 1 of any list, as one that lasts. That of an array reads nothing. */
sercat_node list_slice(sercat_context *context, const sercat_node *list, uint64_t first,
                       uint64_t end);

/* ---- Deferred lists of nodes, which stay the bytes that they are read from ---- */

/* A list that takes less of its input is never deferred. */
#define LIST_MIN_NBYTES (8 * thresholds.list_piece_nbytes)

/* Where a piece begins. */
struct list_cut {
    uint64_t first;    /* the index of its first item */
    size_t offset;     /* in the source's bytes */
    const void *state; /* all else that reading it depends on */
};

/* Returns the list of nitems, or reports. Several threads may call it at once. */
typedef sercat_node *list_reader(sercat_context *scratch, struct text bytes, uint64_t nitems,
                                 const void *state);

/* The same as columns (columns.h), for any pieces in a row. */
typedef struct column *list_splitter(sercat_context *scratch, struct text bytes, uint64_t nitems,
                                     const void *state);

struct list_source {
    list_reader *read;
    const sercat_input *input; /* that holds the bytes */
    const char *bytes;
    const struct list_cut *cuts; /* one for each piece, and one for the end */
    size_t npieces;
    size_t state_nbytes;
    bool is_typed;    /* by a declaration or element; it has no shared pointer, "$ref" or tensor */
    bool is_plain;    /* also no null or long double, and its text is UTF-8 without NUL */
    bool is_own_view; /* raising would change nothing */
    bool is_serial;   /* read calls the source of an array, so it takes turns with all those */
    bool is_binary_form;  /* a binary that sercat writes has the items as these bytes */
    list_splitter *split; /* or NULL */
};

/* A list of at most NODE_MAX_LENGTH items. Copies the source, but nothing behind it. */
sercat_node list_defer(sercat_context *context, const struct list_source *source);

/* NULL unless the node is such a list, and has not been read whole. */
const struct list_source *list_source_of(const sercat_node *node);

/* These let a search pass over a list that cannot hold what it looks for. */
static inline bool list_is_typed(const sercat_node *node)
{
    return node_has(node, NODE_DEFERRED) && list_source_of(node) && list_source_of(node)->is_typed;
}

static inline bool list_is_plain(const sercat_node *node)
{
    return list_is_typed(node) && list_source_of(node)->is_plain;
}

/* Whether a deferred list's bytes are still what a binary would hold for its items. */
bool list_is_binary_form(const sercat_node *list);
/* Also lets the system drop the pages of earlier pieces. */
struct text list_piece_bytes(const struct list_source *source, size_t number);

/* Changes a piece in place, on any thread. */
typedef bool list_change(sercat_context *scratch, sercat_node *items);
/*
 * Has change applied to each piece when it is read, for this copy of the node alone. A list takes
 * only one change. With NULL, the node merely stops sharing its items with its copies.
 */
void list_change_pieces(sercat_context *context, sercat_node *list, list_change *change);

/* A scratch context for reading a piece. The caller frees it. */
sercat_context *list_new_scratch(const sercat_node *list);
/* These two fail with a report. The first reads any list whole, and keeps the items. */
bool list_load(const sercat_node *node);
sercat_node *list_read_piece(sercat_context *scratch, const sercat_node *node, size_t number);

/* Moves an index past the pieces for which two lists have the same bytes, and so the same items. */
uint64_t list_skip_same(const sercat_node *left_list, const sercat_node *right_list,
                        uint64_t index);

/* ---- Slices, which the text writers format side by side ---- */

/* Children first to end - 1 of items. In the whole container, their indices are offset more. */
struct slice {
    const sercat_node *items;
    uint64_t first;
    uint64_t end;
    uint64_t offset;
};

/* It runs on any thread, so it may not report or allocate nodes. */
typedef void slice_writer(sercat_output *output, struct slice slice, const void *state);

/* Whether a container or run is a list of some length, in which cursor_start_at() is quick. */
bool slices_can_divide(const sercat_node *container);

/*
 * Has writer write all children of a container or run. If it can be divided and there is enough
 * work, that happens in slices, as output_in_parallel() describes.
 */
void slices_write(sercat_output *output, const sercat_node *container, slice_writer *writer,
                  const void *state);

#endif
