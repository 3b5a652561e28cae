/* Finding where numbers first go wrong. */
#include "diff/comparison.h"
#include "tree/blocks.h"

#include <stdlib.h>
#include <sys/param.h>

static bool is_wrong(const struct location *location, long double value)
{
    return !isfinite(value) && !(location->is_logarithmic && value < 0);
}

static bool is_sought(const struct comparison *comparison, const struct location *location,
                      long double value)
{
    return comparison->has_nonfinite ? isnan(value) : is_wrong(location, value);
}

/* 0 for anything but a float. */
static long double value_of(const sercat_node *node)
{
    bool is_float = node && node_kind(node) == SERCAT_FLOAT && !node_has(node, NODE_WIDE);

    return is_float ? node_as_long_double(node) : 0;
}

static bool take(const struct comparison *comparison, const struct location *location, double value,
                 struct nonfinite *found)
{
    *found = (struct nonfinite){
        value, path_string(comparison->new_archive->context, location->path), location->node_name};
    return true;
}

/* ---- Packed arrays ---- */

struct array_search {
    struct comparison *comparison;
    const struct location *location;
    struct nonfinite *found;
    const sercat_array *array;
    const sercat_array *old_array; /* with the same shape but for its first axis; or NULL */

    /* What the old array has in the place of the block that begins at an item. */
    uint64_t block_start;
    const char *old_items;
    size_t old_nbytes;
    void *buffer;
};

static long double old_number(struct array_search *search, const sercat_block *block, size_t index)
{
    const sercat_array *old = search->old_array;

    if (!old || block->region.start[0] >= old->shape[0])
        return 0;
    const sercat_element *number = element_of_number(old->element);
    uint64_t block_start = region_index(&block->region, search->array, 0);
    if (!search->old_items || search->block_start != block_start) {
        sercat_region region = block->region;
        region.shape[0] = MIN(region.shape[0], old->shape[0] - region.start[0]);
        free(search->buffer);
        search->buffer = NULL;
        search->block_start = block_start;
        search->old_items = array_borrow_region(NULL, old, &region, &search->buffer);
        search->old_nbytes = region_nitems(&region) * old->element->nbytes;
    }
    return index * number->nbytes < search->old_nbytes
               ? sercat_load_number(number->type, search->old_items + index * number->nbytes)
               : 0;
}

/* Steps from an axis down to a number, unless that is ignored. index is its row-major one. */
static bool take_at(const struct array_search *search, const struct location *location,
                    const struct array_shape *shape, size_t axis, uint64_t index, double value)
{
    struct location child;

    if (axis == shape->rank)
        return take(search->comparison, location, value, search->found);
    uint64_t weight = shape_nitems(shape, axis + 1);
    return location_enter(search->comparison, location, NAME_NONE, index / weight,
                          shape->extents[axis], &child) &&
           take_at(search, &child, shape, axis + 1, index % weight, value);
}

static bool pass_over(const sercat_block *block, size_t index, double value, void *state)
{
    struct array_search *search = state;
    size_t nparts = element_is_complex(search->array->element->type) ? 2 : 1;

    if (!is_sought(search->comparison, search->location, value) ||
        is_wrong(search->location, old_number(search, block, index)))
        return true;
    struct array_shape shape = shape_make(search->array->rank, search->array->shape);
    if (nparts > 1)
        shape.extents[shape.rank++] = nparts;
    return !take_at(search, search->location, &shape, 0,
                    region_index(&block->region, search->array, 0) * nparts + index, value);
}

static bool search_array(struct comparison *comparison, const struct location *location,
                         const sercat_node *old_value, const sercat_array *array,
                         struct nonfinite *found)
{
    const sercat_array *old = sercat_as_array(comparison->old_archive->context, old_value);
    struct array_search search = {comparison, location, found, .array = array};

    if (old && element_is_number(old->element) && old->rank == array->rank &&
        element_is_complex(old->element->type) == element_is_complex(array->element->type) &&
        memcmp(old->shape + 1, array->shape + 1, (array->rank - 1) * sizeof *old->shape) == 0)
        search.old_array = old;
    bool is_found = finite_count_in_array(comparison->new_archive->context, array) > 0 &&
                    !finite_visit(array, pass_over, &search);
    free(search.buffer);
    return is_found;
}

/* ---- Any value ---- */

bool nonfinite_search(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value,
                      struct nonfinite *found)
{
    const struct archive *archive = comparison->new_archive;

    if (is_sought(comparison, location, value_of(new_value)) &&
        !is_wrong(location, value_of(old_value)))
        return take(comparison, location, node_as_double(new_value), found);
    if (!node_is_container(new_value) ||
        (list_is_typed(new_value) && finite_count(archive->context, new_value) == 0))
        return false;
    if (!old_value || node_kind(old_value) != node_kind(new_value))
        old_value = &node_empty_list;
    if (shape_packed_numbers(new_value) && array_header(new_value)->rank > 0)
        return search_array(comparison, location, old_value, array_header(new_value), found);

    struct location parent = *location;
    struct location child;
    struct pairing pairing;
    bool is_found = false;
    location_label(comparison, &parent, new_value);
    location_open(comparison, &parent, old_value, new_value);
    comparison_pair(comparison, &pairing, old_value, new_value);
    while (!is_found && pairing_next(&pairing))
        is_found = pairing.new_item &&
                   location_enter(comparison, &parent, pairing.label, pairing.index, pairing.nitems,
                                  &child) &&
                   nonfinite_search(comparison, &child, pairing.old_item, pairing.new_item, found);
    pairing_end(&pairing);
    return is_found;
}
