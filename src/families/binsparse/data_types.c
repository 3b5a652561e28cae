/* The types that a descriptor declares for its arrays. */
#include "families/binsparse/parts.h"

#include "declaration/layout.h"
#include "tensor/values.h"

struct data_type_parser {
    sercat_context *context;
    const struct declaration *declaration;
    const struct descriptor *descriptor;
    const sercat_node *data_types;
    struct path path;
};

size_t data_types_find(const struct data_types *types, name_id name)
{
    size_t slot = 0;

    while (slot < types->narrays && types->slots[slot].name != name)
        slot++;
    return slot;
}

static bool count_fields(const sercat_element *element, size_t *nfields)
{
    for (size_t i = 0; i < element->nfields; i++) {
        if (++*nfields > LAYOUT_MAX_NFIELDS || !count_fields(element->fields[i].element, nfields))
            return false;
    }
    return true;
}

static bool check_value_type(const struct data_type_parser *parser, const sercat_element *value,
                             const void *position, const struct path *path)
{
    const struct descriptor *descriptor = parser->descriptor;
    enum sercat_type type = value->type;
    size_t nfields = 0;

    if (type == SERCAT_TYPE_TUPLE)
        return path_report(parser->context, SERCAT_INVALID, position, path,
                           "only a member of a custom type can be an array");
    if (!count_fields(value, &nfields))
        return path_report(parser->context, SERCAT_LIMIT, position, path,
                           "%s has more members in all than the limit of %d",
                           descriptor->value_type, LAYOUT_MAX_NFIELDS);
    if (descriptor->symmetry == SYMMETRY_HERMITIAN && !element_is_complex(type))
        return path_report(parser->context, SERCAT_INVALID, position, path,
                           "a hermitian structure needs complex values, not %s",
                           descriptor->value_type);
    if (descriptor->symmetry == SYMMETRY_SKEW && !element_is_complex(type) &&
        !element_is_float(type) && !element_is_integer(type))
        return path_report(parser->context, SERCAT_INVALID, position, path,
                           "a skew_symmetric structure needs numbers as values, not %s",
                           descriptor->value_type);
    return true;
}

static bool same_type(const sercat_element *left, const sercat_element *right)
{
    return left == right || (left->type != SERCAT_TYPE_RECORD && element_equals(left, right));
}

static bool parse_array(const struct data_type_parser *parser, struct data_types *types,
                        size_t index)
{
    const struct array_slot *slot = &types->slots[index];
    const sercat_node *node = node_member(parser->data_types, NAME_STRING(slot->name));
    struct path path = path_member(&parser->path, slot->name);
    struct text expression;

    if (!node_get_string(node, &expression))
        return path_report(parser->context, SERCAT_INVALID, node_source(parser->data_types),
                           &parser->path, "data_types has no type for %s", NAME_STRING(slot->name));
    const char *position = node_source(node);
    if (slot->role == ARRAY_VALUES)
        expression = text_of(parser->descriptor->value_type);
    if (text_starts_with(expression, "iso["))
        return path_report(parser->context, SERCAT_INVALID, position, &path,
                           "%s cannot have this type: only values may be iso, once",
                           NAME_STRING(slot->name));
    const sercat_element *element = declaration_parse_element(parser->context, parser->declaration,
                                                              expression, position, &path);
    if (!element)
        return false;
    types->elements[index] = element;
    if (slot->role == ARRAY_VALUES) {
        types->value = element;
        return check_value_type(parser, element, position, &path);
    }
    if (slot->role == ARRAY_FILL)
        return !types->value || same_type(element, types->value) ||
               path_report(parser->context, SERCAT_INVALID, position, &path,
                           "fill_value must have the type of values, %s",
                           parser->descriptor->value_type);
    return element_is_integer(element->type) ||
           path_report(parser->context, SERCAT_INVALID, position, &path,
                       "%s must have an integer type, not %s", NAME_STRING(slot->name),
                       values_type_name(parser->context, element));
}

static bool check_names(const struct data_type_parser *parser, const struct data_types *types)
{
    bool is_seen[DESCRIPTOR_MAX_ARRAYS] = {false};

    for (struct cursor cursor = cursor_start(parser->data_types); cursor_next(&cursor);) {
        struct path path = path_item(&parser->path, &cursor);
        size_t slot = data_types_find(types, cursor.label);
        if (slot == types->narrays)
            path_report(parser->context, SERCAT_DEPARTURE, node_source(cursor.item), &path,
                        "data_types declares %s, for which the format has no use",
                        NAME_STRING(cursor.label));
        else if (is_seen[slot])
            return path_report(parser->context, SERCAT_INVALID, node_source(cursor.item), &path,
                               "data_types declares %s twice", NAME_STRING(cursor.label));
        else
            is_seen[slot] = true;
    }
    return true;
}

bool data_types_parse(sercat_context *context, const sercat_node *node,
                      struct descriptor *descriptor, const struct path *path,
                      struct data_types *types)
{
    struct path custom_path = path_member(path, name_of("custom_types"));
    const struct data_type_parser parser = {
        .context = context,
        .declaration = declaration_parse_binsparse(context, descriptor->custom_types, &custom_path),
        .descriptor = descriptor,
        .data_types = node_member(node, "data_types"),
        .path = path_member(path, name_of("data_types")),
    };

    if (!parser.declaration)
        return false;
    types->value = NULL;
    types->narrays = descriptor_list_arrays(descriptor, types->slots);
    bool ok = check_names(&parser, types);
    for (size_t i = 0; i < types->narrays && context_goes_on(context, ok); i++)
        ok &= parse_array(&parser, types, i);
    if (!ok || !types->value)
        return false;
    if (types->value->type == SERCAT_TYPE_RECORD)
        return true;
    const char *usual = values_type_name(context, types->value);
    if (strcmp(usual, descriptor->value_type) != 0)
        path_report(context, SERCAT_DEPARTURE, node_source(parser.data_types), &parser.path,
                    "the type of values is spelled %s, not %s", usual, descriptor->value_type);
    descriptor->value_type = usual;
    return true;
}
