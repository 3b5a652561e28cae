/* Seeing nested lists as an array, of array.h. */
#include "tree/private.h"

/* What the values met so far are. */
struct survey {
    const struct pack_plan *plan;
    unsigned types; /* a bit for each stored type, and for SERCAT_TYPE_NONE */
    bool has_boolean;
    bool has_integer;
    bool has_float;
    bool has_negative;
    bool exceeds_int64;
    uint64_t largest_magnitude;
};

static void note_value(struct survey *survey, const sercat_node *value)
{
    survey->types |= 1U << value->type;
    survey->has_boolean |= value->kind == SERCAT_BOOLEAN;
    survey->has_float |= value->kind == SERCAT_FLOAT;
    if (value->kind != SERCAT_INTEGER)
        return;
    survey->has_integer = true;
    survey->has_negative |= node_has(value, NODE_NEGATIVE);
    survey->exceeds_int64 |= !element_holds_integer(SERCAT_TYPE_INT64, value);
    if (value->value.magnitude > survey->largest_magnitude)
        survey->largest_magnitude = value->value.magnitude;
}

/* Only integers of 64 bits can decide the type by their size, so only they are looked at. */
static void note_vector(struct survey *survey, const sercat_node *vector)
{
    const sercat_array *array = array_of(vector);
    enum sercat_type type = array->element->type;

    survey->types |= 1U << vector->type;
    survey->has_boolean |= type == SERCAT_TYPE_BOOL;
    survey->has_float |= element_is_float(type);
    if (!element_is_integer(type))
        return;
    survey->has_integer = true;
    if (array->element->nbytes < sizeof(uint64_t)) {
        survey->has_negative |= element_is_signed(type);
        return;
    }
    for (uint64_t i = 0; i < array->shape[0]; i++) {
        sercat_node item = array_vector_item(vector, i);
        note_value(survey, &item);
    }
}

static bool survey_node(struct survey *survey, const sercat_node *node, size_t axis)
{
    if (axis == survey->plan->rank) {
        note_value(survey, node);
        return (node_is_number(node) || node->kind == SERCAT_BOOLEAN) && !node_has(node, NODE_WIDE);
    }
    if (node->kind != SERCAT_LIST || node_count(node) != survey->plan->shape[axis])
        return false;
    if (array_as_vector(node)) {
        note_vector(survey, node);
        return axis + 1 == survey->plan->rank;
    }
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!survey_node(survey, cursor.item, axis + 1))
            return false;
    }
    return true;
}

bool pack_measure(const sercat_node *node, size_t max_rank, uint64_t *shape, size_t *rank)
{
    const sercat_array *array = array_header(node);

    if (node->kind != SERCAT_LIST)
        return true;
    if (array_is_deferred(node) && array->element->type != SERCAT_TYPE_TUPLE) {
        bool is_complex = element_is_complex(array->element->type);
        if (array->rank + is_complex > max_rank - *rank)
            return false;
        for (size_t axis = 0; axis < array->rank + is_complex; axis++)
            shape[(*rank)++] = axis < array->rank ? array->shape[axis] : 2;
        return true;
    }
    if (*rank == max_rank)
        return false;
    shape[(*rank)++] = node_count(node);
    struct cursor first = cursor_start(node);
    return !cursor_next(&first) || pack_measure(first.item, max_rank, shape, rank);
}

static enum sercat_type common_type(const struct survey *survey)
{
    if (survey->types == 0 || (survey->types & 1U << SERCAT_TYPE_LONGDOUBLE))
        return SERCAT_TYPE_NONE;
    if (survey->has_boolean)
        return survey->has_integer || survey->has_float ? SERCAT_TYPE_NONE : SERCAT_TYPE_BOOL;
    if (survey->has_float)
        return survey->largest_magnitude <= NUMBER_MAX_SAFE_INTEGER ? SERCAT_TYPE_FLOAT64
                                                                    : SERCAT_TYPE_NONE;
    if (!survey->exceeds_int64)
        return SERCAT_TYPE_INT64;
    return survey->has_negative ? SERCAT_TYPE_NONE : SERCAT_TYPE_UINT64;
}

static bool plan_typed_array(const sercat_array *array, struct pack_plan *plan)
{
    if (array->rank > PACK_MAX_RANK)
        return false;
    plan->type = array->element->type;
    plan->is_typed = true;
    plan->rank = array->rank;
    for (size_t axis = 0; axis < array->rank; axis++)
        plan->shape[axis] = array->shape[axis];
    return true;
}

bool pack_plan(const sercat_node *node, struct pack_plan *plan)
{
    struct survey survey = {.plan = plan};
    const sercat_array *array = array_header(node);

    /* A packed record of rank 1 is a run of unnamed members. */
    if (array && node->type != SERCAT_TYPE_NONE && (node->kind == SERCAT_LIST || array->rank == 0))
        return plan_typed_array(array, plan);
    plan->rank = 0;
    if (!pack_measure(node, PACK_MAX_RANK, plan->shape, &plan->rank) ||
        !survey_node(&survey, node, 0))
        return false;
    plan->is_typed = survey.types > 1 && (survey.types & (survey.types - 1)) == 0;
    plan->type =
        plan->is_typed ? (enum sercat_type)__builtin_ctz(survey.types) : common_type(&survey);
    return plan->type != SERCAT_TYPE_NONE;
}

/* Returns the end of what it stored. */
static char *store_values(const sercat_node *node, const sercat_element *element, char *next)
{
    const sercat_array *vector = array_as_vector(node);

    if (node->kind != SERCAT_LIST) {
        element_store(element->type, node, next);
        return next + element->nbytes;
    }
    if (!vector) {
        for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
            next = store_values(cursor.item, element, next);
        return next;
    }
    for (uint64_t i = 0; i < vector->shape[0]; i++, next += element->nbytes) {
        sercat_node item = array_vector_item(node, i);
        element_store(element->type, &item, next);
    }
    return next;
}

const sercat_array *pack_array(sercat_context *context, const sercat_node *node,
                               const struct pack_plan *plan)
{
    const sercat_array *own = array_of(node);
    sercat_node packed;

    if (own && own->element->type == plan->type)
        return array_of(node_keep(context, node));
    const sercat_element *element = sercat_element_of(plan->type);
    sercat_array array = {element, NULL, plan->rank, .shape = plan->shape};
    char *data = sercat_allocate_array(context, array_nitems(&array), element->nbytes);
    if (!data)
        return NULL;
    store_values(node, element, data);
    if (plan->rank == 0) {
        sercat_array *scalar = sercat_allocate(context, sizeof *scalar);
        *scalar = (sercat_array){.element = element, .data = data};
        return scalar;
    }
    if (!array_make(context, element, data, plan->rank, plan->shape, SERCAT_ROW_MAJOR, &packed))
        return NULL;
    return array_of(&packed);
}
