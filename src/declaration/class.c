/* A definition, or a root: its members, version, derived classes and views. */
#include "declaration/parser.h"

/* ---- Derived classes ---- */

static struct type *parse_derived_type(struct parser *parser, const sercat_node *node,
                                       const struct path *path)
{
    const struct scope scope = {parser, .position = node_source(node), .path = path};

    if (node_kind(node) == SERCAT_STRING) {
        struct type *type = type_parse(&scope, node_text(node));
        if (!type || type->is_custom || type->is_parameter)
            return type;
    }
    parser_mismatch(parser, node, path, "the name of a custom type");
    return NULL;
}

static void parse_derived(struct parser *parser, struct type *base, const sercat_node *record,
                          const struct path *path)
{
    base->is_polymorphic = true;
    base->derived_by_name = declaration_new_table(parser->context);
    if (!parser_expect(parser, record, SERCAT_RECORD, path, "{\"registered name\": \"Type\", ...}"))
        return;
    base->derived = sercat_allocate(parser->context, node_count(record) * sizeof *base->derived);
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        struct derived derived = {cursor.label, parse_derived_type(parser, cursor.item, &step)};
        if (hash_table_get(base->derived_by_name, derived.name))
            parser_fault(parser, node_source(cursor.item), &step,
                         "the derived class %s is given twice", NAME_STRING(derived.name));
        if (!derived.type)
            continue;
        base->derived[base->nderived++] = derived;
        hash_table_put(base->derived_by_name, derived.name, base->nderived);
    }
}

/* ---- Views ---- */

/* What a key of a view has, or NULL after a fault. */
static const sercat_node *need(const struct scope *scope, const sercat_node *view, const char *key)
{
    const sercat_node *node = node_member(view, key);

    if (!node)
        SCOPE_FAULT(scope, "this view needs \"%s\"", key);
    return node;
}

static bool can_be_part(const struct type *type, enum view_kind kind, enum view_part part)
{
    if (kind == VIEW_MEMBER)
        return true;
    if (type->kind != TYPE_REPEAT && type->kind != TYPE_LIST && type->kind != TYPE_ARRAY)
        return false;
    return kind == VIEW_ARRAY ||
           (part == PART_VALUES ? type_is_number(type->item)
                                : element_is_integer(type->item->scalar) && !type->item->labels);
}

static void parse_part(const struct scope *scope, const sercat_node *node, struct view *view,
                       enum view_part part)
{
    static const char *const items[] = {"numbers", "integers", "integers"};
    struct text label;

    if (!node)
        return;
    if (!node_get_string(node, &label)) {
        parser_mismatch(scope->parser, node, scope->path, "the name or label of a member");
        return;
    }
    struct declared_member *member = member_list_find(scope, label);
    if (!member)
        SCOPE_FAULT(scope, "the view shows \"%.*s\", which is no member", QUOTED(label));
    else if (!can_be_part(member->type, view->kind, part))
        SCOPE_FAULT(scope, "the view needs a repeat, vector or array of %s, but %.*s is %s",
                    view->kind == VIEW_ARRAY ? "items" : items[part], QUOTED(label),
                    member->type->name);
    else
        member->is_shown |= part == PART_VALUES;
    view->parts[part] = member;
}

static void parse_shape(const struct scope *scope, const sercat_node *node, struct view *view)
{
    const sercat_node *shape = need(scope, node, "shape");
    const sercat_node *order = node_member(node, "order");
    struct text word = text_of(order ? "" : "row");

    node_get_string(order, &word);
    view->order = text_equals(word, "column") ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    if (!text_equals(word, "row") && !text_equals(word, "column"))
        parser_mismatch(scope->parser, order, scope->path, "\"row\" or \"column\"");
    if (!shape)
        return;
    view->rank = node_kind(shape) == SERCAT_LIST ? node_count(shape) : 0;
    if (view->kind == VIEW_SPARSE ? view->rank != 2
                                  : view->rank == 0 || view->rank > VIEW_MAX_RANK) {
        parser_mismatch(scope->parser, shape, scope->path,
                        view->kind == VIEW_SPARSE ? "a shape of 2 expressions"
                                                  : "a shape of 1 to 32 expressions");
        return;
    }
    view->shape = sercat_allocate(scope->parser->context, view->rank * sizeof(struct expression *));
    for (struct cursor cursor = cursor_start(shape); cursor_next(&cursor);)
        view->shape[cursor.index] = expression_parse(scope, cursor.item, USE_INTEGER, NULL);
}

static void parse_view(struct scope scope, const sercat_node *node, struct view *view)
{
    static const char *const keys[][7] = {
        [VIEW_MEMBER] = {"member", "if"},
        [VIEW_ARRAY] = {"array", "if", "shape", "order"},
        [VIEW_SPARSE] = {"sparse", "if", "shape", "order", "indices", "pointers"},
    };
    const sercat_node *condition = node_member(node, "if");

    scope.position = node_source(node);
    while (view->kind < VIEW_SPARSE && !node_member(node, keys[view->kind][0]))
        view->kind++;
    const sercat_node *shown = node_member(node, keys[view->kind][0]);
    if (!shown) {
        parser_mismatch(scope.parser, node, scope.path,
                        "a view, with \"member\", \"array\" or \"sparse\"");
        return;
    }
    parser_check_keys(scope.parser, node, scope.path, keys[view->kind]);
    if (condition)
        view->condition = expression_parse(&scope, condition, USE_INTEGER, NULL);
    parse_part(&scope, shown, view, PART_VALUES);
    if (view->kind != VIEW_MEMBER)
        parse_shape(&scope, node, view);
    if (view->kind == VIEW_SPARSE) {
        parse_part(&scope, need(&scope, node, "indices"), view, PART_INDICES);
        parse_part(&scope, need(&scope, node, "pointers"), view, PART_POINTERS);
    }
}

static void parse_views(const struct scope *scope, const sercat_node *node)
{
    struct type *record = scope->record;
    bool is_list = node_kind(node) == SERCAT_LIST;

    record->nviews = is_list ? node_count(node) : 1;
    record->views = sercat_allocate(scope->parser->context, record->nviews * sizeof(struct view));
    record->has_views = true;
    if (!is_list)
        parse_view(*scope, node, record->views);
    for (struct cursor cursor = cursor_start(node); is_list && cursor_next(&cursor);)
        parse_view(*scope, cursor.item, &record->views[cursor.index]);
    /* On the way back every member has a value of its own, shown or hidden. */
    for (size_t i = 0; i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        member_list_find(scope, NAME_TEXT(member->label));
        if (member->type->kind == TYPE_LOOP)
            parser_fault(scope->parser, member->source, scope->path,
                         "%s has a view, so it cannot have a loop", record->name);
        if (member->occurrence > 0)
            parser_fault(scope->parser, member->source, scope->path,
                         "%s has a view, so its second %s needs a label", record->name,
                         NAME_STRING(member->label));
    }
}

/* ---- The whole ---- */

static void parse_version(const struct scope *scope, const sercat_node *record)
{
    const sercat_node *version = node_member(record, "version");
    struct path step = path_member(scope->path, name_of("version"));
    struct type *type = scope->record;
    uint64_t number = 0;

    type->is_versioned = parser_flag(scope->parser, record, "versioned", scope->path);
    if (version && !type->is_versioned && node_member(record, "versioned"))
        SCOPE_FAULT(scope, "%s has a \"version\", but is not \"versioned\"", type->name);
    if (version && (!node_get_unsigned(version, &number) || number > UINT32_MAX))
        parser_mismatch(scope->parser, version, &step, "a version from 0 to 4294967295");
    type->has_current_version = version != NULL;
    type->current_version = (uint32_t)number;
    type->is_versioned |= type->has_current_version;
    type->has_versions = type->is_versioned;
}

static void parse_given(const struct scope *scope, const sercat_node *names)
{
    struct path step = path_member(scope->path, name_of("given"));
    struct type *type = scope->record;

    if (!parser_expect(scope->parser, names, SERCAT_LIST, &step, "a list of names"))
        return;
    type->given = sercat_allocate(scope->parser->context, node_count(names) * sizeof *type->given);
    for (struct cursor cursor = cursor_start(names); cursor_next(&cursor);) {
        if (parser_expect(scope->parser, cursor.item, SERCAT_STRING, &step, "a name"))
            type->given[type->ngiven++] = name_intern(node_text(cursor.item));
    }
}

/* The keys that a root cannot have. They are parsed first, since the members depend on them. */
static void parse_preamble(const struct scope *scope, const sercat_node *record)
{
    struct type *type = scope->record;
    name_id reason = member_parse_name(scope, record, "binary_only");

    parse_version(scope, record);
    if (node_member(record, "given"))
        parse_given(scope, node_member(record, "given"));
    if (reason != NAME_NONE) {
        type->binary_only = context_printf(scope->parser->context, "%s", NAME_STRING(reason));
        scope->parser->declaration->has_binary_only = true;
    }
    type->has_views = type->ngiven > 0 || type->binary_only;
}

static void parse_record(struct scope scope, const sercat_node *record)
{
    /* The last two are for the catalogue. */
    static const char *const root_keys[] = {"members",  "view",      "description",
                                            "encoding", "automatic", NULL};
    static const char *const keys[] = {"members", "versioned",   "version",
                                       "given",   "binary_only", "derived",
                                       "view",    "description", NULL};
    struct parser *parser = scope.parser;
    struct type *type = scope.record;
    const struct path *path = scope.path;
    const sercat_node *members = node_member(record, "members");
    const sercat_node *derived = type->is_custom ? node_member(record, "derived") : NULL;
    const sercat_node *view = node_member(record, "view");
    struct path step = path_member(path, name_of("members"));

    parser_check_keys(parser, record, path, type->is_custom ? keys : root_keys);
    if (type->is_custom)
        parse_preamble(&scope, record);
    scope.path = &step;
    if (members)
        member_list_parse(&scope, members);
    step.name = name_of("view");
    if (view)
        parse_views(&scope, view);
    step.name = name_of("derived");
    if (derived)
        parse_derived(parser, type, derived, &step);
    if (!members && !derived)
        parser_fault(parser, node_source(record), path,
                     type->is_custom ? "the type %s needs \"members\" or \"derived\""
                                     : "%s needs \"members\"",
                     type->name);
    type->is_abstract = derived && !members;
}

void class_parse(struct parser *parser, struct type *type, const sercat_node *node,
                 const struct path *path)
{
    bool is_binsparse = parser->declaration->is_binsparse;
    struct hash_table by_label = {0};
    const struct scope scope = {parser, type, &by_label, node_source(node), .path = path};

    parser->class_path = path;
    if (node_kind(node) == SERCAT_RECORD && !is_binsparse)
        parse_record(scope, node);
    else if (node_kind(node) == SERCAT_LIST && node_count(node) == 0 && is_binsparse)
        SCOPE_FAULT(&scope, "the type %s is empty: it has no members", type->name);
    else
        member_list_parse(&scope, node);
    member_list_finish(&scope);
    hash_table_free(&by_label);
}
