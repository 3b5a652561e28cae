#include "families/shogun/parameter.h"

struct parameter parameter_of(const sercat_node *record)
{
    sercat_node *members = node_parts(record);
    struct parameter parameter = {
        .type = shogun_primitive_type((int64_t)node_magnitude(&members[PARAMETER_PRIMITIVE])),
        .rank = node_magnitude(&members[PARAMETER_CONTAINER]) - SHOGUN_SCALAR,
        .parts = &members[PARAMETER_DATA],
    };

    if (parameter.rank == 0)
        return parameter;
    parameter.data = &members[PARAMETER_DATA];
    sercat_node *dimensions = &node_parts(parameter.data)[DATA_DIMENSIONS];
    for (size_t axis = 0; axis < parameter.rank; axis++)
        parameter.shape[axis] = node_magnitude(&dimensions[axis]);
    parameter.parts = &dimensions[parameter.rank];
    return parameter;
}

const char *parameter_phrase(sercat_context *context, const struct parameter *parameter)
{
    static const char *const containers[] = {"scalar", "vector", "matrix"};

    return context_printf(context, "a %s of %s", containers[parameter->rank],
                          element_type_name(parameter->type));
}

void parameter_set_run(sercat_context *context, sercat_node *model, const sercat_node *vector)
{
    const sercat_array *array = array_of(vector);
    struct packed *packed = array_new_vector(context, array->element, array->data, array->shape[0]);
    sercat_node run = array_node(packed);

    packed->item_type_name = node_type_name(model);
    node_mark(&run, NODE_RUN);
    node_replace(model, run);
    if (!name_is_numbered(node_name(model)))
        node_set_name(model, NAME_NONE);
}
