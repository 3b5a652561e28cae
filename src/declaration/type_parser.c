#include "declaration/parser.h"

#include "declaration/parser.h"

#include <ctype.h>

/* Each suggestion looks at every custom type, so many faults would take quadratic time. */
#define MAX_PROBLEMS_WITH_SUGGESTIONS 100
/* How much of an expression a message quotes. */
#define MAX_QUOTED_NBYTES 120
#define QUOTED(text) \
    (int)((text).nbytes < MAX_QUOTED_NBYTES ? (text).nbytes : MAX_QUOTED_NBYTES), (text).bytes

#define PUNCTUATION "[],"

struct parser {
    const struct scope *scope;
    sercat_context *context;
    struct text whole;
    struct text rest;
    size_t depth;
};

SERCAT_PRINTF(2, 3) static bool fault(const struct parser *parser, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    context_vreport(parser->context, SERCAT_INVALID, parser->scope->position,
                    path_string(parser->context, parser->scope->path), format, arguments);
    va_end(arguments);
    return false;
}

static bool misused(const struct parser *parser, const struct builtin *builtin)
{
    return fault(parser, "expected %s%s in \"%.*s\"", builtin->name, builtin_usage(builtin),
                 QUOTED(parser->whole));
}

/* ---- Words and punctuation ---- */

static void skip_space(struct parser *parser)
{
    while (parser->rest.nbytes > 0 && isspace((uint8_t)parser->rest.bytes[0]))
        parser->rest = text_skip(parser->rest, 1);
}

static bool accept(struct parser *parser, char punctuation)
{
    skip_space(parser);
    if (parser->rest.nbytes == 0 || parser->rest.bytes[0] != punctuation)
        return false;
    parser->rest = text_skip(parser->rest, 1);
    return true;
}

/* The text up to one of the stops, without the space around it. */
static struct text take_word(struct parser *parser, const char *stops)
{
    skip_space(parser);
    struct text word = {parser->rest.bytes, 0};
    while (word.nbytes < parser->rest.nbytes && !strchr(stops, word.bytes[word.nbytes]))
        word.nbytes++;
    while (word.nbytes > 0 && isspace((uint8_t)word.bytes[word.nbytes - 1]))
        word.nbytes--;
    parser->rest = text_skip(parser->rest, word.nbytes);
    return word;
}

bool type_name_is_free(struct text name, bool is_binsparse)
{
    struct parser parser = {.rest = name};
    const struct builtin *builtin = builtin_named(name);

    if (name.nbytes == 0 || take_word(&parser, PUNCTUATION).nbytes != name.nbytes)
        return false;
    if (is_binsparse)
        return !text_equals(name, "iso") && !(builtin && builtin->is_in_binsparse);
    return !builtin;
}

/* ---- Sizes and counts ---- */

static bool parse_literal(struct text word, uint64_t *value)
{
    struct number number = number_parse(word);

    *value = number.magnitude;
    return number.kind == NUMBER_INTEGER && !number.negative;
}

static bool parse_size(struct parser *parser, const struct builtin *builtin, struct type *type)
{
    if (!parse_literal(take_word(parser, PUNCTUATION), &type->count))
        return misused(parser, builtin);
    if (type->kind != TYPE_ARRAY && type->count > NODE_MAX_LENGTH)
        return fault(parser, "the size of %s is at most %u", builtin->name, NODE_MAX_LENGTH);
    if (type->count == 0 && parser->scope->declaration->is_binsparse)
        return fault(parser, "bytes[0] is empty: the size must be at least 1");
    return true;
}

/* The nearest earlier member of that name. */
static bool find_factor(const struct parser *parser, struct text word, size_t *position)
{
    struct type *record = parser->scope->record;
    name_id name = name_intern(word);

    for (*position = record->nmembers; (*position)-- > 0;) {
        struct declared_member *member = &record->members[*position];
        if (member->label != name)
            continue;
        if (!element_is_integer(member->type->scalar))
            return fault(parser, "repeat counts by %.*s, which is no integer", QUOTED(word));
        member->is_factor = true;
        record->has_factors = true;
        return true;
    }
    return fault(parser, "repeat counts by \"%.*s\", which is no earlier member", QUOTED(word));
}

static bool parse_count(struct parser *parser, struct type *repeat)
{
    /* Every factor takes a letter and a sign. */
    size_t *factors =
        sercat_allocate(parser->context, (parser->rest.nbytes / 2 + 1) * sizeof *factors);
    uint64_t literal;

    repeat->count = 1;
    repeat->factors = factors;
    do {
        struct text word = take_word(parser, "*" PUNCTUATION);
        if (word.nbytes == 0)
            return fault(parser, "the count of repeat lacks a factor");
        if (!parse_literal(word, &literal)) {
            if (!find_factor(parser, word, &factors[repeat->nfactors++]))
                return false;
        } else if (__builtin_mul_overflow(repeat->count, literal, &repeat->count)) {
            return fault(parser, "the count of repeat does not fit 64 bits");
        }
    } while (accept(parser, '*'));
    return true;
}

/* ---- Arguments ---- */

static struct type *parse_type(struct parser *parser);

static void add_member(const struct parser *parser, struct type *record, const char *name,
                       struct type *type)
{
    size_t nmembers = record->nmembers++;

    /* The room doubles whenever the number of members is a power of two. */
    if ((nmembers & (nmembers - 1)) == 0) {
        size_t nbytes = nmembers * sizeof(struct declared_member);
        struct declared_member *members =
            sercat_allocate(parser->context, 2 * nbytes + sizeof *members);
        record->members = nmembers > 0 ? memcpy(members, record->members, nbytes) : members;
    }
    name_id id = name ? name_of(name) : NAME_NONE;
    record->members[nmembers] = (struct declared_member){
        .name = id, .label = id, .type = type, .source = parser->scope->position};
}

static bool parse_parts(struct parser *parser, const struct builtin *builtin, struct type *complex)
{
    struct type *part = parse_type(parser);

    if (!part)
        return false;
    if (part->scalar == SERCAT_TYPE_FLOAT32)
        complex->scalar = SERCAT_TYPE_COMPLEX64;
    else if (part->scalar == SERCAT_TYPE_FLOAT64)
        complex->scalar = SERCAT_TYPE_COMPLEX128;
    else if (part->kind != TYPE_SCALAR || parser->scope->declaration->is_binsparse)
        return fault(parser, "the parts of a complex number cannot be %s", part->name);
    add_member(parser, complex, builtin->parts[0], part);
    add_member(parser, complex, builtin->parts[1], part);
    return true;
}

static bool parse_two(struct parser *parser, const struct builtin *builtin, struct type *type)
{
    struct type *record = type;

    if (type->kind == TYPE_LIST) {
        record = type->item = sercat_allocate(parser->context, sizeof *record);
        *record = (struct type){.kind = TYPE_RECORD, .name = "a map entry"};
    }
    for (size_t i = 0; i < 2; i++) {
        if (i > 0 && !accept(parser, ','))
            return misused(parser, builtin);
        struct type *part = parse_type(parser);
        if (!part)
            return false;
        add_member(parser, record, builtin->parts[i], part);
    }
    return true;
}

static bool parse_many(struct parser *parser, struct type *type)
{
    skip_space(parser);
    if (type->kind == TYPE_RECORD && text_starts_with(parser->rest, "]"))
        return true;
    do {
        struct type *part = parse_type(parser);
        const char *name = NULL;
        if (!part)
            return false;
        if (type->kind == TYPE_RECORD)
            name = context_printf(parser->context, "tuple_element%zu", type->nmembers);
        add_member(parser, type, name, part);
    } while (accept(parser, ','));
    return true;
}

static bool parse_item(struct parser *parser, const struct builtin *builtin, struct type *type)
{
    type->item = parse_type(parser);
    if (!type->item)
        return false;
    if (builtin->arguments == ARGUMENTS_ITEM)
        return true;
    if (!accept(parser, ','))
        return misused(parser, builtin);
    return type->kind == TYPE_REPEAT ? parse_count(parser, type)
                                     : parse_size(parser, builtin, type);
}

static bool parse_arguments(struct parser *parser, const struct builtin *builtin, struct type *type)
{
    switch (builtin->arguments) {
    case ARGUMENTS_SIZE:
        return parse_size(parser, builtin, type);
    case ARGUMENTS_PARTS:
        return parse_parts(parser, builtin, type);
    case ARGUMENTS_TWO:
        return parse_two(parser, builtin, type);
    case ARGUMENTS_MANY:
        return parse_many(parser, type);
    default:
        return parse_item(parser, builtin, type);
    }
}

static bool parse_brackets(struct parser *parser, const struct builtin *builtin, struct type *type)
{
    if (type->kind == TYPE_REPEAT && (parser->depth > 0 || !parser->scope->record))
        return fault(parser, "repeat can only be the whole type of a member");
    if (!accept(parser, '['))
        return misused(parser, builtin);
    if (++parser->depth > TYPE_MAX_EXPRESSION_DEPTH)
        return fault(parser, "brackets are nested more than %d deep; name a custom type",
                     TYPE_MAX_EXPRESSION_DEPTH);
    if (!parse_arguments(parser, builtin, type))
        return false;
    parser->depth--;
    return accept(parser, ']') || misused(parser, builtin);
}

/* ---- Types ---- */

static bool report_unknown(const struct parser *parser, struct text word)
{
    const struct declaration *declaration = parser->scope->declaration;
    struct suggestion suggestion = {.misspelt = word};

    if (word.nbytes == 0)
        return fault(parser, "a type is missing in \"%.*s\"", QUOTED(parser->whole));
    if (builtin_named(word))
        return fault(parser, "unknown type %.*s: Binsparse has only its own types of fixed size%s",
                     QUOTED(word), text_equals(word, "bool") ? "; did you mean bint8?" : "");
    if (memchr(word.bytes, '<', word.nbytes))
        return fault(parser, "unknown type %.*s; arguments go in square brackets", QUOTED(word));
    if (parser->context->nproblems < MAX_PROBLEMS_WITH_SUGGESTIONS) {
        for (size_t i = 0; i < declaration->ncustom_types; i++)
            suggestion_offer(&suggestion, declaration->custom_types[i].name);
        builtin_suggest(&suggestion, declaration->is_binsparse);
    }
    return fault(parser, "unknown type %.*s: it is not declared%s", QUOTED(word),
                 suggestion_phrase(parser->context, &suggestion));
}

static struct type *parse_type(struct parser *parser)
{
    const struct declaration *declaration = parser->scope->declaration;
    struct text word = take_word(parser, PUNCTUATION);
    const struct builtin *builtin = builtin_named(word);

    if (!builtin || (declaration->is_binsparse && !builtin->is_in_binsparse)) {
        size_t found = hash_table_get(declaration->by_name, name_intern(word));
        if (found)
            return &declaration->custom_types[found - 1];
        report_unknown(parser, word);
        return NULL;
    }
    struct type *type = sercat_allocate(parser->context, sizeof *type);
    *type = (struct type){.kind = builtin->kind, .scalar = builtin->scalar};
    if (builtin->arguments != ARGUMENTS_NONE && !parse_brackets(parser, builtin, type))
        return NULL;
    word.nbytes = (size_t)(parser->rest.bytes - word.bytes);
    type->name = context_printf(parser->context, "%.*s", QUOTED(word));
    return type;
}

struct type *type_parse(const struct scope *scope, struct text expression)
{
    struct parser parser = {scope, scope->context, expression, expression, 0};
    struct type *type = parse_type(&parser);

    skip_space(&parser);
    if (!type || parser.rest.nbytes == 0)
        return type;
    fault(&parser, "unexpected \"%.*s\" after the type %s", QUOTED(parser.rest), type->name);
    return NULL;
}
