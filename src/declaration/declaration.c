/* The JSON document around the type expressions. */
#include "declaration/declaration.h"

#include "base/suggest.h"
#include "declaration/parser.h"

struct parser {
    sercat_context *context;
    struct declaration *declaration;
    bool ok;
};

SERCAT_PRINTF(4, 5)
static void fault(struct parser *parser, const sercat_node *node, const struct path *path,
                  const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (context_goes_on(parser->context, parser->ok))
        context_vreport(parser->context, SERCAT_INVALID, node_source(node),
                        path_string(parser->context, path), format, arguments);
    va_end(arguments);
    parser->ok = false;
}

static void mismatch(struct parser *parser, const sercat_node *node, const struct path *path,
                     const char *expected)
{
    fault(parser, node, path, "expected %s, found %s", expected,
          node_description(parser->context, node));
}

/* Checks that a record has only known members, once each. NULL follows the last name. */
static void check_keys(struct parser *parser, const sercat_node *record, const struct path *path,
                       const char *const *known)
{
    unsigned seen = 0;

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        struct name_buffer scratch;
        struct suggestion suggestion = {.misspelt = name_text(cursor.label, &scratch)};
        unsigned i = 0;
        for (; known[i] && !name_is(cursor.label, known[i]); i++)
            suggestion_offer(&suggestion, known[i]);
        if (!known[i])
            fault(parser, cursor.item, &step, "\"%s\" has no meaning here in a declaration%s",
                  suggestion.misspelt.bytes, suggestion_phrase(parser->context, &suggestion));
        else if (seen & 1U << i)
            fault(parser, cursor.item, &step, "\"%s\" is given twice", known[i]);
        seen |= 1U << i;
    }
}

static void free_table(void *table)
{
    hash_table_free(table);
}

struct hash_table *declaration_new_table(sercat_context *context)
{
    struct hash_table *table = sercat_allocate(context, sizeof *table);

    arena_defer(&context->arena, free_table, table);
    return table;
}

/* ---- Members ---- */

/* Takes "type" or ["name", "type"] apart. *name becomes NULL if there is none. */
static bool split_member(const sercat_node *node, const sercat_node **name,
                         const sercat_node **type)
{
    bool is_named =
        node_kind(node) == SERCAT_LIST && node_has_nodes(node) && node_length(node) == 2;

    *name = is_named ? &node_parts(node)[0] : NULL;
    *type = is_named ? &node_parts(node)[1] : node;
    return node_kind((*type)) == SERCAT_STRING &&
           (!is_named || node_kind((*name)) == SERCAT_STRING);
}

static void parse_member(struct parser *parser, struct type *record, const sercat_node *node,
                         const struct path *path)
{
    struct declared_member *member = &record->members[record->nmembers];
    const sercat_node *name;
    const sercat_node *type;

    member->source = node_source(node);
    if (split_member(node, &name, &type)) {
        struct scope scope = {parser->context, parser->declaration, record, node_source(type),
                              path};
        member->name = name ? name_intern(node_text(name)) : NAME_NONE;
        member->type = type_parse(&scope, node_text(type));
    } else {
        mismatch(parser, node, path, "a member, \"type\" or [\"name\", \"type\"]");
    }
    if (!member->type) {
        /* Any type will do, so that later faults are found too. */
        parser->ok = false;
        member->type = sercat_allocate(parser->context, sizeof *member->type);
        *member->type = (struct type){TYPE_SCALAR, "int32", .scalar = SERCAT_TYPE_INT32};
    }
    record->has_repeats |= member->type->kind == TYPE_REPEAT;
}

/* Binsparse's members become fields, whose names are distinct C strings. */
static void check_field(struct parser *parser, const struct declared_member *member,
                        const sercat_node *node, const struct path *path)
{
    struct name_buffer scratch;
    struct text name = name_text(member->label, &scratch);

    if (member->has_namesake)
        fault(parser, node, path, "the member name %s is repeated; names must be distinct",
              name.bytes);
    else if (name.nbytes == 0 || strlen(name.bytes) != name.nbytes)
        fault(parser, node, path, "a member name cannot be empty or hold NUL");
}

static void find_namesake(struct hash_table *by_label, struct type *record,
                          struct declared_member *member)
{
    size_t found = hash_table_put(by_label, member->label, record->nmembers + 1);

    if (found) {
        struct declared_member *previous = &record->members[found - 1];
        previous->has_namesake = true;
        member->has_namesake = true;
        member->occurrence = previous->occurrence + 1;
    }
}

static void parse_members(struct parser *parser, struct type *record, const sercat_node *list,
                          const struct path *path)
{
    sercat_context *context = parser->context;
    bool is_binsparse = parser->declaration->is_binsparse;
    struct hash_table by_label = {0};
    name_id unnamed = NAME_VALUE0;

    if (node_kind(list) != SERCAT_LIST) {
        mismatch(parser, list, path, "a list of members");
        return;
    }
    record->members = sercat_allocate(context, node_count(list) * sizeof *record->members);
    record->is_positional = true;
    for (struct cursor cursor = cursor_start(list);
         context_goes_on(context, parser->ok) && cursor_next(&cursor); record->nmembers++) {
        struct path step = path_item(path, &cursor);
        struct declared_member *member = &record->members[record->nmembers];
        parse_member(parser, record, cursor.item, &step);
        member->label = member->name;
        if (member->name == NAME_NONE && is_binsparse)
            member->label = name_of(context_printf(context, "v%zu", record->nmembers + 1));
        else if (member->name == NAME_NONE)
            member->label = unnamed++;
        record->is_positional &= member->label == NAME_VALUE0 + record->nmembers;
        find_namesake(&by_label, record, member);
        if (is_binsparse)
            check_field(parser, member, cursor.item, &step);
    }
    hash_table_free(&by_label);
}

/* ---- Custom types ---- */

static struct type *parse_derived_type(struct parser *parser, const sercat_node *node,
                                       const struct path *path)
{
    struct scope scope = {parser->context, parser->declaration, NULL, node_source(node), path};

    if (node_kind(node) == SERCAT_STRING) {
        struct type *type = type_parse(&scope, node_text(node));
        if (!type)
            parser->ok = false;
        if (!type || type->is_custom)
            return type;
    }
    mismatch(parser, node, path, "the name of a custom type");
    return NULL;
}

static void parse_derived(struct parser *parser, struct type *base, const sercat_node *record,
                          const struct path *path)
{
    base->is_polymorphic = true;
    base->derived_by_name = declaration_new_table(parser->context);
    if (node_kind(record) != SERCAT_RECORD) {
        mismatch(parser, record, path, "{\"registered name\": \"Type\", ...}");
        return;
    }
    base->derived = sercat_allocate(parser->context, node_count(record) * sizeof *base->derived);
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        struct derived derived = {cursor.label, parse_derived_type(parser, cursor.item, &step)};
        if (hash_table_get(base->derived_by_name, derived.name))
            fault(parser, cursor.item, &step, "the derived class %s is given twice",
                  NAME_STRING(derived.name));
        if (!derived.type)
            continue;
        base->derived[base->nderived++] = derived;
        hash_table_put(base->derived_by_name, derived.name, base->nderived);
    }
}

static void parse_class(struct parser *parser, struct type *type, const sercat_node *record,
                        const struct path *path)
{
    static const char *const keys[] = {"members", "versioned", "derived", NULL};
    const sercat_node *members = node_member(record, "members");
    const sercat_node *versioned = node_member(record, "versioned");
    const sercat_node *derived = node_member(record, "derived");
    struct path members_path = path_member(path, name_of("members"));
    struct path versioned_path = path_member(path, name_of("versioned"));
    struct path derived_path = path_member(path, name_of("derived"));

    check_keys(parser, record, path, keys);
    if (members)
        parse_members(parser, type, members, &members_path);
    if (versioned && node_kind(versioned) != SERCAT_BOOLEAN)
        mismatch(parser, versioned, &versioned_path, "true or false");
    else if (versioned)
        type->is_versioned = node_is_true(versioned);
    if (derived)
        parse_derived(parser, type, derived, &derived_path);
    if (!members && !derived)
        fault(parser, record, path, "the type %s needs \"members\" or \"derived\"", type->name);
    type->is_abstract = derived && !members;
}

static void parse_definition(struct parser *parser, struct type *type, const sercat_node *node,
                             const struct path *path)
{
    bool is_binsparse = parser->declaration->is_binsparse;

    if (node_kind(node) == SERCAT_RECORD && !is_binsparse)
        parse_class(parser, type, node, path);
    else if (node_kind(node) == SERCAT_LIST && node_count(node) == 0 && is_binsparse)
        fault(parser, node, path, "the type %s is empty: it has no members", type->name);
    else
        parse_members(parser, type, node, path);
}

static void name_custom_type(struct parser *parser, const struct cursor *cursor,
                             const struct path *path)
{
    struct declaration *declaration = parser->declaration;
    struct type *type = &declaration->custom_types[declaration->ncustom_types++];
    struct name_buffer scratch;
    struct text name = name_text(cursor->label, &scratch);

    *type = (struct type){
        .kind = TYPE_RECORD,
        .name = arena_copy(&parser->context->arena, name.bytes, name.nbytes),
        .is_custom = true,
        .index = cursor->index,
        .source = node_source(cursor->item),
    };
    if (!type_name_is_free(name, declaration->is_binsparse))
        fault(parser, cursor->item, path,
              "a custom type cannot be called \"%s\": that is built-in, or not a name", type->name);
    else if (hash_table_get(declaration->by_name, cursor->label))
        fault(parser, cursor->item, path, "the type %s is defined twice", type->name);
    else
        hash_table_put(declaration->by_name, cursor->label, type->index + 1);
}

/* Names come first, since a type may be used before it is defined. */
static void parse_custom_types(struct parser *parser, const sercat_node *record,
                               const struct path *path)
{
    struct declaration *declaration = parser->declaration;

    if (node_kind(record) != SERCAT_RECORD) {
        mismatch(parser, record, path, "{\"Name\": definition, ...}");
        return;
    }
    declaration->custom_types =
        sercat_allocate(parser->context, node_count(record) * sizeof(struct type));
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        name_custom_type(parser, &cursor, &step);
    }
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        parse_definition(parser, &declaration->custom_types[cursor.index], cursor.item, &step);
    }
}

/* ---- Documents ---- */

static struct parser start(sercat_context *context, bool is_binsparse)
{
    struct declaration *declaration = sercat_allocate(context, sizeof *declaration);

    declaration->by_name = declaration_new_table(context);
    declaration->is_binsparse = is_binsparse;
    return (struct parser){context, declaration, true};
}

static const struct declaration *finish(const struct parser *parser, const struct path *types_path)
{
    bool is_measured = context_goes_on(parser->context, parser->ok) &&
                       measure_declaration(parser->context, parser->declaration, types_path);

    return parser->ok && is_measured ? parser->declaration : NULL;
}

static bool is_list_of_members(const sercat_node *list)
{
    const sercat_node *name;
    const sercat_node *type;

    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (!split_member(cursor.item, &name, &type))
            return false;
    }
    return node_kind(list) == SERCAT_LIST;
}

bool declaration_recognise(const sercat_node *document)
{
    const sercat_node *root = node_member(document, "root");
    const sercat_node *custom_types = node_member(document, "custom_types");
    uint64_t nmembers = node_count(document);

    if (custom_types)
        return root || nmembers <= 2;
    if (!root || nmembers > 2 || !is_list_of_members(root))
        return false;
    /* The second member may be a misspelt custom_types. */
    const sercat_node *other = &node_parts(document)[root == node_parts(document)];
    return nmembers == 1 || strcasestr(NAME_STRING(node_name(other)), "type");
}

const struct declaration *declaration_parse(sercat_context *context, const sercat_node *document)
{
    static const char *const keys[] = {"root", "custom_types", NULL};
    struct parser parser = start(context, false);
    const sercat_node *root = node_member(document, "root");
    const sercat_node *custom_types = node_member(document, "custom_types");
    struct path root_path = path_member(NULL, name_of("root"));
    struct path types_path = path_member(NULL, name_of("custom_types"));

    if (!root && !custom_types) {
        fault(&parser, document, NULL, "not a declaration: it has no \"root\" or \"custom_types\"");
        return NULL;
    }
    check_keys(&parser, document, NULL, keys);
    if (custom_types)
        parse_custom_types(&parser, custom_types, &types_path);
    if (root) {
        struct type *type = sercat_allocate(context, sizeof *type);
        *type = (struct type){TYPE_RECORD, "the root", .source = node_source(root)};
        parse_members(&parser, type, root, &root_path);
        parser.declaration->root = type;
    }
    return finish(&parser, &types_path);
}

const struct declaration *declaration_parse_binsparse(sercat_context *context,
                                                      const sercat_node *custom_types,
                                                      const struct path *path)
{
    struct parser parser = start(context, true);

    if (custom_types)
        parse_custom_types(&parser, custom_types, path);
    return finish(&parser, path);
}

const struct type *declaration_parse_type(sercat_context *context,
                                          const struct declaration *declaration,
                                          struct text expression, const void *position,
                                          const struct path *path)
{
    struct scope scope = {context, declaration, NULL, position, path};
    struct type *type = type_parse(&scope, expression);

    return type && measure_expression(context, declaration, type, path) ? type : NULL;
}

bool declaration_has_root(sercat_context *context, const struct declaration *declaration)
{
    return declaration->root ||
           sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "the declaration has no \"root\", which lists what the archive holds");
}

bool declaration_same_type(const struct type *left, const struct type *right)
{
    if (left->is_custom || right->is_custom)
        return left == right;
    if (left->kind != right->kind || left->scalar != right->scalar || left->count != right->count ||
        left->nmembers != right->nmembers)
        return false;
    for (size_t i = 0; i < left->nmembers; i++) {
        if (!declaration_same_type(left->members[i].type, right->members[i].type))
            return false;
    }
    return !left->item || declaration_same_type(left->item, right->item);
}

bool declaration_name_is_free(struct text name)
{
    return type_name_is_free(name, false);
}
