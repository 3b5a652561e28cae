/* Two deferred lists are compared piece by piece, and pieces of equal bytes are not even read. */
#include "diff/comparison.h"
#include "tree/pieces.h"

#include <sys/param.h>

struct list_side {
    const sercat_node *list;
    struct piece piece;
};

/* Returns the index at which the keys of two maps part, or else the greater length. */
static uint64_t compare_in_step(struct comparison *comparison, const struct location *location,
                                struct pairing_rule rule, struct list_side *old_side,
                                struct list_side *new_side)
{
    uint64_t end = MAX(node_count(old_side->list), node_count(new_side->list));
    struct pairing pairing = {.rule = rule};

    for (uint64_t index = 0; index < end && !comparison->is_over; index++) {
        if (index == 0 || index >= new_side->piece.end)
            index = list_skip_same(old_side->list, new_side->list, index);
        if (index == end)
            break;
        pairing.old_item = piece_item(&old_side->piece, old_side->list, index);
        pairing.new_item = piece_item(&new_side->piece, new_side->list, index);
        pairing.index = index;
        pairing.old_step = pairing.new_step = path_index(NULL, index);
        if (!pairing_is_right(comparison->new_archive->context, &pairing))
            return index;
        compare_pair(comparison, location, &pairing,
                     node_count(pairing.new_item ? new_side->list : old_side->list));
    }
    return end;
}

static void compare_rest(struct comparison *comparison, const struct location *location,
                         const sercat_node *old_list, const sercat_node *new_list, uint64_t first)
{
    struct selection rest = {.first = first, .end = UINT64_MAX};
    struct pairing pairing;

    pairing_start(&pairing, comparison->new_archive->context,
                  pairing_choose(&comparison->keys, old_list, new_list), old_list, new_list);
    pairing_narrow(&pairing, old_list, &rest, new_list, &rest);
    while (!comparison->is_over && pairing_next(&pairing))
        compare_pair(comparison, location, &pairing,
                     node_count(pairing.new_item ? new_list : old_list));
    pairing_end(&pairing);
}

bool compare_long_lists(struct comparison *comparison, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value)
{
    if (!list_is_typed(old_value) || !list_is_typed(new_value))
        return false;
    struct list_side old_side = {.list = old_value};
    struct list_side new_side = {.list = new_value};
    uint64_t end = MAX(node_count(old_value), node_count(new_value));
    uint64_t ndone = 0;
    struct array_shape shape;

    /* Any piece tells what kind of items there are, and this one has to be read anyway. */
    uint64_t nsame = list_skip_same(old_value, new_value, 0);
    if (nsame == end)
        return true;
    piece_load(&old_side.piece, old_value, MIN(nsame, node_count(old_value) - 1));
    piece_load(&new_side.piece, new_value, MIN(nsame, node_count(new_value) - 1));
    /* Lists of numbers may turn out to be arrays, whose differences are one finding. */
    if (!shape_measure(&old_side.piece.items, &shape) ||
        !shape_measure(&new_side.piece.items, &shape))
        ndone = compare_in_step(
            comparison, location,
            pairing_choose(&comparison->keys, &old_side.piece.items, &new_side.piece.items),
            &old_side, &new_side);
    piece_free(&old_side.piece);
    piece_free(&new_side.piece);
    if (ndone > 0 && ndone < end)
        compare_rest(comparison, location, old_value, new_value, ndone);
    return ndone > 0;
}
