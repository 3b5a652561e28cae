/* Giving a value the types of another. */
#include "pipeline/like.h"

#include "container/container.h"
#include "pipeline/reshape.h"
#include "tree/blocks.h"
#include "tree/convert.h"
#include "tree/equal.h"
#include "tree/form.h"
#include "tree/members.h"

#define ROLE_FLAGS (NODE_GROUP | NODE_DATASET)

bool like_check_tensor(sercat_context *context, sercat_node *tensor, const struct path *path)
{
    size_t nproblems = context->nproblems;
    unsigned flags = node_flags(tensor) & (ROLE_FLAGS | NODE_FULL_TRIANGLE);
    const struct origin *origin = origin_of(tensor);

    /* It is checked as text, even if it came from a container's group. */
    node_clear(tensor, NODE_TENSOR | ROLE_FLAGS);
    node_set_origin(context, tensor, NULL);
    const struct schema *schema = registry_schema_for_tree(context, tensor, SERCAT_MODEL_TENSOR);
    const sercat_node *checked =
        schema && schema->operations->check
            ? schema->operations->check(context, node_keep(context, tensor))
            : tensor;
    path_prefix_problems(context, nproblems, path);
    if (!checked)
        return false;
    if (!node_has(checked, NODE_TENSOR))
        return path_report(context, SERCAT_INVALID, NULL, path,
                           "a tensor is a record with binsparse and arrays");
    node_replace(tensor, *checked);
    node_mark(tensor, flags);
    node_set_origin(context, tensor, origin);
    return true;
}

/* The array has the model's type and rank. An axis inside an empty list keeps its length. */
static bool conform_array(sercat_context *context, sercat_node *value, const sercat_node *model,
                          const struct path *path)
{
    const sercat_array *header = array_header(model);
    uint64_t shape[SERCAT_MAX_RANK] = {0};
    size_t nmeasured = 0;
    sercat_node node;

    for (size_t axis = 0; axis < header->rank; axis++)
        shape[axis] = header->shape[axis];
    pack_measure(value, header->rank, shape, &nmeasured);
    const sercat_storage storage = {header->element, header->rank, shape,
                                    .path = path ? path_string(context, path) : NULL};
    const sercat_array *array = items_as_array(context, value, &storage, SERCAT_ROW_MAJOR);
    if (!array || !array_to_node(context, array, &node))
        return false;
    node_replace(value, node);
    return true;
}

/* JSON has no NaN, and jq writes 1.0 as 1. */
static void keep_float(sercat_node *value, const sercat_node *model)
{
    sercat_node number;

    if (node_kind(model) != SERCAT_FLOAT || node_type(model) != SERCAT_TYPE_NONE)
        return;
    if (node_kind(value) == SERCAT_STRING && equal_as_number(value, NULL, &number))
        node_replace(value, number);
    if (node_kind(value) == SERCAT_INTEGER && node_magnitude(value) <= NUMBER_MAX_SAFE_INTEGER)
        node_replace(value, node_float(node_as_double(value)));
}

void like_find_owner(sercat_context *context, sercat_node *member, const sercat_node *group)
{
    const char *name = context_printf(context, "%s", NAME_STRING(node_name(member)));
    const char *sign = strchr(name, '@');
    const sercat_node *owner =
        sign ? node_member(group, context_printf(context, "%.*s", (int)(sign - name), name)) : NULL;

    if (owner && node_has(owner, NODE_DATASET))
        origin_set(context, member,
                   &(struct origin){.name = name_of(sign + 1), .owner = node_name(owner)});
}

static bool conform_members(sercat_context *context, sercat_node *record, const sercat_node *model,
                            const struct path *path)
{
    struct pointer_table models = {0};
    bool ok = members_unpack(context, record);

    for (struct cursor cursor = cursor_start(model); cursor_next(&cursor);)
        *pointer_table_slot(&models, cursor.label) = node_keep(context, cursor.item);
    for (struct cursor cursor = cursor_start(record); ok && cursor_next(&cursor);) {
        const sercat_node *member = pointer_table_get(&models, cursor.label);
        struct path step = path_item(path, &cursor);
        if (member)
            ok = like_conform(context, node_part(record, cursor.index), member, &step);
        else
            like_find_owner(context, node_part(record, cursor.index), model);
    }
    pointer_table_free(&models);
    return ok;
}

/* The model's last item stands for those that it lacks. */
static bool conform_items(sercat_context *context, sercat_node *list, const sercat_node *model,
                          const struct path *path)
{
    struct cursor models = cursor_start(model);
    bool ok = members_unpack(context, list);

    for (uint32_t i = 0; ok && i < node_length(list); i++) {
        struct path step = path_index(path, i);
        if (i < node_count(model))
            cursor_next(&models);
        ok = like_conform(context, node_part(list, i), models.item, &step);
    }
    return ok;
}

static bool conform_content(sercat_context *context, sercat_node *value, const sercat_node *model,
                            const struct path *path)
{
    bool is_typed = node_type(model) != SERCAT_TYPE_NONE;

    if (node_has(model, NODE_TENSOR))
        return node_has(value, NODE_TENSOR) || like_check_tensor(context, value, path);
    const sercat_node *lists =
        node_has(value, NODE_TENSOR) ? reshape_dense_as_lists(context, value) : value;
    if (!lists)
        return false;
    node_replace(value, *lists);
    /* Typed XML names the type of every item, so each needs a node. */
    if (array_header(model) && is_typed && node_packed(model)->item_type_name == NAME_NONE)
        return conform_array(context, value, model, path);
    if (node_kind(model) == SERCAT_BYTES)
        return convert_bytes(context, value, path);
    keep_float(value, model);
    if (!node_is_container(model))
        return !element_is_scalar(node_type(model)) ||
               convert_scalar(context, value, node_type(model), path);
    if (node_kind(model) != node_kind(value) || node_count(model) == 0 ||
        (array_header(model) && !is_typed && form_of(model) == FORM_OTHER))
        return true;
    return node_kind(model) == SERCAT_RECORD ? conform_members(context, value, model, path)
                                             : conform_items(context, value, model, path);
}

bool like_conform(sercat_context *context, sercat_node *value, const sercat_node *model,
                  const struct path *path)
{
    if (!conform_content(context, value, model, path))
        return false;
    bool is_alike =
        node_is_container(model) ? node_kind(value) == node_kind(model) : !node_is_container(value);
    node_clear(value, ROLE_FLAGS);
    node_mark(value, is_alike ? node_flags(model) & (ROLE_FLAGS | NODE_INDENTED) : 0);
    if (is_alike && form_of(model) != FORM_OTHER)
        node_set_source(value, form_source(form_of(model)));
    if (origin_of(model))
        node_set_origin(context, value, is_alike ? origin_of(model) : NULL);
    else
        node_set_type_name(value, is_alike ? node_type_name(model) : NAME_NONE);
    return true;
}

const sercat_node *like_view(sercat_context *context, const struct archive *sample)
{
    struct archive copy = *sample;
    explain_hook *explain = context->explain;

    copy.context = context;
    const sercat_node *view = archive_view(&copy);
    context->explain = explain;
    return view;
}
