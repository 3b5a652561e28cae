/* Deciding whether a node is an array, of array.h. No packed array is read for that. */
#include "tree/equal.h"
#include "tree/private.h"

/* One walk finds the shape from the first item at each depth, and holds all others to it. */
struct survey {
    bool as_shown;      /* any tuple is an axis, and any spelling of a number will do */
    bool only_measures; /* the walk stops at the first value */
    bool is_packed;     /* the whole node is one typed array */

    uint64_t *shape;
    size_t max_rank;
    size_t rank;   /* as the view shows it, where the parts of a complex number are an axis */
    bool has_rank; /* the first value or empty list has been reached, so no axis is added */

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

/* A packed record of rank 1 is a run of unnamed members. */
static const sercat_array *typed_array(const sercat_node *node)
{
    const sercat_array *array = node->type != SERCAT_TYPE_NONE ? array_header(node) : NULL;

    return array && (node->kind == SERCAT_LIST || array->rank == 0) ? array : NULL;
}

static bool has_axis(struct survey *survey, size_t axis, uint64_t extent)
{
    if (!survey->has_rank && axis < survey->max_rank)
        survey->shape[survey->rank++] = extent;
    return axis < survey->rank && survey->shape[axis] == extent;
}

/* Whether to go on with a value that lies below that many axes. */
static bool has_value_at(struct survey *survey, size_t naxes)
{
    survey->has_rank = true;
    return naxes == survey->rank && !survey->only_measures;
}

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

/* The integers of a vector that stands alone are looked at only if they could exceed an int64. */
static bool note_untyped_vector(struct survey *survey, const sercat_node *vector)
{
    const sercat_array *array = array_header(vector);
    enum sercat_type type = array->element->type;
    bool needs_items = element_is_integer(type) && !survey->as_shown &&
                       (survey->rank > 1 || type == SERCAT_TYPE_UINT64);

    note_element(survey, sercat_element_of(SERCAT_TYPE_NONE));
    survey->has_boolean |= type == SERCAT_TYPE_BOOL;
    survey->has_float |= element_is_float(type);
    for (uint64_t i = 0; needs_items && i < array->shape[0]; i++) {
        sercat_node item = array_vector_item(vector, i);
        note_value(survey, &item);
    }
    return true;
}

static bool survey_element(struct survey *survey, const sercat_element *element, size_t axis)
{
    if (element->type == SERCAT_TYPE_TUPLE &&
        (survey->as_shown ? element->nfields > 0 : element_is_array(element))) {
        bool ok = has_axis(survey, axis, element->nfields);
        for (size_t i = 0; ok && i < (survey->as_shown ? element->nfields : 1); i++)
            ok = survey_element(survey, element->fields[i].element, axis + 1);
        return ok;
    }
    if ((element_is_complex(element->type) && !has_axis(survey, axis++, 2)) ||
        !has_value_at(survey, axis))
        return false;
    note_element(survey, survey->is_packed ? element : &element_traits[element->type].element);
    survey->has_packed = true;
    if (survey->as_shown)
        return element_is_number(element);
    /* Only plain numbers make one array of several. */
    return survey->is_packed || (element_is_number(element) && element->form == SERCAT_FORM_NUMBER);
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
    if (node->kind != SERCAT_LIST)
        return has_value_at(survey, axis) && note_value(survey, node);
    if (!has_axis(survey, axis, node_count(node)))
        return false;
    if (array_header(node))
        return has_value_at(survey, axis + 1) && note_untyped_vector(survey, node);
    survey->has_rank |= node_count(node) == 0;
    while (ok && piece_next(&piece, node)) {
        for (struct cursor cursor = cursor_start(&piece.items); ok && cursor_next(&cursor);)
            ok = survey_node(survey, cursor.item, axis + 1);
    }
    piece_free(&piece);
    return ok && !survey->only_measures;
}

bool pack_measure(const sercat_node *node, size_t max_rank, uint64_t *shape, size_t *rank)
{
    struct survey survey = {.as_shown = true, .only_measures = true, .max_rank = max_rank};

    survey.shape = shape;
    survey_node(&survey, node, 0);
    *rank = survey.rank;
    return survey.has_rank;
}

static bool survey_all(struct survey *survey, const sercat_node *node)
{
    survey->is_packed = typed_array(node) != NULL;
    survey->max_rank = survey->is_packed ? SERCAT_MAX_RANK : PACK_MAX_RANK;
    return survey_node(survey, node, 0);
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
    struct survey survey = {.shape = plan->shape};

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
    struct survey survey = {.shape = plan->shape, .as_shown = true};

    if (node->kind != SERCAT_LIST || !survey_all(&survey, node))
        return false;
    plan->element = survey.element && !survey.has_mixed_types ? survey.element
                                                              : sercat_element_of(SERCAT_TYPE_NONE);
    plan->type = plan->element->type;
    plan->is_typed = plan->type != SERCAT_TYPE_NONE;
    plan->rank = survey.rank;
    return true;
}
