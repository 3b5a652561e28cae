#include "diff/tally.h"
#include "tree/equal.h"
#include "tree/pieces.h"

struct array_shape shape_make(size_t rank, const uint64_t *extents)
{
    struct array_shape shape = {.rank = rank};

    for (size_t axis = 0; axis < rank; axis++)
        shape.extents[axis] = extents[axis];
    return shape;
}

const sercat_array *shape_packed_numbers(const sercat_node *node)
{
    const sercat_array *array = array_header(node);

    if (!array || array->rank >= SHAPE_MAX_RANK)
        return NULL;
    enum sercat_type type = array->element->type;
    return element_is_scalar(type) || element_is_complex(type) ? array : NULL;
}

static bool fits(const sercat_node *node, const struct array_shape *shape, size_t axis)
{
    sercat_node number;

    if (axis == 0 && node_is_deferred(node) && array_header(node) &&
        array_header(node)->element->type != SERCAT_TYPE_TUPLE)
        return shape_packed_numbers(node) != NULL;
    if (axis == shape->rank)
        return node_kind(node) == SERCAT_BOOLEAN || equal_as_number(node, NULL, &number);
    if (node_kind(node) != SERCAT_LIST || node_count(node) != shape->extents[axis])
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!fits(cursor.item, shape, axis + 1))
            return false;
        if (array_header(node) && array_header(node)->rank > 0)
            break;
    }
    return true;
}

bool shape_measure(const sercat_node *node, struct array_shape *shape)
{
    shape->rank = 0;
    return node_kind(node) == SERCAT_LIST &&
           pack_measure(node, SHAPE_MAX_RANK, shape->extents, &shape->rank) && fits(node, shape, 0);
}

bool shape_equals(const struct array_shape *left, const struct array_shape *right)
{
    return left->rank == right->rank &&
           memcmp(left->extents, right->extents, left->rank * sizeof *left->extents) == 0;
}

uint64_t shape_nitems(const struct array_shape *shape, size_t first_axis)
{
    uint64_t nitems = 1;

    for (size_t axis = first_axis; axis < shape->rank; axis++) {
        if (__builtin_mul_overflow(nitems, shape->extents[axis], &nitems))
            nitems = UINT64_MAX;
    }
    return nitems;
}
