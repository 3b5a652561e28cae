/* Whole documents: their roots, what they include, and the order in which they are parsed. */
#include "declaration/parser.h"

#include "tree/collection.h"

const char *const declaration_keys[] = {
    "root",     "custom_types", "roots",    "include",       "size_type", "description",
    "encoding", "signature",    "dialects", "little_endian", NULL,
};

static const struct path *new_step(sercat_context *context, const struct path *parent, name_id name)
{
    return path_keep_step(context, &(struct path){parent, .name = name});
}

/* ---- Definitions, from the document and from what it includes ---- */

/* Appends the documents that one includes to the others, unless they are there. */
static void list_includes(struct parser *parser, const sercat_node *document,
                          struct collection *included)
{
    const struct includer *includer = parser->includer;
    const sercat_node *names = node_member(document, "include");
    struct path path = path_member(NULL, name_of("include"));
    struct text name;

    if (!names)
        return;
    parser_expect(parser, names, SERCAT_LIST, &path, "a list of names from the catalogue");
    for (struct cursor cursor = cursor_start(names); cursor_next(&cursor);) {
        if (!node_get_string(cursor.item, &name)) {
            parser_mismatch(parser, cursor.item, &path, "a name from the catalogue");
            return;
        }
        name_id id = name_intern(name);
        sercat_node listed = collection_record(included);
        if (node_member(&listed, NAME_STRING(id)))
            continue;
        const sercat_node *found = includer ? includer->find(includer->state, name) : NULL;
        if (found)
            collection_add(included, id, *found);
        else
            parser_fault(parser, node_source(cursor.item), &path,
                         "cannot include \"%.*s\"; sercat types --list shows what there is",
                         QUOTED(name));
    }
}

/* The path of a fault in an included document begins with that one's name. */
static void add_included(struct parser *parser)
{
    sercat_context *context = parser->context;
    struct collection included = {.context = context};

    list_includes(parser, parser->document, &included);
    for (size_t i = 0; i < included.nnodes; i++) {
        const sercat_node *types = node_member(&included.nodes[i], "custom_types");
        const struct path *path = new_step(context, new_step(context, NULL, name_of("include")),
                                           node_name(&included.nodes[i]));
        if (types)
            parser_add_definitions(parser, types, path, true);
        list_includes(parser, &included.nodes[i], &included);
    }
}

static void parse_size_type(struct parser *parser, const sercat_node *node)
{
    struct path path = path_member(NULL, name_of("size_type"));
    struct text name = text_of("");

    node_get_string(node, &name);
    if (text_equals(name, "uint32"))
        parser->declaration->size_type = SERCAT_TYPE_UINT32;
    else if (!text_equals(name, "uint64"))
        parser_mismatch(parser, node, &path, "\"uint32\" or \"uint64\"");
}

static struct parser start(sercat_context *context, const sercat_node *document,
                           const struct includer *includer)
{
    struct parser parser = parser_start(context, false);
    const sercat_node *types = node_member(document, "custom_types");
    const sercat_node *size_type = node_member(document, "size_type");

    parser.document = document;
    parser.includer = includer;
    parser.types_path = new_step(context, NULL, name_of("custom_types"));
    parser_check_keys(&parser, document, NULL, declaration_keys);
    if (size_type)
        parse_size_type(&parser, size_type);
    parser.declaration->is_little_endian = parser_flag(&parser, document, "little_endian", NULL);
    if (types)
        parser_add_definitions(&parser, types, parser.types_path, false);
    parser.nown_definitions = parser.ndefinitions;
    add_included(&parser);
    return parser;
}

/* ---- Types ---- */

static void instantiate_plain(struct parser *parser, size_t ndefinitions)
{
    for (size_t i = 0; i < ndefinitions; i++) {
        struct definition *definition = parser->definitions[i];
        if (definition->nparameters == 0)
            parser_instantiate(parser, (struct instance){definition, NULL},
                               text_of(definition->name));
    }
}

/* Parses the members of the custom types that have none yet, and of those that they bring in. */
static void parse_instances(struct parser *parser)
{
    struct declaration *declaration = parser->declaration;

    while (parser->nparsed < declaration->ncustom_types &&
           context_goes_on(parser->context, parser->ok)) {
        size_t i = parser->nparsed++;
        struct definition *definition = parser->instances[i].definition;
        size_t nfaults = parser->nfaults;
        /* Its other instances would only repeat the fault. */
        if (definition->has_fault)
            continue;
        parser->instance = parser->instances[i];
        class_parse(parser, declaration->custom_types[i], definition->node, &definition->path);
        definition->has_fault = parser->nfaults > nfaults;
        if (!context_has_room(parser->context, 0)) {
            parser->ok = false;
            parser->nparsed = declaration->ncustom_types;
        }
    }
    parser->instance = (struct instance){0};
}

/* A root that is written as a type expression. */
static struct type *parse_root_type(const struct scope *scope, struct text expression)
{
    struct type *type = type_parse(scope, expression);

    if (!type || type->kind == TYPE_RECORD || type->kind == TYPE_LIST)
        return type;
    SCOPE_FAULT(scope, "a root is a list of members, or one class or container; write [\"%s\"]",
                type->name);
    return NULL;
}

static struct type *add_root(struct parser *parser, const sercat_node *node,
                             const struct path *parent, name_id name)
{
    const struct scope scope = {parser, .position = node_source(node),
                                .path = new_step(parser->context, parent, name)};
    struct type *root = sercat_allocate(parser->context, sizeof *root);

    *root = (struct type){TYPE_RECORD, "the root", .source = node_source(node)};
    if (node_kind(node) == SERCAT_STRING)
        root = parse_root_type(&scope, node_text(node));
    else
        class_parse(parser, root, node, scope.path);
    if (root) {
        parser->roots = parser_grow(parser, parser->roots, parser->nroots, sizeof(struct type *));
        parser->roots[parser->nroots++] = root;
    }
    return root;
}

/* Parses the custom types that are left, and then checks and measures all types. */
static const struct declaration *finish(struct parser *parser)
{
    sercat_context *context = parser->context;

    parse_instances(parser);
    if (parser->ok)
        expression_check_all(parser);
    for (size_t i = 0; i < parser->declaration->ncustom_types; i++)
        bases_merge(parser, parser->declaration->custom_types[i]);
    for (size_t i = 0; i < parser->nroots; i++)
        bases_merge(parser, parser->roots[i]);
    bool ok = context_goes_on(context, parser->ok) &&
              measure_declaration(context, parser->declaration, parser->types_path);
    for (size_t i = 0; i < parser->nroots && ok; i++)
        ok = measure_type(context, parser->declaration, parser->roots[i], NULL);
    return parser->ok && ok ? parser->declaration : NULL;
}

/* Checks the definitions with parameters that nothing uses, in a declaration of their own. */
static bool check_unused(const struct parser *used)
{
    struct type any = {TYPE_SCALAR, "T", SERCAT_TYPE_INT32, .is_parameter = true};
    struct argument arguments[TYPE_MAX_PARAMETERS];
    struct parser parser = start(used->context, used->document, used->includer);

    for (size_t i = 0; i < TYPE_MAX_PARAMETERS; i++)
        arguments[i] = (struct argument){&any, any.name};
    for (size_t i = 0; i < parser.nown_definitions; i++) {
        struct definition *definition = parser.definitions[i];
        if (!used->definitions[i]->is_used)
            parser_instantiate(&parser, (struct instance){definition, arguments},
                               text_of(NAME_STRING(definition->path.name)));
    }
    return finish(&parser) != NULL;
}

const struct declaration *declaration_parse(sercat_context *context, const sercat_node *node,
                                            const struct includer *includer)
{
    const sercat_node *root = node_member(node, "root");
    const sercat_node *others = node_member(node, "roots");
    const struct path others_path = path_member(NULL, name_of("roots"));

    if (!root && !others && !node_member(node, "custom_types")) {
        path_report(context, SERCAT_INVALID, node_source(node), NULL,
                    "not a declaration: it has no \"root\" or \"custom_types\"");
        return NULL;
    }
    struct parser parser = start(context, node, includer);
    if (others &&
        !parser_expect(&parser, others, SERCAT_RECORD, &others_path, "{\"Name\": root, ...}"))
        return NULL;
    instantiate_plain(&parser, parser.nown_definitions);
    parse_instances(&parser);
    if (root)
        parser.declaration->root = add_root(&parser, root, NULL, name_of("root"));
    for (struct cursor cursor = cursor_start(others); others && cursor_next(&cursor);)
        add_root(&parser, cursor.item, &others_path, cursor.label);
    return finish(&parser) && check_unused(&parser) ? parser.declaration : NULL;
}

const struct declaration *declaration_parse_root(sercat_context *context, const sercat_node *node,
                                                 const sercat_node *root,
                                                 const struct includer *includer)
{
    struct parser parser = start(context, node, includer);

    parser.declaration->root = add_root(&parser, root, NULL, name_of("root"));
    return finish(&parser);
}

const sercat_node *declaration_extract(sercat_context *context, const sercat_node *node,
                                       const sercat_node *root, const struct includer *includer)
{
    struct parser parser = start(context, node, includer);
    const sercat_node *size_type = node_member(node, "size_type");
    struct collection types = {.context = context};
    struct collection extract = {.context = context};

    add_root(&parser, root, NULL, name_of("root"));
    if (!finish(&parser))
        return NULL;
    for (size_t i = 0; i < parser.ndefinitions; i++) {
        const struct definition *definition = parser.definitions[i];
        if (definition->is_used)
            collection_add(&types, definition->path.name, *definition->node);
    }
    if (size_type)
        collection_add(&extract, node_name(size_type), *size_type);
    if (parser.declaration->is_little_endian)
        collection_add(&extract, name_of("little_endian"), node_boolean(true));
    collection_add(&extract, name_of("root"), *root);
    collection_add(&extract, name_of("custom_types"), collection_record(&types));
    sercat_node record = collection_record(&extract);
    return node_keep(context, &record);
}

const struct declaration *declaration_parse_binsparse(sercat_context *context,
                                                      const sercat_node *custom_types,
                                                      const struct path *path)
{
    struct parser parser = parser_start(context, true);

    parser.types_path = path;
    if (custom_types)
        parser_add_definitions(&parser, custom_types, path, false);
    instantiate_plain(&parser, parser.ndefinitions);
    return finish(&parser);
}

const sercat_element *declaration_parse_element(sercat_context *context,
                                                const struct declaration *declaration,
                                                struct text expression, const void *position,
                                                const struct path *path)
{
    struct declaration copy = *declaration;
    struct parser parser = {context, &copy, .ok = true,
                            .definitions_by_name = &(struct hash_table){0}};
    struct type *type =
        type_parse(&(struct scope){&parser, .position = position, .path = path}, expression);

    return type && measure_type(context, declaration, type, path) ? type->c_element : NULL;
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
