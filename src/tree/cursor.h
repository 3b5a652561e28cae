/*
 * Walking the children of a list or record, however they are held:
 *
 *     for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
 *         use(cursor.item);
 *
 * An item of a run or a packed array lives in the cursor until the next step: node_keep() makes it
 * last. Do not copy a cursor that has an item.
 */
#ifndef SERCAT_TREE_CURSOR_H
#define SERCAT_TREE_CURSOR_H

#include "tree/array.h"

struct cursor {
    const sercat_node *item;
    uint64_t index;
    name_id label; /* in a record: the item's name, or else valueN for the Nth without one */

    /* Private. */
    const sercat_node *container;
    uint32_t child;
    uint64_t run_index;
    uint64_t nunnamed;
    struct text spelling;
    sercat_node node;
    struct packed packed;
};

/* Any other node has no children. */
struct cursor cursor_start(const sercat_node *container);
bool cursor_next(struct cursor *cursor);
/* Steps on to the next child with a label. False if there is none. */
bool cursor_find(struct cursor *cursor, name_id label);

/*
 * A cursor whose first step leads to child index. That is quick for a list without runs and for an
 * array. Items that it takes from the middle of a packed vector have no spelling.
 */
struct cursor cursor_start_at(const sercat_node *container, uint64_t index);
/* The same with spellings, at the cost of reading the vector's text up to there. */
struct cursor cursor_start_spelled(const sercat_node *container, uint64_t index);

#endif
