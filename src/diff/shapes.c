/* The shapes and types of arrays, which are compared without reading their items. */
#include "diff/comparison.h"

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

    return array && element_is_number(array->element) ? array : NULL;
}

bool shape_measure(const sercat_node *node, struct array_shape *shape)
{
    struct pack_plan plan;

    if (!pack_plan_as_shown(node, &plan))
        return false;
    *shape = shape_make(plan.rank, plan.shape);
    shape->type = plan.type;
    return true;
}

bool shape_equals(const struct array_shape *left, const struct array_shape *right)
{
    return left->rank == right->rank &&
           memcmp(left->extents, right->extents, left->rank * sizeof *left->extents) == 0;
}

uint64_t shape_nitems(const struct array_shape *shape, size_t first_axis)
{
    return sercat_shape_product(shape->rank - first_axis, shape->extents + first_axis, 1);
}

void shape_cut_at_zero(struct array_shape *shape)
{
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (shape->extents[axis] == 0)
            shape->rank = axis + 1;
    }
}

bool shape_describe(sercat_context *context, const sercat_node *node, struct array_shape *shape,
                    struct buffer *type)
{
    struct pack_plan plan;

    if (node_has(node, NODE_TENSOR)) {
        const struct tensor *tensor = tensor_from_node(context, node);
        *shape = shape_make(tensor->descriptor.rank, tensor->descriptor.shape);
        element_describe(tensor->element, type);
        return true;
    }
    if (!pack_plan(node, &plan))
        return false;
    *shape = shape_make(plan.rank, plan.shape);
    if (plan.is_typed)
        element_describe(plan.element, type);
    return true;
}

bool compare_shapes(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value, bool with_types)
{
    struct finding finding = {FINDING_SHAPE, .old_value = old_value, .new_value = new_value};
    struct array_shape old_shape;
    struct array_shape new_shape;
    struct buffer old_type = {0};
    struct buffer new_type = {0};
    bool are_arrays =
        shape_describe(comparison->old_archive->context, old_value, &old_shape, &old_type) &&
        shape_describe(comparison->new_archive->context, new_value, &new_shape, &new_type);

    if (are_arrays && !shape_equals(&old_shape, &new_shape)) {
        finding.old_shape = &old_shape;
        finding.new_shape = &new_shape;
        location_report(comparison, location, finding);
    }
    if (are_arrays && with_types && old_type.nbytes > 0 && new_type.nbytes > 0 &&
        strcmp(buffer_string(&old_type), buffer_string(&new_type)) != 0)
        location_report(comparison, location,
                        (struct finding){FINDING_TYPE, .old_value = old_value,
                                         .new_value = new_value, .old_type = old_type.bytes,
                                         .new_type = new_type.bytes});
    buffer_free(&old_type);
    buffer_free(&new_type);
    return are_arrays;
}
