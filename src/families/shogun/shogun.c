#include "families/shogun/shogun.h"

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
        parts[0] = parameter.parts[0].value.real;
        parts[1] = parameter.parts[1].value.real;
        array_make(context, sercat_element_of(parameter.type), parts, 0, NULL, SERCAT_ROW_MAJOR,
                   &value);
    }
    *view = (sercat_node){.name = record->name, .source = record->source};
    node_replace(view, value);
    return true;
}

static const sercat_node *shogun_raise(sercat_context *context, const sercat_node *stored)
{
    const sercat_node *object = parameter_object(stored);
    sercat_node *root = node_keep(context, stored);
    sercat_node *view = node_keep(context, object);

    root->value.children = view;
    view->value.children = sercat_allocate(context, object->length * sizeof *view);
    for (uint32_t i = 0; i < object->length; i++) {
        if (!raise_parameter(context, &object->value.children[i], &view->value.children[i]))
            return NULL;
    }
    return members_merge_namesakes(context, view) ? root : NULL;
}

bool shogun_has_names(const sercat_node *stored)
{
    return members_have_names(parameter_object(stored));
}

static void take_labels(const struct parameter *own, const struct parameter *model)
{
    sercat_node *reference = &own->data->value.children[DATA_REFERENCE];
    const sercat_node *model_reference = &model->data->value.children[DATA_REFERENCE];

    reference->name = model_reference->name;
    own->parts->name = model->parts->name;
    if (reference->length == 2)
        reference->value.children[1].name = model_reference->length == 2
                                                ? model_reference->value.children[1].name
                                                : name_of("refcount number");
}

static bool take_name(sercat_context *context, sercat_node *record, const sercat_node *sample,
                      const struct path *path)
{
    struct parameter own = parameter_of(record);
    struct parameter model = parameter_of(sample);

    if (own.rank != model.rank || own.type != model.type)
        return path_report(context, SERCAT_INVALID, record->source, path,
                           "this parameter is %s, but in the --like sample it is %s",
                           parameter_phrase(context, &own), parameter_phrase(context, &model));
    record->name = sample->name;
    if (own.rank > 0)
        take_labels(&own, &model);
    return true;
}

bool shogun_take_names(sercat_context *context, sercat_node *stored, const sercat_node *sample)
{
    sercat_node *object = parameter_object(stored);
    const sercat_node *model = parameter_object(sample);
    struct path path = path_member(NULL, model->name ? model->name : NAME_VALUE0);
    bool ok = true;

    if (object->length != model->length)
        return path_report(context, SERCAT_INVALID, NULL, &path,
                           "there are %" PRIu32 " parameters, but the --like sample has %" PRIu32,
                           object->length, model->length);
    object->name = model->name;
    for (struct cursor cursor = cursor_start(model);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path step = path_item(&path, &cursor);
        ok = take_name(context, &object->value.children[cursor.index], cursor.item, &step) && ok;
    }
    return ok;
}

const void *shogun_schema(void)
{
    static const sercat_schema schema = {
        .description = "Shogun's scalar, vector and matrix parameters",
        .bid = shogun_bid,
        .check = shogun_check,
        .raise = shogun_raise,
        .lower = shogun_lower,
    };

    return &schema;
}
