/*
 * Two deferred lists, or two arrays of records, are compared piece by piece. Items of equal bytes
 * are not even read.
 */
#include "diff/comparison.h"
#include "io/input.h"

#include <sys/param.h>

/* How many records are compared as bytes at a time. */
#define STEP_NITEMS 4096

static bool is_record_vector(const sercat_node *node)
{
    return node_kind(node) == SERCAT_LIST && node_type(node) == SERCAT_TYPE_RECORD &&
           array_header(node)->rank == 1 && node_count(node) > 0 &&
           array_is_contiguous(array_header(node), SERCAT_ROW_MAJOR);
}

static const char *record_at(struct list_side *side, uint64_t index)
{
    piece_load(&side->piece, side->list, index);
    const sercat_array *records = array_of(&side->piece.items);
    return (const char *)records->data + (index - side->piece.first) * records->element->nbytes;
}

/* The first index from that one on at which the bytes do not prove two items the same. */
static uint64_t skip_same(struct list_side *old_side, struct list_side *new_side, uint64_t index)
{
    const sercat_array *old_array = array_header(old_side->list);
    const sercat_array *new_array = array_header(new_side->list);

    if (!old_array || !new_array)
        return index == 0 || index >= new_side->piece.end
                   ? list_skip_same(old_side->list, new_side->list, index)
                   : index;
    uint64_t end = MIN(old_array->shape[0], new_array->shape[0]);
    size_t nbytes = old_array->element->nbytes;
    while (index < end && element_equals(old_array->element, new_array->element)) {
        const char *old_bytes = record_at(old_side, index);
        const char *new_bytes = record_at(new_side, index);
        uint64_t count = MIN(MIN(old_side->piece.end, new_side->piece.end) - index, STEP_NITEMS);
        uint64_t nsame = memcmp(old_bytes, new_bytes, count * nbytes) == 0 ? count : 0;
        while (nsame < count &&
               memcmp(old_bytes + nsame * nbytes, new_bytes + nsame * nbytes, nbytes) == 0)
            nsame++;
        input_pass(old_bytes, nsame * nbytes);
        input_pass(new_bytes, nsame * nbytes);
        index += nsame;
        if (nsame < count)
            break;
    }
    return index;
}

/*
 * The items before first are the same. Returns the index at which the keys of two maps part, or
 * else the greater length. Returns 0 for lists that may be arrays, whose differences are one
 * finding.
 */
static uint64_t compare_in_step(struct comparison *comparison, const struct location *location,
                                struct list_side *old_side, struct list_side *new_side,
                                uint64_t first)
{
    uint64_t end = MAX(node_count(old_side->list), node_count(new_side->list));
    struct array_shape shape;

    /* Any piece tells what kind of items there are, and this one has to be read anyway. */
    piece_load(&old_side->piece, old_side->list, MIN(first, node_count(old_side->list) - 1));
    piece_load(&new_side->piece, new_side->list, MIN(first, node_count(new_side->list) - 1));
    if (shape_measure(&old_side->piece.items, &shape) &&
        shape_measure(&new_side->piece.items, &shape))
        return 0;
    struct pairing pairing = {
        .rule = pairing_choose(&comparison->keys, &old_side->piece.items, &new_side->piece.items)};

    for (uint64_t index = 0; index < end && !comparison->is_over; index++) {
        index = skip_same(old_side, new_side, index);
        if (index == end)
            break;
        pairing.old_item = piece_item(&old_side->piece, old_side->list, index, &old_side->cursor);
        pairing.new_item = piece_item(&new_side->piece, new_side->list, index, &new_side->cursor);
        pairing.index = index;
        pairing.nitems = node_count(pairing.new_item ? new_side->list : old_side->list);
        pairing.old_step = pairing.new_step = path_index(NULL, index);
        if (!pairing_is_right(comparison->new_archive->context, &pairing))
            return index;
        compare_pair(comparison, location, &pairing);
    }
    return end;
}

static void compare_rest(struct comparison *comparison, const struct location *location,
                         const sercat_node *old_list, const sercat_node *new_list, uint64_t first)
{
    struct selection rest = {.first = first, .end = UINT64_MAX};
    struct pairing pairing;

    comparison_pair(comparison, &pairing, old_list, new_list);
    pairing_narrow(&pairing, old_list, &rest, new_list, &rest);
    compare_pairs(comparison, location, &pairing);
}

bool compare_long_lists(struct comparison *comparison, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value)
{
    if (!(list_is_typed(old_value) && list_is_typed(new_value)) &&
        !(is_record_vector(old_value) && is_record_vector(new_value)))
        return false;
    struct list_side old_side = {.list = old_value};
    struct list_side new_side = {.list = new_value};
    uint64_t end = MAX(node_count(old_value), node_count(new_value));
    uint64_t nsame = skip_same(&old_side, &new_side, 0);
    uint64_t ndone =
        nsame == end ? end : compare_in_step(comparison, location, &old_side, &new_side, nsame);

    piece_free(&old_side.piece);
    piece_free(&new_side.piece);
    if (ndone > 0 && ndone < end)
        compare_rest(comparison, location, old_value, new_value, ndone);
    return ndone > 0;
}
