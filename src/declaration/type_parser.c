#include "declaration/cereal.h"
#include "declaration/layout.h"
#include "declaration/parser.h"

#include <inttypes.h>

/* Each suggestion looks at every custom type, so many faults would take quadratic time. */
#define MAX_PROBLEMS_WITH_SUGGESTIONS 100
/* These end a definition that uses itself with ever new arguments. */
#define MAX_GENERIC_INSTANCES 10000
#define MAX_INSTANCE_NAME_NBYTES 1000

struct type_parser {
    const struct scope *scope;
    sercat_context *context;
    struct text whole;
    struct text rest;
    size_t depth;
    struct buffer spelling; /* of what has been parsed, as in struct argument */
};

static bool misused(const struct type_parser *parser, const struct builtin *builtin)
{
    static const char *const usages[] = {
        [ARGUMENTS_SIZE] = "N",        [ARGUMENTS_ITEM] = "T",
        [ARGUMENTS_ITEM_SIZE] = "T,N", [ARGUMENTS_ITEM_COUNT] = "T,COUNT",
        [ARGUMENTS_PARTS] = "T",       [ARGUMENTS_TWO] = "A,B",
        [ARGUMENTS_WRAPPED] = "T",     [ARGUMENTS_MANY] = "T,...",
    };

    return SCOPE_FAULT(parser->scope, "expected %s[%s] in \"%.*s\"", builtin->name,
                       usages[builtin->arguments], QUOTED(parser->whole));
}

/* ---- Words and punctuation ---- */

static bool accept(struct type_parser *parser, const char *punctuation)
{
    parser->rest = text_trim_start(parser->rest);
    if (!text_take_prefix(&parser->rest, punctuation))
        return false;
    buffer_append_string(&parser->spelling, punctuation);
    return true;
}

/* Takes the text up to the next punctuation, without the space around it. */
static struct text take_word(struct text *rest)
{
    *rest = text_trim_start(*rest);
    struct text word = text_trim_end(text_before(*rest, "[],"));
    *rest = text_skip(*rest, word.nbytes);
    return word;
}

bool declaration_name_is_free(struct text name, bool is_binsparse)
{
    const struct builtin *builtin = builtin_named(name);
    struct text rest = name;

    if (name.nbytes == 0 || take_word(&rest).nbytes != name.nbytes)
        return false;
    if (is_binsparse)
        return !text_equals(name, "iso") &&
               !(builtin && builtin->is_in_binsparse && builtin->kind != TYPE_ARRAY);
    return !builtin || builtin->can_be_hidden;
}

/* ---- Sizes and counts ---- */

static bool parse_count(struct type_parser *parser, struct type *type)
{
    struct failure failure;
    sercat_node count;

    type->length = expression_parse_count(parser->scope, &parser->rest);
    if (!type->length)
        return false;
    if (!expression_is_constant(type->length))
        return true;
    if (!expression_integer(type->length, &(struct operands){0}, &count, &failure))
        return SCOPE_FAULT(parser->scope, "in the count of %s, %.*s %s", type->name,
                           QUOTED(failure.part->text), failure.complaint);
    type->length = NULL;
    return node_get_unsigned(&count, &type->count) ||
           SCOPE_FAULT(parser->scope, "the count of %s is negative", type->name);
}

static bool parse_size(struct type_parser *parser, const struct builtin *builtin, struct type *type)
{
    bool is_binsparse = parser->scope->parser->declaration->is_binsparse;
    struct text start = parser->rest;
    struct number number = number_parse(take_word(&parser->rest));

    if (number.kind == NUMBER_INTEGER && !number.negative) {
        type->count = number.magnitude;
    } else {
        /* Bytes that are the whole type of a member may have any count. */
        if (type->kind != TYPE_BYTES || parser->depth > 1 || !parser->scope->record || is_binsparse)
            return misused(parser, builtin);
        parser->rest = start;
        if (!parse_count(parser, type))
            return false;
    }
    buffer_printf(&parser->spelling, "%" PRIu64, type->count);
    if (type->kind != TYPE_ARRAY && type->count > NODE_MAX_LENGTH)
        return SCOPE_FAULT(parser->scope, "the size of %s is at most %u", builtin->name,
                           NODE_MAX_LENGTH);
    if (type->count == 0 && is_binsparse)
        return SCOPE_FAULT(parser->scope, "%s is empty: the size must be at least 1",
                           type->kind == TYPE_BYTES ? "bytes[0]" : "the array");
    if (type->kind == TYPE_ARRAY && type->count > LAYOUT_MAX_NFIELDS && is_binsparse)
        return SCOPE_FAULT(parser->scope, "the size of an array is at most %d", LAYOUT_MAX_NFIELDS);
    return true;
}

/* ---- Arguments ---- */

static struct type *parse_type(struct type_parser *parser);

static void add_member(const struct type_parser *parser, struct type *record, name_id name,
                       struct type *type)
{

    record->members = parser_grow(parser->scope->parser, record->members, record->nmembers,
                                  sizeof *record->members);
    record->members[record->nmembers++] = (struct declared_member){
        .name = name, .label = name, .key = name, .type = type, .source = parser->scope->position};
}

static bool parse_parts(struct type_parser *parser, const struct builtin *builtin,
                        struct type *complex)
{
    struct type *part = parse_type(parser);

    if (!part)
        return false;
    if (part->scalar == SERCAT_TYPE_FLOAT32)
        complex->scalar = SERCAT_TYPE_COMPLEX64;
    else if (part->scalar == SERCAT_TYPE_FLOAT64)
        complex->scalar = SERCAT_TYPE_COMPLEX128;
    else if (part->kind != TYPE_SCALAR || parser->scope->parser->declaration->is_binsparse)
        return SCOPE_FAULT(parser->scope, "the parts of a complex number cannot be %s", part->name);
    add_member(parser, complex, name_of(builtin->parts[0]), part);
    add_member(parser, complex, name_of(builtin->parts[1]), part);
    return true;
}

static bool parse_two(struct type_parser *parser, const struct builtin *builtin, struct type *type)
{
    struct type *record = type;

    if (type->kind == TYPE_LIST) {
        record = type->item = sercat_allocate(parser->context, sizeof *record);
        *record = (struct type){.kind = TYPE_RECORD, .name = "a map entry"};
    }
    for (size_t i = 0; i < 2; i++) {
        if (i > 0 && !accept(parser, ","))
            return misused(parser, builtin);
        struct type *part = parse_type(parser);
        if (!part)
            return false;
        add_member(parser, record, name_of(builtin->parts[i]), part);
    }
    return true;
}

static bool parse_many(struct type_parser *parser, struct type *type)
{
    if (type->kind == TYPE_RECORD && text_starts_with(text_trim_start(parser->rest), "]"))
        return true;
    do {
        struct type *part = parse_type(parser);
        if (!part)
            return false;
        add_member(parser, type,
                   type->kind == TYPE_RECORD ? cereal_tuple_name(type->nmembers) : NAME_NONE, part);
    } while (accept(parser, ","));
    return true;
}

static bool parse_item(struct type_parser *parser, const struct builtin *builtin, struct type *type)
{
    type->item = parse_type(parser);
    if (!type->item)
        return false;
    if (builtin->arguments == ARGUMENTS_ITEM)
        return true;
    if (!accept(parser, ","))
        return misused(parser, builtin);
    return type->kind == TYPE_REPEAT ? parse_count(parser, type)
                                     : parse_size(parser, builtin, type);
}

static bool parse_arguments(struct type_parser *parser, const struct builtin *builtin,
                            struct type *type);

static struct type *new_builtin(const struct type_parser *parser, const struct builtin *builtin)
{
    struct type *type = sercat_allocate(parser->context, sizeof *type);

    *type = (struct type){builtin->kind, builtin->name, builtin->scalar,
                          .is_other_form = builtin->is_other_form};
    type->has_pointers = type_is_pointer(type);
    return type;
}

/* Of two members, the first is an empty class. */
static bool parse_wrapped(struct type_parser *parser, const struct builtin *builtin,
                          struct type *wrapper)
{
    const struct builtin *inner = builtin->inner ? builtin_named(text_of(builtin->inner)) : NULL;
    struct type *part = inner ? new_builtin(parser, inner) : parse_type(parser);

    if (!part || (inner && !parse_arguments(parser, inner, part)))
        return false;
    if (builtin->parts[1])
        add_member(parser, wrapper, name_of(builtin->parts[0]),
                   new_builtin(parser, builtin_named(text_of("monostate"))));
    add_member(parser, wrapper, name_of(builtin->parts[wrapper->nmembers]), part);
    return true;
}

static bool parse_arguments(struct type_parser *parser, const struct builtin *builtin,
                            struct type *type)
{
    switch (builtin->arguments) {
    case ARGUMENTS_SIZE:
        return parse_size(parser, builtin, type);
    case ARGUMENTS_PARTS:
        return parse_parts(parser, builtin, type);
    case ARGUMENTS_TWO:
        return parse_two(parser, builtin, type);
    case ARGUMENTS_WRAPPED:
        return parse_wrapped(parser, builtin, type);
    case ARGUMENTS_MANY:
        return parse_many(parser, type);
    default:
        return parse_item(parser, builtin, type);
    }
}

static bool go_deeper(struct type_parser *parser)
{
    return ++parser->depth <= TYPE_MAX_EXPRESSION_DEPTH ||
           SCOPE_FAULT(parser->scope, "brackets are nested more than %d deep; name a custom type",
                       TYPE_MAX_EXPRESSION_DEPTH);
}

static bool parse_brackets(struct type_parser *parser, const struct builtin *builtin,
                           struct type *type)
{
    if (type->kind == TYPE_REPEAT && (parser->depth > 0 || !parser->scope->record))
        return SCOPE_FAULT(parser->scope, "repeat can only be the whole type of a member");
    if (!accept(parser, "["))
        return misused(parser, builtin);
    if (!go_deeper(parser) || !parse_arguments(parser, builtin, type))
        return false;
    parser->depth--;
    return accept(parser, "]") || misused(parser, builtin);
}

/* ---- Custom types ---- */

/* What has been spelled from start on. */
static struct text spelling_from(const struct type_parser *parser, size_t start)
{
    return (struct text){parser->spelling.bytes + start, parser->spelling.nbytes - start};
}

static bool parse_type_arguments(struct type_parser *parser, const struct definition *definition,
                                 struct argument *arguments)
{
    size_t ntaken = 0;

    if (!go_deeper(parser))
        return false;
    for (; ntaken < definition->nparameters && accept(parser, ntaken == 0 ? "[" : ","); ntaken++) {
        size_t start = parser->spelling.nbytes;
        arguments[ntaken].type = parse_type(parser);
        if (!arguments[ntaken].type)
            return false;
        struct text spelling = spelling_from(parser, start);
        arguments[ntaken].spelling =
            arena_copy(&parser->context->arena, spelling.bytes, spelling.nbytes);
    }
    parser->depth--;
    return (ntaken == definition->nparameters && accept(parser, "]")) ||
           SCOPE_FAULT(parser->scope, "expected %s in \"%.*s\"", NAME_STRING(definition->path.name),
                       QUOTED(parser->whole));
}

static struct type *parse_instance(struct type_parser *parser, struct definition *definition)
{
    struct parser *shared = parser->scope->parser;
    size_t start = parser->spelling.nbytes;
    struct argument *arguments =
        sercat_allocate(parser->context, definition->nparameters * sizeof *arguments);

    buffer_append_string(&parser->spelling, definition->name);
    if (definition->nparameters > 0 && !parse_type_arguments(parser, definition, arguments))
        return NULL;
    struct text name = spelling_from(parser, start);
    if (definition->nparameters > 0 && (name.nbytes > MAX_INSTANCE_NAME_NBYTES ||
                                        shared->ngeneric_instances >= MAX_GENERIC_INSTANCES)) {
        SCOPE_FAULT(parser->scope,
                    "the type %s has too many instances, or too long ones; does it use itself with "
                    "ever new arguments?",
                    definition->name);
        return NULL;
    }
    return parser_instantiate(shared, (struct instance){definition, arguments}, name);
}

/* The type that a parameter of the definition being parsed stands for, or NULL. */
static struct type *find_parameter(struct type_parser *parser, name_id name)
{
    const struct instance *instance = &parser->scope->parser->instance;

    for (size_t i = 0; instance->definition && i < instance->definition->nparameters; i++) {
        if (instance->definition->parameters[i] == name) {
            buffer_append_string(&parser->spelling, instance->arguments[i].spelling);
            return instance->arguments[i].type;
        }
    }
    return NULL;
}

/* ---- Types ---- */

static bool report_unknown(const struct type_parser *parser, struct text word)
{
    const struct parser *shared = parser->scope->parser;
    const struct declaration *declaration = shared->declaration;
    struct suggestion suggestion = {.misspelt = word};

    if (word.nbytes == 0)
        return SCOPE_FAULT(parser->scope, "a type is missing in \"%.*s\"", QUOTED(parser->whole));
    if (builtin_named(word))
        return SCOPE_FAULT(parser->scope,
                           "unknown type %.*s: Binsparse has only its own types of fixed size%s",
                           QUOTED(word), text_equals(word, "bool") ? "; did you mean bint8?" : "");
    if (memchr(word.bytes, '<', word.nbytes))
        return SCOPE_FAULT(parser->scope, "unknown type %.*s; arguments go in square brackets",
                           QUOTED(word));
    if (parser->context->nproblems < MAX_PROBLEMS_WITH_SUGGESTIONS) {
        for (size_t i = 0; i < shared->ndefinitions; i++)
            suggestion_offer(&suggestion, shared->definitions[i]->name);
        for (size_t i = 0; shared->ndefinitions == 0 && i < declaration->ncustom_types; i++)
            suggestion_offer(&suggestion, declaration->custom_types[i]->name);
        builtin_suggest(&suggestion, declaration->is_binsparse);
    }
    return SCOPE_FAULT(parser->scope, "unknown type %.*s: it is not declared%s", QUOTED(word),
                       suggestion_phrase(parser->context, &suggestion));
}

static struct type *parse_builtin(struct type_parser *parser, const struct builtin *builtin,
                                  struct text word)
{
    struct type *type = new_builtin(parser, builtin);

    buffer_append_string(&parser->spelling,
                         type->scalar ? element_type_name(type->scalar) : builtin->name);
    if (builtin->arguments == ARGUMENTS_NONE)
        return type;
    if (!parse_brackets(parser, builtin, type))
        return NULL;
    word.nbytes = (size_t)(parser->rest.bytes - word.bytes);
    type->name = context_printf(parser->context, "%.*s", QUOTED(word));
    return type;
}

/* An integer with one question mark or two, or else NULL. */
static struct type *parse_guessed_sign(struct type_parser *parser, struct text word)
{
    struct text stem = word;
    bool has_two_marks = text_take_suffix(&stem, "??");

    if (!has_two_marks && !text_take_suffix(&stem, "?"))
        return NULL;
    const struct builtin *builtin = builtin_named(stem);
    if (!builtin || !element_is_integer(builtin->scalar))
        return NULL;
    struct type *type = parse_builtin(parser, builtin, word);
    buffer_append_string(&parser->spelling, has_two_marks ? "??" : "?");
    type->name = context_printf(parser->context, "%.*s", QUOTED(word));
    type->has_guessed_sign = true;
    type->has_guessed_width = has_two_marks && sercat_element_of(builtin->scalar)->nbytes > 1;
    return type;
}

static struct type *parse_type(struct type_parser *parser)
{
    const struct parser *shared = parser->scope->parser;
    const struct declaration *declaration = shared->declaration;
    struct text word = take_word(&parser->rest);
    name_id name = name_intern(word);
    struct type *argument = find_parameter(parser, name);
    size_t found = hash_table_get(shared->definitions_by_name, name);

    if (argument)
        return argument;
    if (found)
        return parse_instance(parser, shared->definitions[found - 1]);
    found = hash_table_get(declaration->by_name, name);
    if (found)
        return declaration->custom_types[found - 1];
    const struct builtin *builtin = builtin_named(word);
    if (builtin && (builtin->is_in_binsparse || !declaration->is_binsparse))
        return parse_builtin(parser, builtin, word);
    struct type *integer = declaration->is_binsparse ? NULL : parse_guessed_sign(parser, word);
    if (!integer)
        report_unknown(parser, word);
    return integer;
}

struct type *type_parse(const struct scope *scope, struct text expression)
{
    struct type_parser parser = {scope, scope->parser->context, expression, .rest = expression};
    struct type *type = parse_type(&parser);

    buffer_free(&parser.spelling);
    parser.rest = text_trim_start(parser.rest);
    if (!type || parser.rest.nbytes == 0)
        return type;
    SCOPE_FAULT(scope, "unexpected \"%.*s\" after the type %s", QUOTED(parser.rest), type->name);
    return NULL;
}
