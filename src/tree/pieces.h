/*
 * Going through a long list in pieces.
 *
 * A deferred list knows its length, but leaves its items with their source until they are wanted.
 * A cursor and array_of() read all of them and keep them, so they are right for every list. Code
 * that should hold only a bounded part goes piece by piece:
 *
 *     struct piece piece = {0};
 *     while (piece_next(&piece, list))
 *         use(&piece.items, piece.first);
 *     piece_free(&piece);
 *
 * No caller could go on without the items, so a failed read ends the program.
 */
#ifndef SERCAT_TREE_PIECES_H
#define SERCAT_TREE_PIECES_H

#include "io/output.h"
#include "tree/cursor.h"

/* The handler gets the context that has the error, and must not return. The default aborts. */
void deferred_on_failure(void (*handler)(sercat_context *context));

/* Whether a node is a list whose items have yet to be read. */
bool node_is_deferred(const sercat_node *node);

/* Consecutive items of a list. A zeroed piece is empty. Do not copy one that has items. */
struct piece {
    sercat_node items; /* a list that is not deferred; all of it lasts until the next load */
    uint64_t first;
    uint64_t end;

    /* Private. */
    struct packed packed;
    uint64_t *shape;
    char *data;
};

/* Makes a piece hold item index of its list. A list that is not deferred is one piece. */
void piece_load(struct piece *piece, const sercat_node *list, uint64_t index);
/* The same for a typed array, whose piece then begins at that item. */
void piece_load_from(struct piece *piece, const sercat_node *array, uint64_t index);
/* Loads the items that follow. False if there are none. */
bool piece_next(struct piece *piece, const sercat_node *list);
void piece_free(struct piece *piece);

/* ---- Slices, which the text writers format side by side ---- */

/* Whether a container or run is a list of some length, in which cursor_start_at() is quick. */
bool slices_can_divide(const sercat_node *container);

/*
 * Has writer write all children of a container or run. If it can be divided and there is enough
 * work, that happens in slices, as output_in_parallel() describes.
 */
void slices_write(sercat_output *output, const sercat_node *container, output_slice_writer *writer,
                  const void *state);

#endif
