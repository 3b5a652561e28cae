/* Deciding whether a node is an array, of array.h. No packed array is read for that. */
#include "tree/equal.h"
#include "tree/private.h"

/* What the values met so far are. */
struct survey {
    struct pack_plan *plan;
    bool as_shown;  /* any tuple is an axis, and any spelling of a number will do */
    bool is_packed; /* the whole node is one typed array */
    size_t rank;    /* as the view shows it, where the parts of a complex number are an axis */

    const sercat_element *element; /* of the first value, with SERCAT_TYPE_NONE if it is untyped */
    bool has_mixed_types;
    bool has_packed;
    bool has_boolean;
    bool has_integer;
    bool has_float;
    bool has_long_double;
    bool has_negative;
    bool exceeds_int64;
    uint64_t largest_magnitude;
};

/* ---- The shape, from the first item at each depth ---- */

/* A packed record of rank 1 is a run of unnamed members. */
static const sercat_array *typed_array(const sercat_node *node)
{
    const sercat_array *array = node->type != SERCAT_TYPE_NONE ? array_header(node) : NULL;

    return array && (node->kind == SERCAT_LIST || array->rank == 0) ? array : NULL;
}

static bool is_axis(const sercat_element *element, bool as_shown)
{
    return element->type == SERCAT_TYPE_TUPLE &&
           (as_shown ? element->nfields > 0 : element_is_array(element));
}

struct measurement {
    bool as_shown;
    size_t max_rank;
    uint64_t *shape;
    size_t *rank;
};

static bool add_axis(const struct measurement *measurement, uint64_t extent)
{
    if (*measurement->rank == measurement->max_rank)
        return false;
    measurement->shape[(*measurement->rank)++] = extent;
    return true;
}

static bool measure_array(const struct measurement *measurement, const sercat_array *array)
{
    const sercat_element *element = array->element;
    bool ok = true;

    for (size_t axis = 0; ok && axis < array->rank; axis++)
        ok = add_axis(measurement, array->shape[axis]);
    for (; ok && is_axis(element, measurement->as_shown); element = element->fields[0].element)
        ok = add_axis(measurement, element->nfields);
    return ok && (!element_is_complex(element->type) || add_axis(measurement, 2));
}

static bool measure(const struct measurement *measurement, const sercat_node *node)
{
    struct piece piece = {0};

    if (typed_array(node))
        return measure_array(measurement, typed_array(node));
    if (node->kind != SERCAT_LIST)
        return true;
    if (!add_axis(measurement, node_count(node)))
        return false;
    if (!piece_next(&piece, node))
        return true;
    struct cursor first = cursor_start(&piece.items);
    bool ok = cursor_next(&first) && measure(measurement, first.item);
    piece_free(&piece);
    return ok;
}

bool pack_measure(const sercat_node *node, size_t max_rank, uint64_t *shape, size_t *rank)
{
    return measure(&(struct measurement){true, max_rank, shape, rank}, node);
}

/* ---- Whether all values have that shape, and what they are ---- */

static void note_element(struct survey *survey, const sercat_element *element)
{
    if (!survey->element)
        survey->element = element;
    survey->has_mixed_types |= !element_equals(element, survey->element);
}

static bool note_value(struct survey *survey, const sercat_node *value)
{
    sercat_node number;

    if (value->kind != SERCAT_BOOLEAN && (!node_is_number(value) || node_has(value, NODE_WIDE)))
        return survey->as_shown && equal_as_number(value, NULL, &number);
    note_element(survey, sercat_element_of(node_type(value)));
    survey->has_boolean |= value->kind == SERCAT_BOOLEAN;
    survey->has_float |= value->kind == SERCAT_FLOAT;
    survey->has_long_double |= value->type == SERCAT_TYPE_LONGDOUBLE;
    if (value->kind == SERCAT_INTEGER) {
        survey->has_integer = true;
        survey->has_negative |= node_has(value, NODE_NEGATIVE);
        survey->exceeds_int64 |= !element_holds_integer(SERCAT_TYPE_INT64, value);
        if (value->value.magnitude > survey->largest_magnitude)
            survey->largest_magnitude = value->value.magnitude;
    }
    return true;
}

/* Only integers of 64 bits can decide the type by their size, so only they are looked at. */
static void note_untyped_vector(struct survey *survey, const sercat_node *vector)
{
    const sercat_array *array = array_header(vector);
    enum sercat_type type = array->element->type;

    note_element(survey, sercat_element_of(SERCAT_TYPE_NONE));
    survey->has_boolean |= type == SERCAT_TYPE_BOOL;
    survey->has_float |= element_is_float(type);
    if (!element_is_integer(type) || survey->as_shown)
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

static bool has_axis(const struct survey *survey, size_t axis, uint64_t extent)
{
    return axis < survey->rank && survey->plan->shape[axis] == extent;
}

static bool survey_element(struct survey *survey, const sercat_element *element, size_t axis)
{
    if (is_axis(element, survey->as_shown)) {
        bool ok = has_axis(survey, axis, element->nfields);
        for (size_t i = 0; ok && i < (survey->as_shown ? element->nfields : 1); i++)
            ok = survey_element(survey, element->fields[i].element, axis + 1);
        return ok;
    }
    bool is_number = element_is_scalar(element->type) || element_is_complex(element->type);

    /* Only plain numbers make one array of several. */
    if (survey->as_shown
            ? !is_number
            : !survey->is_packed && (!is_number || element->form != SERCAT_FORM_NUMBER))
        return false;
    note_element(survey, survey->is_packed ? element : sercat_element_of(element->type));
    survey->has_packed = true;
    if (element_is_complex(element->type))
        return has_axis(survey, axis, 2) && axis + 1 == survey->rank;
    return axis == survey->rank;
}

static bool survey_node(struct survey *survey, const sercat_node *node, size_t axis)
{
    const sercat_array *array = typed_array(node);
    struct piece piece = {0};
    bool ok = true;

    if (array) {
        for (size_t i = 0; ok && i < array->rank; i++)
            ok = has_axis(survey, axis + i, array->shape[i]);
        return ok && survey_element(survey, array->element, axis + array->rank);
    }
    if (axis == survey->rank)
        return note_value(survey, node);
    if (node->kind != SERCAT_LIST || !has_axis(survey, axis, node_count(node)))
        return false;
    if (array_header(node)) {
        note_untyped_vector(survey, node);
        return axis + 1 == survey->rank;
    }
    while (ok && piece_next(&piece, node)) {
        for (struct cursor cursor = cursor_start(&piece.items); ok && cursor_next(&cursor);)
            ok = survey_node(survey, cursor.item, axis + 1);
    }
    piece_free(&piece);
    return ok;
}

static bool survey_all(struct survey *survey, const sercat_node *node)
{
    survey->is_packed = typed_array(node) != NULL;
    size_t max_rank = survey->is_packed ? SERCAT_MAX_RANK : PACK_MAX_RANK;

    return measure(&(struct measurement){survey->as_shown, max_rank, survey->plan->shape,
                                         &survey->rank},
                   node) &&
           survey_node(survey, node, 0);
}

static enum sercat_type common_type(const struct survey *survey)
{
    if (survey->has_long_double)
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

bool pack_plan(const sercat_node *node, struct pack_plan *plan)
{
    struct survey survey = {.plan = plan};

    if (!survey_all(&survey, node) || !survey.element)
        return false;
    /* Single numbers may share a wider type, but arrays keep their own. */
    if (survey.has_mixed_types && (survey.rank > 1 || survey.has_packed))
        return false;
    plan->is_typed = !survey.has_mixed_types && survey.element->type != SERCAT_TYPE_NONE;
    plan->element = plan->is_typed ? survey.element : sercat_element_of(common_type(&survey));
    plan->type = plan->element->type;
    plan->rank = survey.rank - element_is_complex(plan->type);
    return plan->is_typed || plan->type != SERCAT_TYPE_NONE;
}

bool pack_plan_as_shown(const sercat_node *node, struct pack_plan *plan)
{
    struct survey survey = {.plan = plan, .as_shown = true};

    if (node->kind != SERCAT_LIST || !survey_all(&survey, node))
        return false;
    plan->element = survey.element && !survey.has_mixed_types ? survey.element
                                                              : sercat_element_of(SERCAT_TYPE_NONE);
    plan->type = plan->element->type;
    plan->is_typed = plan->type != SERCAT_TYPE_NONE;
    plan->rank = survey.rank;
    return true;
}
