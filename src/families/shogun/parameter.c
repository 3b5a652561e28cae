#include "families/shogun/parameter.h"

struct parameter parameter_of(const sercat_node *record)
{
    sercat_node *members = record->value.children;
    struct parameter parameter = {
        .type = shogun_primitive_type((int64_t)members[PARAMETER_PRIMITIVE].value.magnitude),
        .rank = members[PARAMETER_CONTAINER].value.magnitude - SHOGUN_SCALAR,
        .parts = &members[PARAMETER_DATA],
    };

    if (parameter.rank == 0)
        return parameter;
    parameter.data = &members[PARAMETER_DATA];
    sercat_node *dimensions = &parameter.data->value.children[DATA_DIMENSIONS];
    for (size_t axis = 0; axis < parameter.rank; axis++)
        parameter.shape[axis] = dimensions[axis].value.magnitude;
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

    packed->item_type_name = model->type_name;
    run.flags |= NODE_RUN;
    node_replace(model, run);
    if (!name_is_numbered(model->name))
        model->name = NAME_NONE;
}
