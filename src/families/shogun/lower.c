/* From a plain view to a Shogun tree: a copy of the sample's, with the view's values. */
#include "families/shogun/parameter.h"

#include "container/container.h"
#include "tree/convert.h"
#include "tree/members.h"

/* The parts of a value that has the parameter's shape, column by column. */
static bool gather_parts(sercat_context *context, const struct parameter *parameter,
                         const sercat_node *value, const struct path *path, sercat_node *vector)
{
    const sercat_element *part = sercat_element_of(shogun_part_type(parameter->type));
    const sercat_storage storage = {sercat_element_of(parameter->type), parameter->rank,
                                    parameter->shape, .path = path_string(context, path)};
    const sercat_array *array = items_as_array(context, value, &storage, SERCAT_COLUMN_MAJOR);

    if (array)
        *vector = array_vector(context, part, array->data, array_nbytes(array) / part->nbytes);
    return array != NULL;
}

/* Takes the shape from the value. If neither it nor the sample has rows, the columns stay. */
static bool measure(sercat_context *context, struct parameter *parameter, const sercat_node *value,
                    const struct path *path)
{
    const sercat_array *array = array_of(value);
    struct cursor rows = cursor_start(value);

    /* XML without size attributes spells an empty list as an empty record. */
    if (node_kind(value) != SERCAT_LIST &&
        (node_kind(value) != SERCAT_RECORD || node_count(value) > 0))
        return path_report_mismatch(context, value, "a list", path);
    if (array && array->rank >= 2)
        parameter->shape[1] = array->shape[1];
    else if (cursor_next(&rows))
        parameter->shape[1] = node_count(rows.item);
    else if (parameter->shape[0] > 0)
        parameter->shape[1] = 0;
    parameter->shape[0] = node_count(value);
    for (size_t axis = 0; axis < parameter->rank; axis++) {
        if (parameter->shape[axis] > INT32_MAX)
            return path_report(context, SERCAT_UNSUPPORTED, node_source(value), path,
                               "Shogun cannot hold more than 2147483647 items in a dimension");
        int32_t length = (int32_t)parameter->shape[axis];
        node_replace(node_part(parameter->data, DATA_DIMENSIONS + axis),
                     element_load(SERCAT_TYPE_INT32, &length));
    }
    return true;
}

static bool lower_parameter(sercat_context *context, sercat_node *record, const sercat_node *value,
                            const struct path *path)
{
    struct parameter parameter = parameter_of(record);
    bool is_plain_vector = parameter.rank == 1 && !element_is_complex(parameter.type);
    sercat_node vector;

    if (parameter.rank > 0 && !measure(context, &parameter, value, path))
        return false;
    if (is_plain_vector
            ? !convert_items(context, value, 0, parameter.shape[0], parameter.type, path, &vector)
            : !gather_parts(context, &parameter, value, path, &vector))
        return false;
    if (parameter.rank > 0)
        parameter_set_run(context, parameter.parts, &vector);
    for (uint64_t i = 0; parameter.rank == 0 && i < node_count(&vector); i++)
        node_replace(&parameter.parts[i], array_vector_item(&vector, i));
    return true;
}

/* Parameters that all lack names have become a list, in any view but Shogun's own. */
static bool holds_parameters(const sercat_node *member, const sercat_node *object)
{
    if (node_kind(member) != SERCAT_LIST)
        return node_kind(member) == SERCAT_RECORD;
    return (node_name(member) == NAME_NONE || node_name(member) == node_name(object)) &&
           (node_length(object) > 1 || node_count(member) == 1);
}

/* The view's one member, if that holds the parameters; or else the view itself. */
static const sercat_node *find_values(sercat_context *context, const sercat_node *view,
                                      const sercat_node *object, struct path *step)
{
    struct cursor cursor = cursor_start(view);

    if (node_kind(view) != SERCAT_RECORD || node_count(view) != 1 || !cursor_next(&cursor) ||
        !holds_parameters(cursor.item, object))
        return view;
    sercat_node *values = node_keep(context, cursor.item);
    node_set_kind(values, SERCAT_RECORD);
    *step = path_item(NULL, &cursor);
    return values;
}

bool parameter_report_spare(sercat_context *context, const struct picker *given,
                            const struct path *path)
{
    bool ok = true;

    for (size_t i = 0; i < given->nparts && context_goes_on(context, ok); i++) {
        const struct picker_part *member = &given->parts[i];
        struct path step = path_member(path, member->label);
        if (member->ntaken < member->nitems)
            ok = path_report(context, SERCAT_LOSS, node_source(&member->node), &step,
                             "the Shogun sample has no such parameter") &&
                 ok;
    }
    return ok;
}

enum matching {
    MATCH_LABEL,
    MATCH_NUMBER, /* valueN is parameter N, even after jq -S has put value10 before value2 */
    MATCH_POSITION
};

static bool has_only_numbered(const sercat_node *record)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (!name_is_numbered(cursor.label))
            return false;
    }
    return node_count(record) > 0;
}

static enum matching choose_matching(const sercat_node *object, const sercat_node *values)
{
    if (has_only_numbered(values))
        return has_only_numbered(object) ? MATCH_LABEL : MATCH_NUMBER;
    return members_have_names(object) ? MATCH_LABEL : MATCH_POSITION;
}

/* The label that the sample's parameter at a cursor has among the given members. */
static name_id label_among(const struct picker *given, enum matching matching,
                           const struct cursor *parameter)
{
    if (matching == MATCH_NUMBER)
        return NAME_VALUE0 | (name_id)parameter->index;
    if (matching == MATCH_POSITION && parameter->index < given->nparts)
        return given->parts[parameter->index].label;
    return parameter->label;
}

static bool lower_object(sercat_context *context, sercat_node *object, const sercat_node *values,
                         const struct path *path)
{
    enum matching matching = choose_matching(object, values);
    sercat_node unpacked = *values;
    struct picker given;
    bool ok = true;

    if (!members_unpack(context, &unpacked) || !picker_begin(&given, context, &unpacked))
        return false;
    for (struct cursor cursor = cursor_start(object);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path step = path_member(path, label_among(&given, matching, &cursor));
        struct picker_part *member = picker_find(&given, step.name);
        sercat_node value = member ? picker_take(&given, member) : node_null();
        if (!member)
            ok = path_report(context, SERCAT_INVALID, node_source(values), &step,
                             "this parameter of the Shogun sample is missing");
        else if (!lower_parameter(context, node_part(object, cursor.index), &value, &step))
            ok = false;
    }
    ok = context_goes_on(context, ok) && parameter_report_spare(context, &given, path) && ok;
    picker_end(&given, NULL);
    return ok;
}

/* jq makes a second top member where the class is misspelt in an assignment. */
static bool check_class_is_alone(sercat_context *context, const sercat_node *view,
                                 const sercat_node *object)
{
    const sercat_node *own =
        node_name(object) ? node_member(view, NAME_STRING(node_name(object))) : NULL;

    for (struct cursor cursor = cursor_start(view);
         own && node_kind(own) == SERCAT_RECORD && cursor_next(&cursor);) {
        struct path path = path_item(NULL, &cursor);
        if (cursor.label != node_name(object))
            return path_report(context, SERCAT_INVALID, node_source(cursor.item), &path,
                               "a Shogun archive holds nothing beside its class, %s",
                               NAME_STRING(node_name(object)));
    }
    return true;
}

sercat_node *shogun_lower(sercat_context *context, const sercat_node *view,
                          const sercat_node *sample)
{
    struct path step;
    const sercat_node *values = find_values(context, view, parameter_object(sample), &step);
    const struct path *path = values == view ? NULL : &step;

    if (node_kind(values) != SERCAT_RECORD) {
        path_report(context, SERCAT_INVALID, node_source(values), path,
                    "expected a record of Shogun parameters, found %s", node_kind_phrase(values));
        return NULL;
    }
    if (!check_class_is_alone(context, view, parameter_object(sample)))
        return NULL;
    sercat_node *stored = node_copy_tree(context, sample);
    return lower_object(context, parameter_object(stored), values, path) ? stored : NULL;
}
