/* Whole documents: their roots, what they include, and the order in which they are parsed. */
#include "declaration/parser.h"

#include "tree/collection.h"

const char *const declaration_keys[] = {
    "root",     "custom_types", "roots",    "include",       "size_type", "description",
    "encoding", "signature",    "dialects", "little_endian", NULL,
};

static const struct path *new_step(sercat_context *context, const struct path *parent, name_id name)
{
    struct path *step = sercat_allocate(context, sizeof *step);

    *step = path_member(parent, name);
    return step;
}

/* ---- Definitions, from the document and from what it includes ---- */

struct document {
    const sercat_node *node;
    const struct includer *includer;
    const struct path *types_path;
    size_t nown_definitions;
};

/* Appends the documents that one names to the others, unless they are there. */
static void list_includes(struct parser *parser, const struct includer *includer,
                          const sercat_node *names, struct collection *included)
{
    struct path path = path_member(NULL, name_of("include"));
    struct text name;

    if (node_kind(names) != SERCAT_LIST)
        parser_mismatch(parser, names, &path, "a list of names from the catalogue");
    for (struct cursor cursor = cursor_start(names); cursor_next(&cursor);) {
        if (!node_get_string(cursor.item, &name)) {
            parser_mismatch(parser, cursor.item, &path, "a name from the catalogue");
            return;
        }
        name_id id = name_intern(name);
        bool is_listed = false;
        for (size_t i = 0; i < included->nnodes; i++)
            is_listed |= node_name(&included->nodes[i]) == id;
        if (is_listed)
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
static void add_included(struct parser *parser, const struct document *document)
{
    sercat_context *context = parser->context;
    struct collection included = {.context = context};
    const sercat_node *names = node_member(document->node, "include");

    if (names)
        list_includes(parser, document->includer, names, &included);
    for (size_t i = 0; i < included.nnodes; i++) {
        const sercat_node *types = node_member(&included.nodes[i], "custom_types");
        const struct path *path = new_step(context, new_step(context, NULL, name_of("include")),
                                           node_name(&included.nodes[i]));
        if (types)
            parser_add_definitions(parser, types, path, true);
        names = node_member(&included.nodes[i], "include");
        if (names)
            list_includes(parser, document->includer, names, &included);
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

static struct parser start(sercat_context *context, struct document *document)
{
    struct parser parser = parser_start(context, false);
    const sercat_node *types = node_member(document->node, "custom_types");
    const sercat_node *size_type = node_member(document->node, "size_type");

    parser.includer = document->includer;
    document->types_path = new_step(context, NULL, name_of("custom_types"));
    parser_check_keys(&parser, document->node, NULL, declaration_keys);
    if (size_type)
        parse_size_type(&parser, size_type);
    parser.declaration->is_little_endian =
        parser_flag(&parser, document->node, "little_endian", NULL);
    if (types)
        parser_add_definitions(&parser, types, document->types_path, false);
    document->nown_definitions = parser.ndefinitions;
    add_included(&parser, document);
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

/* Parses the members of the custom types from first on, and of those that they bring in. */
static void parse_instances(struct parser *parser, size_t first)
{
    struct declaration *declaration = parser->declaration;

    for (size_t i = first;
         i < declaration->ncustom_types && context_goes_on(parser->context, parser->ok); i++) {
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
            break;
        }
    }
    parser->instance = (struct instance){0};
}

static struct type *parse_root(struct parser *parser, const sercat_node *node,
                               const struct path *path)
{
    const struct scope scope = {parser, .position = node_source(node), .path = path};

    if (node_kind(node) == SERCAT_STRING) {
        struct type *type = type_parse(&scope, node_text(node));
        if (!type || type->kind == TYPE_RECORD || type->kind == TYPE_LIST)
            return type;
        SCOPE_FAULT(&scope,
                    "a root is a list of members, or one class or container; write [\"%s\"]",
                    type->name);
        return NULL;
    }
    struct type *root = sercat_allocate(parser->context, sizeof *root);
    *root = (struct type){TYPE_RECORD, "the root", .source = node_source(node)};
    class_parse(parser, root, node, path);
    return root;
}

/* The roots are the declaration's own and then any others, which are only checked. */
static const struct declaration *finish(struct parser *parser, struct type *const *roots,
                                        size_t nroots, const struct path *types_path)
{
    sercat_context *context = parser->context;

    if (parser->ok)
        expression_check_all(parser);
    for (size_t i = 0; i < parser->declaration->ncustom_types; i++)
        bases_merge(parser, parser->declaration->custom_types[i]);
    for (size_t i = 0; i < nroots; i++) {
        if (roots[i])
            bases_merge(parser, roots[i]);
    }
    bool ok = context_goes_on(context, parser->ok) &&
              measure_declaration(context, parser->declaration, types_path);
    for (size_t i = 0; i < nroots && ok; i++)
        ok = !roots[i] || measure_type(context, parser->declaration, roots[i], NULL);
    return parser->ok && ok ? parser->declaration : NULL;
}

/* Checks the definitions with parameters that nothing uses, in a declaration of their own. */
static bool check_unused(const struct parser *used, struct document *document)
{
    struct argument *arguments = NULL;
    struct parser parser;

    for (size_t i = 0; i < document->nown_definitions; i++) {
        if (used->definitions[i]->is_used)
            continue;
        if (!arguments) {
            parser = start(used->context, document);
            arguments = sercat_allocate(used->context, TYPE_MAX_PARAMETERS * sizeof *arguments);
            struct type *any = sercat_allocate(used->context, sizeof *any);
            *any = (struct type){TYPE_SCALAR, "T", SERCAT_TYPE_INT32, .is_parameter = true};
            for (size_t j = 0; j < TYPE_MAX_PARAMETERS; j++)
                arguments[j] = (struct argument){any, any->name};
        }
        struct definition *definition = parser.definitions[i];
        parser_instantiate(&parser, (struct instance){definition, arguments},
                           text_of(NAME_STRING(definition->path.name)));
    }
    if (!arguments)
        return true;
    parse_instances(&parser, 0);
    return finish(&parser, NULL, 0, document->types_path) != NULL;
}

const struct declaration *declaration_parse(sercat_context *context, const sercat_node *node,
                                            const struct includer *includer)
{
    struct document document = {.node = node, .includer = includer};
    const sercat_node *root = node_member(node, "root");
    const sercat_node *others = node_member(node, "roots");
    const struct path *others_path = new_step(context, NULL, name_of("roots"));
    size_t nroots = 1 + (others ? node_count(others) : 0);

    if (!root && !others && !node_member(node, "custom_types")) {
        path_report(context, SERCAT_INVALID, node_source(node), NULL,
                    "not a declaration: it has no \"root\" or \"custom_types\"");
        return NULL;
    }
    struct parser parser = start(context, &document);
    if (others && node_kind(others) != SERCAT_RECORD) {
        parser_mismatch(&parser, others, others_path, "{\"Name\": root, ...}");
        return NULL;
    }
    struct type **roots = sercat_allocate(context, nroots * sizeof(struct type *));
    instantiate_plain(&parser, document.nown_definitions);
    parse_instances(&parser, 0);
    size_t nparsed = parser.declaration->ncustom_types;
    if (root)
        roots[0] = parse_root(&parser, root, new_step(context, NULL, name_of("root")));
    for (struct cursor cursor = cursor_start(others); others && cursor_next(&cursor);)
        roots[1 + cursor.index] =
            parse_root(&parser, cursor.item, new_step(context, others_path, cursor.label));
    parse_instances(&parser, nparsed);
    parser.declaration->root = roots[0];
    return finish(&parser, roots, nroots, document.types_path) && check_unused(&parser, &document)
               ? parser.declaration
               : NULL;
}

static const struct declaration *parse_one_root(struct parser *parser, const sercat_node *root,
                                                const struct document *document)
{
    struct declaration *declaration = parser->declaration;

    declaration->root = parse_root(parser, root, new_step(parser->context, NULL, name_of("root")));
    parse_instances(parser, 0);
    return finish(parser, &declaration->root, 1, document->types_path);
}

const struct declaration *declaration_parse_root(sercat_context *context, const sercat_node *node,
                                                 const sercat_node *root,
                                                 const struct includer *includer)
{
    struct document document = {.node = node, .includer = includer};
    struct parser parser = start(context, &document);

    return parse_one_root(&parser, root, &document);
}

const sercat_node *declaration_extract(sercat_context *context, const sercat_node *node,
                                       const sercat_node *root, const struct includer *includer)
{
    struct document document = {.node = node, .includer = includer};
    struct parser parser = start(context, &document);
    const sercat_node *size_type = node_member(node, "size_type");
    struct collection types = {.context = context};
    struct collection extract = {.context = context};

    if (!parse_one_root(&parser, root, &document))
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

    if (custom_types)
        parser_add_definitions(&parser, custom_types, path, false);
    instantiate_plain(&parser, parser.ndefinitions);
    parse_instances(&parser, 0);
    return finish(&parser, NULL, 0, path);
}

const struct type *declaration_parse_type(sercat_context *context,
                                          const struct declaration *declaration,
                                          struct text expression, const void *position,
                                          const struct path *path)
{
    struct declaration copy = *declaration;
    struct parser parser = {context, &copy, .ok = true,
                            .definitions_by_name = &(struct hash_table){0}};
    struct type *type =
        type_parse(&(struct scope){&parser, .position = position, .path = path}, expression);

    return type && measure_type(context, declaration, type, path) ? type : NULL;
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
