/* The state of a parse: its faults, its definitions, and the custom types made from them. */
#include "declaration/parser.h"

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

struct parser parser_start(sercat_context *context, bool is_binsparse)
{
    struct declaration *declaration = sercat_allocate(context, sizeof *declaration);

    declaration->by_name = declaration_new_table(context);
    declaration->size_type = SERCAT_TYPE_UINT64;
    declaration->is_binsparse = is_binsparse;
    return (struct parser){context, declaration, .ok = true,
                           .definitions_by_name = declaration_new_table(context)};
}

/* The room doubles whenever the number of items is a power of two. */
void *parser_grow(const struct parser *parser, void *items, size_t nitems, size_t item_nbytes)
{
    if ((nitems & (nitems - 1)) != 0)
        return items;
    void *room = sercat_allocate(parser->context, (nitems > 0 ? 2 * nitems : 1) * item_nbytes);
    return nitems > 0 ? memcpy(room, items, nitems * item_nbytes) : room;
}

/* ---- Faults ---- */

bool parser_fault(struct parser *parser, const void *position, const struct path *path,
                  const char *format, ...)
{
    const struct includer *includer = parser->includer;
    va_list arguments;

    va_start(arguments, format);
    if (context_goes_on(parser->context, parser->ok))
        path_report(parser->context, SERCAT_INVALID, position, path, "%s%s",
                    includer ? includer->locate(includer->state, position) : "",
                    context_vprintf(parser->context, format, arguments));
    va_end(arguments);
    parser->ok = false;
    parser->nfaults++;
    return false;
}

bool parser_mismatch(struct parser *parser, const sercat_node *node, const struct path *path,
                     const char *expected)
{
    return parser_fault(parser, node_source(node), path, "expected %s, found %s", expected,
                        node_description(parser->context, node));
}

bool parser_expect(struct parser *parser, const sercat_node *node, enum sercat_kind kind,
                   const struct path *path, const char *expected)
{
    return node_kind(node) == kind || parser_mismatch(parser, node, path, expected);
}

static void report_unknown_key(struct parser *parser, const struct cursor *cursor,
                               const struct path *path, const char *const *known)
{
    struct suggestion suggestion = {.misspelt = NAME_TEXT(cursor->label)};

    for (; *known; known++)
        suggestion_offer(&suggestion, *known);
    parser_fault(parser, node_source(cursor->item), path,
                 "\"%s\" has no meaning here in a declaration%s", suggestion.misspelt.bytes,
                 suggestion_phrase(parser->context, &suggestion));
}

void parser_check_keys(struct parser *parser, const sercat_node *record, const struct path *path,
                       const char *const *known)
{
    unsigned seen = 0;

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        unsigned i = 0;
        while (known[i] && !name_is(cursor.label, known[i]))
            i++;
        if (!known[i])
            report_unknown_key(parser, &cursor, &step, known);
        else if (seen & 1U << i)
            parser_fault(parser, node_source(cursor.item), &step, "\"%s\" is given twice",
                         known[i]);
        else if (name_is(cursor.label, "description"))
            parser_expect(parser, cursor.item, SERCAT_STRING, &step, "a string");
        seen |= 1U << i;
    }
}

bool parser_flag(struct parser *parser, const sercat_node *record, const char *key,
                 const struct path *path)
{
    const sercat_node *flag = node_member(record, key);

    if (!flag)
        return false;
    struct path step = path_member(path, node_name(flag));
    return parser_expect(parser, flag, SERCAT_BOOLEAN, &step, "true or false") &&
           node_is_true(flag);
}

/* ---- Definitions ---- */

/* From "A, B]". False unless they are distinct free names. */
static bool parse_parameters(const struct parser *parser, struct definition *definition,
                             const char *list)
{
    do {
        list += strspn(list, " ");
        struct text word = {list, strcspn(list, ",] ")};
        name_id name = name_intern(word);
        for (size_t i = 0; i < definition->nparameters; i++) {
            if (definition->parameters[i] == name)
                return false;
        }
        if (!declaration_name_is_free(word, false) ||
            definition->nparameters == TYPE_MAX_PARAMETERS)
            return false;
        definition->parameters =
            parser_grow(parser, definition->parameters, definition->nparameters, sizeof name);
        definition->parameters[definition->nparameters++] = name;
        list += word.nbytes + strspn(list + word.nbytes, " ");
    } while (*list++ == ',');
    return strcmp(list - 1, "]") == 0;
}

/* From "Name" or "Name[A,B]". */
static bool parse_heading(struct parser *parser, struct definition *definition)
{
    bool is_binsparse = parser->declaration->is_binsparse;
    struct text heading = NAME_TEXT(definition->path.name);
    const char *bracket = is_binsparse ? NULL : strchr(heading.bytes, '[');
    struct text name = {heading.bytes,
                        bracket ? (size_t)(bracket - heading.bytes) : heading.nbytes};

    definition->name = arena_copy(&parser->context->arena, name.bytes, name.nbytes);
    if (!declaration_name_is_free(name, is_binsparse))
        return parser_fault(
            parser, node_source(definition->node), &definition->path,
            "a custom type cannot be called \"%s\": that is built-in, or not a name",
            heading.bytes);
    return !bracket || parse_parameters(parser, definition, bracket + 1) ||
           parser_fault(parser, node_source(definition->node), &definition->path,
                        "expected distinct names that are not built-in as the parameters of %s",
                        heading.bytes);
}

void parser_add_definitions(struct parser *parser, const sercat_node *record,
                            const struct path *path, bool is_included)
{
    if (!parser_expect(parser, record, SERCAT_RECORD, path, "{\"Name\": definition, ...}"))
        return;
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct definition *definition = sercat_allocate(parser->context, sizeof *definition);
        definition->node = node_keep(parser->context, cursor.item);
        definition->path = path_item(path, &cursor);
        if (!parse_heading(parser, definition))
            continue;
        name_id name = name_of(definition->name);
        if (hash_table_get(parser->definitions_by_name, name)) {
            if (!is_included)
                parser_fault(parser, node_source(cursor.item), &definition->path,
                             "the type %s is defined twice", definition->name);
            continue;
        }
        parser->definitions = parser_grow(parser, parser->definitions, parser->ndefinitions,
                                          sizeof(struct definition *));
        parser->definitions[parser->ndefinitions++] = definition;
        hash_table_put(parser->definitions_by_name, name, parser->ndefinitions);
    }
}

struct type *parser_instantiate(struct parser *parser, struct instance instance, struct text name)
{
    struct declaration *declaration = parser->declaration;
    name_id key = name_intern(name);
    size_t found = hash_table_get(declaration->by_name, key);
    size_t index = declaration->ncustom_types;

    if (found)
        return declaration->custom_types[found - 1];
    struct definition *definition = instance.definition;
    definition->is_used = true;
    if (!declaration->is_binsparse && !definition->enumeration &&
        node_member(definition->node, "enum"))
        definition->enumeration = enumeration_parse(parser, definition);
    if (definition->enumeration)
        return definition->enumeration;
    struct type *type = sercat_allocate(parser->context, sizeof *type);
    *type = (struct type){
        .kind = TYPE_RECORD,
        .name = arena_copy(&parser->context->arena, name.bytes, name.nbytes),
        .is_custom = true,
        .index = index,
        .source = node_source(definition->node),
    };
    declaration->custom_types =
        parser_grow(parser, declaration->custom_types, index, sizeof(struct type *));
    parser->instances = parser_grow(parser, parser->instances, index, sizeof instance);
    declaration->custom_types[index] = type;
    parser->instances[index] = instance;
    hash_table_put(declaration->by_name, key, ++declaration->ncustom_types);
    parser->ngeneric_instances += definition->nparameters > 0;
    return type;
}
