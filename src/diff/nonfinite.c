/* Finding where numbers first go wrong. */
#include "diff/comparison.h"
#include "tree/pieces.h"

#include <sys/param.h>

static bool are_finite(const sercat_input *input, enum sercat_type type, const char *bytes,
                       uint64_t nitems)
{
    size_t nbytes = sercat_element_of(type)->nbytes;
    struct block block;

    for (uint64_t first = 0; element_is_float(type) && first < nitems; first += BLOCK_NITEMS) {
        const char *start = bytes + first * nbytes;
        if (!block_load(&block, type, start, MIN(nitems - first, BLOCK_NITEMS), nbytes))
            return false;
        if (input)
            input_step(input, start, start + block.nitems * nbytes);
        if (block_is_close(&block, &block, (struct tolerance){0, 0}))
            continue;
        for (size_t i = 0; i < block.nitems; i++) {
            if (!isfinite(block.values[i]))
                return false;
        }
    }
    return true;
}

/* Most arrays are healthy, and one pass in the order of memory shows it. False if in doubt. */
static bool is_finite_array(const sercat_input *input, const sercat_array *array)
{
    enum sercat_type type = array->element->type;

    if (!array_is_contiguous(array, SERCAT_ROW_MAJOR) &&
        !array_is_contiguous(array, SERCAT_COLUMN_MAJOR))
        return false;
    if (element_is_complex(type))
        return are_finite(input, element_complex_part(type), array->data, 2 * array_nitems(array));
    return are_finite(input, type, array->data, array_nitems(array));
}

/* Inside a piece of a deferred list, where arrays are short. */
static bool has_finite_values(const sercat_node *node)
{
    if (!node_is_container(node))
        return node_kind(node) != SERCAT_FLOAT || isfinite(node_as_double(node));
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!has_finite_values(cursor.item))
            return false;
    }
    return true;
}

static bool has_finite_pieces(const sercat_node *list)
{
    struct piece piece = {0};
    bool is_finite = true;

    while (is_finite && piece_next(&piece, list))
        is_finite = has_finite_values(&piece.items);
    piece_free(&piece);
    return is_finite;
}

static bool is_wrong(const struct location *location, const sercat_node *number)
{
    if (!number || node_kind(number) != SERCAT_FLOAT || node_has(number, NODE_WIDE))
        return false;
    long double value = node_as_long_double(number);
    return !isfinite(value) && !(location->is_logarithmic && value < 0);
}

/* Holds one piece of each array at a time. The old value may be any list. */
static bool search_pieces(struct comparison *comparison, const struct location *location,
                          const sercat_node *old_list, const sercat_node *new_array,
                          struct nonfinite *found)
{
    struct piece old_piece = {0};
    struct piece piece = {0};
    struct location child;
    bool is_found = false;

    while (!is_found && piece_next(&piece, new_array)) {
        if (is_finite_array(comparison->new_archive->input, array_of(&piece.items)))
            continue;
        struct cursor old_row = cursor_start(&node_empty_list);
        for (struct cursor row = cursor_start(&piece.items); !is_found && cursor_next(&row);) {
            uint64_t index = piece.first + row.index;
            bool has_old = index < node_count(old_list);
            if (has_old && !cursor_next(&old_row)) {
                piece_load(&old_piece, old_list, index);
                old_row = cursor_start_at(&old_piece.items, index - old_piece.first);
                cursor_next(&old_row);
            }
            is_found = location_enter(comparison, location, NAME_NONE, index, node_count(new_array),
                                      &child) &&
                       nonfinite_search(comparison, &child, has_old ? old_row.item : NULL, row.item,
                                        found);
        }
    }
    piece_free(&old_piece);
    piece_free(&piece);
    return is_found;
}

bool nonfinite_search(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value,
                      struct nonfinite *found)
{
    const struct archive *archive = comparison->new_archive;

    if (is_wrong(location, new_value) && !is_wrong(location, old_value)) {
        *found =
            (struct nonfinite){node_as_double(new_value),
                               path_string(archive->context, location->path), location->node_name};
        return true;
    }
    if (!node_is_container(new_value) || (list_is_typed(new_value) && has_finite_pieces(new_value)))
        return false;
    if (!old_value || node_kind(old_value) != node_kind(new_value))
        old_value = &node_empty_list;
    if (shape_packed_numbers(new_value) && array_header(new_value)->rank > 0)
        return search_pieces(comparison, location, old_value, new_value, found);

    struct location parent = *location;
    struct location child;
    struct pairing pairing;
    uint64_t nitems = node_count(new_value);
    bool is_found = false;
    location_label(comparison, &parent, new_value);
    location_open(comparison, &parent, old_value, new_value);
    pairing_start(&pairing, archive->context, pairing_choose(old_value, new_value), old_value,
                  new_value);
    while (!is_found && pairing_next(&pairing))
        is_found =
            pairing.new_item &&
            location_enter(comparison, &parent, pairing.label, pairing.index, nitems, &child) &&
            nonfinite_search(comparison, &child, pairing.old_item, pairing.new_item, found);
    pairing_end(&pairing);
    return is_found;
}
