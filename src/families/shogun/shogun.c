#include "families/shogun/shogun.h"

#include "declaration/cereal.h"
#include "families/shogun/parameter.h"
#include "tree/members.h"

#include <inttypes.h>

static bool raise_parameter(sercat_context *context, const sercat_node *record, sercat_node *view)
{
    struct parameter parameter = parameter_of(record);
    sercat_node value = parameter.parts[0];

    if (parameter.rank > 0) {
        if (!array_make(context, sercat_element_of(parameter.type), array_of(parameter.parts)->data,
                        parameter.rank, parameter.shape, SERCAT_COLUMN_MAJOR, &value))
            return false;
    } else if (element_is_complex(parameter.type)) {
        double *parts = sercat_allocate(context, 2 * sizeof *parts);
        parts[0] = node_real(&parameter.parts[0]);
        parts[1] = node_real(&parameter.parts[1]);
        array_make(context, sercat_element_of(parameter.type), parts, 0, NULL, SERCAT_ROW_MAJOR,
                   &value);
    }
    *view = *record;
    node_set_type_name(view, NAME_NONE);
    node_replace(view, value);
    return true;
}

static const sercat_node *shogun_raise(sercat_context *context, const sercat_node *stored)
{
    const sercat_node *object = parameter_object(stored);
    sercat_node *root = node_keep(context, stored);
    sercat_node *view = node_keep(context, object);

    node_set_parts(root, view, 1);
    node_set_parts(view, sercat_allocate(context, node_length(object) * sizeof *view),
                   node_length(object));
    for (uint32_t i = 0; i < node_length(object); i++) {
        if (!raise_parameter(context, node_part(object, i), node_part(view, i)))
            return NULL;
    }
    return members_merge_namesakes(context, view) ? root : NULL;
}

static void take_labels(const struct parameter *own, const struct parameter *model)
{
    sercat_node *reference = node_part(own->data, DATA_REFERENCE);
    const sercat_node *model_reference = node_part(model->data, DATA_REFERENCE);

    node_set_name(reference, node_name(model_reference));
    node_set_name(own->parts, node_name(model->parts));
    if (node_length(reference) == 2)
        node_set_name(node_part(reference, 1), node_length(model_reference) == 2
                                                   ? node_name(node_part(model_reference, 1))
                                                   : name_of("refcount number"));
}

static bool take_name(sercat_context *context, sercat_node *record, const sercat_node *sample,
                      const struct path *path)
{
    static const char *const containers[] = {"scalar", "vector", "matrix"};
    struct parameter own = parameter_of(record);
    struct parameter model = parameter_of(sample);

    if (own.rank != model.rank || own.type != model.type)
        return path_report(
            context, SERCAT_INVALID, node_source(record), path,
            "this parameter is a %s of %s, but in the --like sample it is a %s of %s",
            containers[own.rank], element_type_name(own.type), containers[model.rank],
            element_type_name(model.type));
    node_set_name(record, node_name(sample));
    if (own.rank > 0)
        take_labels(&own, &model);
    return true;
}

/* A binary has no names. It gets those of a sample with the same parameters in the same order. */
static bool take_names(sercat_context *context, sercat_node *stored, const sercat_node *sample)
{
    sercat_node *object = parameter_object(stored);
    const sercat_node *model = parameter_object(sample);
    struct path path = path_member(NULL, node_name(model) ? node_name(model) : NAME_VALUE0);
    bool ok = true;

    if (members_have_names(object))
        return false;
    if (node_length(object) != node_length(model))
        return path_report(context, SERCAT_INVALID, NULL, &path,
                           "there are %" PRIu32 " parameters, but the --like sample has %" PRIu32,
                           node_length(object), node_length(model));
    node_set_name(object, node_name(model));
    for (struct cursor cursor = cursor_start(model);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path step = path_item(&path, &cursor);
        ok = take_name(context, node_part(object, cursor.index), cursor.item, &step) && ok;
    }
    return ok;
}

/* Shogun loads through cereal. Only the view has a path for each element. */
static bool check_output(sercat_context *context, const sercat_node *stored, const char *encoding)
{
    const sercat_node *view = shogun_raise(context, stored);

    return view && cereal_check_output(context, view, encoding);
}

const void *shogun_schema(void)
{
    static const sercat_schema schema = {
        .description = "Shogun's scalar, vector and matrix parameters",
        .bid = shogun_bid,
        .check = shogun_check,
        .raise = shogun_raise,
        .lower = shogun_lower,
        .flags = SERCAT_ARCHIVES_ONLY,
        .explain = shogun_explain,
        .take_names = take_names,
        .check_output = check_output,
    };

    return &schema;
}

const void *shogun_early_schema(void)
{
    static sercat_schema schema;

    schema = *(const sercat_schema *)shogun_schema();
    schema.description = "the same with the first numbering of types: 1 is int32, 2 float64";
    schema.bid = shogun_early_bid;
    schema.check = shogun_early_check;
    return &schema;
}
