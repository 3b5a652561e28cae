/* Enums. An archive holds the number, and the view shows its label. */
#include "declaration/parser.h"
#include "declaration/walker.h"
#include "tree/convert.h"
#include "tree/members.h"

static void index_labels(struct parser *parser, struct type *type, const sercat_node *given,
                         const struct path *path)
{
    struct enumeration *labels = sercat_allocate(parser->context, sizeof *labels);
    sercat_node *values = node_keep(parser->context, given);

    *labels = (struct enumeration){values, declaration_new_table(parser->context),
                                   declaration_new_table(parser->context)};
    parser->ok &= members_unpack(parser->context, values);
    for (struct cursor cursor = cursor_start(values); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        const sercat_node *value = cursor.item;
        if (node_kind(value) != SERCAT_INTEGER || !element_holds_integer(type->scalar, value))
            parser_mismatch(parser, value, &step, element_type_name(type->scalar));
        else if (hash_table_put(labels->by_label, cursor.label, cursor.index + 1))
            parser_fault(parser, node_source(value), &step, "the label %s is given twice",
                         NAME_STRING(cursor.label));
        else if (!hash_table_get(labels->by_number, node_integer_bits(value)))
            hash_table_put(labels->by_number, node_integer_bits(value), cursor.label);
    }
    type->labels = labels;
}

struct type *enumeration_parse(struct parser *parser, const struct definition *definition)
{
    static const char *const keys[] = {"enum", "type", "description", NULL};
    const sercat_node *values = node_member(definition->node, "enum");
    struct type *type = sercat_allocate(parser->context, sizeof *type);
    struct path step = path_member(&definition->path, name_of("enum"));
    struct text name = text_of("");

    *type = (struct type){TYPE_SCALAR, definition->name, SERCAT_TYPE_INT32, .has_views = true};
    parser_check_keys(parser, definition->node, &definition->path, keys);
    node_get_string(node_member(definition->node, "type"), &name);
    const struct builtin *stored = builtin_named(name);
    if (!stored || !element_is_integer(stored->scalar)) {
        parser_fault(parser, node_source(definition->node), &definition->path,
                     "the enum %s needs an integer as its \"type\", such as \"int32\"", type->name);
    } else if (node_kind(values) != SERCAT_RECORD) {
        parser_mismatch(parser, values, &step, "{\"label\": integer, ...}");
    } else {
        type->scalar = stored->scalar;
        index_labels(parser, type, values, &step);
    }
    return type;
}

static void show_label(sercat_context *context, const struct enumeration *labels, sercat_node *node)
{
    name_id label = (name_id)hash_table_get(labels->by_number, node_integer_bits(node));

    if (label == NAME_NONE)
        return;
    struct text text = NAME_TEXT(label);
    if (name_is_numbered(label))
        text.bytes = arena_copy(&context->arena, text.bytes, text.nbytes);
    node_replace(node, node_string(text));
}

static bool take_label(struct walker *walker, const struct type *type, sercat_node *node,
                       const struct path *path)
{
    size_t found = hash_table_get(type->labels->by_label, name_intern(node_text(node)));

    /* Text may have a number or a char as a string. */
    if (!found)
        return number_parse(node_text(node)).kind == NUMBER_INTEGER ||
               type->scalar == SERCAT_TYPE_CHAR ||
               path_report_mismatch(
                   walker->context, node,
                   context_printf(walker->context, "a label of %s or a number", type->name), path);
    const sercat_node *value = node_part(type->labels->values, found - 1);
    node_replace(node, node_has(value, NODE_NEGATIVE)
                           ? node_integer((int64_t)node_integer_bits(value))
                           : node_unsigned(node_magnitude(value)));
    walker->has_lowered = true;
    return true;
}

bool walker_enumeration(struct walker *walker, const struct type *type, sercat_node *node,
                        const struct path *path)
{
    if (walker->is_raising) {
        if (!walker->history.is_upgrading)
            show_label(walker->context, type->labels, node);
        return true;
    }
    return (!walker_is_in_view(walker) || node_kind(node) != SERCAT_STRING ||
            take_label(walker, type, node, path)) &&
           convert_scalar(walker->context, node, type->scalar, path);
}
