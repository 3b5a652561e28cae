#include "families/shogun/parameter.h"

#include "tree/members.h"

enum sercat_type shogun_primitive_type(enum shogun_numbering numbering, int64_t primitive)
{
    static const enum sercat_type types[SHOGUN_LAST_PRIMITIVE + 1] = {
        SERCAT_TYPE_NONE,    SERCAT_TYPE_BOOL,       SERCAT_TYPE_CHAR,       SERCAT_TYPE_INT8,
        SERCAT_TYPE_UINT8,   SERCAT_TYPE_INT16,      SERCAT_TYPE_UINT16,     SERCAT_TYPE_INT32,
        SERCAT_TYPE_UINT32,  SERCAT_TYPE_INT64,      SERCAT_TYPE_UINT64,     SERCAT_TYPE_FLOAT32,
        SERCAT_TYPE_FLOAT64, SERCAT_TYPE_LONGDOUBLE, SERCAT_TYPE_COMPLEX128,
    };

    if (numbering == SHOGUN_EARLY && (primitive == 1 || primitive == 2))
        return primitive == 1 ? SERCAT_TYPE_INT32 : SERCAT_TYPE_FLOAT64;
    return numbering == SHOGUN_DOCUMENTED && primitive >= 0 && primitive <= SHOGUN_LAST_PRIMITIVE
               ? types[primitive]
               : SERCAT_TYPE_NONE;
}

const char *shogun_dimension_name(size_t rank, size_t axis)
{
    if (rank == 1)
        return "length";
    return axis == 0 ? "num_rows" : "num_cols";
}

sercat_node *parameter_members(const sercat_node *record, uint32_t least, uint32_t most)
{
    if (node_kind(record) != SERCAT_RECORD || !node_has_nodes(record) ||
        node_has(record, NODE_HAS_RUNS) || node_length(record) < least ||
        node_length(record) > most)
        return NULL;
    return node_parts(record);
}

struct parameter parameter_of(const sercat_node *record)
{
    sercat_node *members = node_parts(record);
    struct parameter parameter = {
        .rank = node_magnitude(&members[PARAMETER_CONTAINER]) - SHOGUN_SCALAR,
        .parts = &members[PARAMETER_DATA],
    };

    if (parameter.rank > 0) {
        parameter.data = &members[PARAMETER_DATA];
        sercat_node *dimensions = node_part(parameter.data, DATA_DIMENSIONS);
        for (size_t axis = 0; axis < parameter.rank; axis++)
            parameter.shape[axis] = node_magnitude(&dimensions[axis]);
        parameter.parts = &dimensions[parameter.rank];
    }
    /* The values have their type by now, whichever numbering gave it. */
    bool is_complex = node_magnitude(&members[PARAMETER_PRIMITIVE]) == SHOGUN_LAST_PRIMITIVE;
    parameter.type = is_complex ? SERCAT_TYPE_COMPLEX128 : node_type(parameter.parts);
    return parameter;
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

/* How far below the root each record of parameter.h is. */
enum {
    DEPTH_OBJECT = 1,
    DEPTH_PARAMETER,
    DEPTH_DATA,
    DEPTH_REFERENCE,
    DEPTH_COUNT
};

sercat_meaning shogun_explain(const sercat_trail *value)
{
    sercat_meaning meaning = {.flags = SERCAT_POSITIONAL};

    if (value->depth == DEPTH_OBJECT && members_have_names(value->node))
        meaning.flags = 0;
    if (value->depth > DEPTH_PARAMETER)
        meaning.flags |= SERCAT_NO_STEP;
    if (value->depth == DEPTH_DATA && value->index < PARAMETER_DATA)
        meaning.role = value->index == PARAMETER_CONTAINER ? "container type" : "primitive type";
    if (value->depth == DEPTH_REFERENCE && !node_is_container(value->node))
        meaning.role = value->name;
    if (value->depth == DEPTH_COUNT) {
        meaning.role = value->index == 0 ? "ref_counting" : "refcount number";
        meaning.subject = value->index == 0 ? NULL : "reference count";
    }
    return meaning;
}
