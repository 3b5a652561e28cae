/* One member of a class: its type, its names, and what goes with it. */
#include "declaration/parser.h"

name_id member_parse_name(const struct scope *scope, const sercat_node *record, const char *key)
{
    const sercat_node *node = node_member(record, key);

    if (node && node_kind(node) == SERCAT_STRING)
        return name_intern(node_text(node));
    if (node)
        parser_mismatch(scope->parser, node, scope->path,
                        context_printf(scope->parser->context, "a string as \"%s\"", key));
    return NAME_NONE;
}

static struct type *parse_type(struct scope scope, const sercat_node *node)
{
    scope.position = node_source(node);
    if (node_kind(node) == SERCAT_STRING)
        return type_parse(&scope, node_text(node));
    parser_mismatch(scope.parser, node, scope.path, "a type in a string");
    return NULL;
}

static void parse_passed(const struct scope *scope, const sercat_node *with,
                         struct declared_member *member)
{
    if (!parser_expect(scope->parser, with, SERCAT_RECORD, scope->path,
                       "{\"name\": \"expression\", ...}"))
        return;
    member->npassed = node_count(with);
    member->passed =
        sercat_allocate(scope->parser->context, member->npassed * sizeof *member->passed);
    for (struct cursor cursor = cursor_start(with); cursor_next(&cursor);)
        member->passed[cursor.index] = (struct passed_value){
            cursor.label, expression_parse(scope, cursor.item, USE_ANY, NULL)};
}

static void parse_record(const struct scope *scope, const sercat_node *node,
                         struct declared_member *member)
{
    static const char *const keys[] = {"type", "name", "label", "default", "with", NULL};
    static const char *const base_keys[] = {"base", "name",    "label", "default",
                                            "with", "virtual", NULL};
    const sercat_node *base = node_member(node, "base");

    parser_check_keys(scope->parser, node, scope->path, base ? base_keys : keys);
    member->type = parse_type(*scope, base ? base : node_member(node, "type"));
    member->name = member_parse_name(scope, node, "name");
    member->label = member_parse_name(scope, node, "label");
    member->default_value = node_member(node, "default");
    if (node_member(node, "with"))
        parse_passed(scope, node_member(node, "with"), member);
    if (!base)
        return;
    member->is_base = true;
    member->is_virtual = parser_flag(scope->parser, node, "virtual", scope->path);
    if (member->label == NAME_NONE)
        member->label = name_of("base");
    if (member->type && (member->type->kind == TYPE_REPEAT || member->type->length))
        SCOPE_FAULT(scope, "a base is one class, and cannot be %s", member->type->name);
}

struct declared_member member_parse(const struct scope *scope, const sercat_node *node)
{
    bool is_binsparse = scope->parser->declaration->is_binsparse;
    struct declared_member member = {.source = node_source(node)};

    if (node_kind(node) == SERCAT_STRING) {
        member.type = parse_type(*scope, node);
    } else if (node_kind(node) == SERCAT_LIST && node_has_nodes(node) && node_length(node) == 2 &&
               node_kind(node_part(node, 0)) == SERCAT_STRING &&
               node_kind(node_part(node, 1)) == SERCAT_STRING) {
        member.name = name_intern(node_text(node_part(node, 0)));
        member.type = parse_type(*scope, node_part(node, 1));
    } else if (!is_binsparse && (node_member(node, "type") || node_member(node, "base"))) {
        parse_record(scope, node, &member);
    } else {
        parser_mismatch(scope->parser, node, scope->path,
                        node_kind(node) == SERCAT_RECORD && !is_binsparse
                            ? "\"type\", \"base\", \"if\", \"switch\", \"loop\", \"while\", "
                              "\"require\", \"set\" or \"unknown\""
                            : "a member, \"type\" or [\"name\", \"type\"]");
    }
    return member;
}
