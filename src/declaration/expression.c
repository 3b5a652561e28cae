/* Parsing expressions, by precedence climbing. */
#include "declaration/parser.h"

/* Operands and operators in one expression. This also bounds the depth of every recursion. */
#define MAX_NPARTS 1000
#define TIGHTEST_LEVEL 9

/* Longer spellings come before their beginnings. */
static const struct binary_operator {
    const char *spelling;
    enum operation operation;
    unsigned level;
} operators[] = {
    {"||", OPERATION_OR, 1},          {"&&", OPERATION_AND, 2},    {"|", OPERATION_BIT_OR, 3},
    {"^", OPERATION_BIT_XOR, 4},      {"&", OPERATION_BIT_AND, 5}, {"<<", OPERATION_SHIFT_LEFT, 7},
    {">>", OPERATION_SHIFT_RIGHT, 7}, {"==", OPERATION_EQUAL, 6},  {"!=", OPERATION_UNEQUAL, 6},
    {"<=", OPERATION_AT_MOST, 6},     {"<", OPERATION_LESS, 6},    {">=", OPERATION_AT_LEAST, 6},
    {">", OPERATION_GREATER, 6},      {"+", OPERATION_ADD, 8},     {"-", OPERATION_SUBTRACT, 8},
    {"*", OPERATION_MULTIPLY, 9},     {"/", OPERATION_DIVIDE, 9},  {"%", OPERATION_REMAINDER, 9},
};

struct expression_parser {
    const struct scope *scope;
    enum expression_use use;
    struct text whole;
    struct text rest;
    size_t nparts;
    bool uses_version;
    uint64_t largest_literal;
};

/* ---- Words ---- */

static const char *skip_space(struct expression_parser *parser)
{
    parser->rest = text_trim_start(parser->rest);
    return parser->rest.bytes;
}

static bool accept(struct expression_parser *parser, const char *symbol)
{
    skip_space(parser);
    return text_take_prefix(&parser->rest, symbol);
}

static struct text take_word(struct expression_parser *parser)
{
    skip_space(parser);
    struct text word = text_trim_end(text_before(parser->rest, " \t\r\n+-*/%<>=!&|^()[].,'\""));
    parser->rest = text_skip(parser->rest, word.nbytes);
    return word;
}

static struct expression *report_expected(const struct expression_parser *parser, const char *what)
{
    SCOPE_FAULT(parser->scope, "expected %s %s \"%.*s\"", what,
                parser->rest.nbytes > 0 ? "before" : "at the end of",
                QUOTED(parser->rest.nbytes > 0 ? parser->rest : parser->whole));
    return NULL;
}

/* ---- Parsing ---- */

/* A copy of the model, whose text is all that has been taken from start on. */
static struct expression *make(const struct expression_parser *parser, const char *start,
                               struct expression model)
{
    model.text = text_trim_end((struct text){start, (size_t)(parser->rest.bytes - start)});
    return context_copy(parser->scope->parser->context, &model, sizeof model);
}

static bool count_part(struct expression_parser *parser)
{
    return ++parser->nparts <= MAX_NPARTS ||
           SCOPE_FAULT(parser->scope, "the expression has more than %d parts", MAX_NPARTS);
}

static struct expression *parse_level(struct expression_parser *parser, unsigned level);

static struct expression *parse_string(struct expression_parser *parser, const char *start)
{
    const char *end = memchr(parser->rest.bytes, '\'', parser->rest.nbytes);

    parser->rest = text_skip(parser->rest, end ? (size_t)(end - start) : parser->rest.nbytes);
    if (!end)
        return report_expected(parser, "a closing '");
    sercat_node string = node_string((struct text){start + 1, (size_t)(end - start - 1)});
    return make(parser, start, (struct expression){OPERATION_LITERAL, .literal = string});
}

static bool is_given(const struct type *record, name_id name)
{
    for (size_t i = 0; i < record->ngiven; i++) {
        if (record->given[i] == name)
            return true;
    }
    return false;
}

static struct expression *parse_name(struct expression_parser *parser, struct text word)
{
    struct type *record = parser->scope->record;
    struct declared_member *member = member_list_find(parser->scope, word);
    struct expression model = {OPERATION_SLOT, .name = name_intern(word), .slot = VERSION_SLOT};
    const struct loop_index *index = parser->scope->index;

    while (index && index->name != model.name)
        index = index->outer;
    if (index) {
        model.slot = index->slot;
    } else if (member) {
        member->is_needed = true;
        model.slot = member->slot;
        model.type = member->type;
    } else if (is_given(record, model.name)) {
        model.operation = OPERATION_GIVEN;
    } else if (text_equals(word, "version") && record->is_versioned) {
        parser->uses_version = true;
        record->nslots += record->nslots == VERSION_SLOT;
    } else {
        SCOPE_FAULT(parser->scope, "%s \"%.*s\", %s", expression_user(parser->use), QUOTED(word),
                    text_equals(word, "version") ? "but the class is not \"versioned\""
                                                 : "which is no earlier member");
        return NULL;
    }
    return make(parser, word.bytes, model);
}

/* The next word if it names a member, even one like "row-count", and ends a factor; or else empty.
 */
static struct text peek_factor(const struct expression_parser *parser)
{
    struct text word = text_trim_end(text_before(parser->rest, "*[],"));

    if (number_parse(word).kind == NUMBER_INTEGER || !member_list_find(parser->scope, word))
        word.nbytes = 0;
    return word;
}

/* A whole expression, and the bracket or comma that ends it. */
static struct expression *parse_until(struct expression_parser *parser, const char *end)
{
    struct expression *expression = parse_level(parser, 1);

    return expression && !accept(parser, end) ? report_expected(parser, end) : expression;
}

static bool is_function(struct text word)
{
    return text_equals(word, "size") || text_equals(word, "has") || text_equals(word, "if");
}

/* What follows the name of a function and its "(". */
static struct expression *parse_call(struct expression_parser *parser, struct text function)
{
    struct expression call = {.operation = OPERATION_IF};
    struct expression branches = {.operation = OPERATION_BRANCHES};

    if (!text_equals(function, "if"))
        call.operation = text_equals(function, "size") ? OPERATION_SIZE : OPERATION_HAS;
    call.left = parse_until(parser, call.operation == OPERATION_IF ? "," : ")");
    if (!call.left)
        return NULL;
    if (call.operation == OPERATION_IF) {
        branches.left = parse_until(parser, ",");
        branches.right = branches.left ? parse_until(parser, ")") : NULL;
        if (!branches.right)
            return NULL;
        call.right = make(parser, function.bytes, branches);
    }
    return make(parser, function.bytes, call);
}

static struct expression *parse_operand(struct expression_parser *parser)
{
    const char *start = skip_space(parser);
    struct text word = peek_factor(parser);

    if (word.nbytes > 0) {
        parser->rest = text_skip(parser->rest, word.nbytes);
        return parse_name(parser, word);
    }
    if (accept(parser, "'"))
        return parse_string(parser, start);
    if (accept(parser, "(")) {
        struct expression *inner = parse_until(parser, ")");
        return inner ? make(parser, start, *inner) : NULL;
    }
    word = take_word(parser);
    if (word.nbytes == 0)
        return report_expected(parser, "a number, a 'string' or a member");
    if (is_function(word) && accept(parser, "("))
        return parse_call(parser, word);
    struct number number = number_parse(word);
    if (number.kind != NUMBER_INTEGER)
        return parse_name(parser, word);
    if (number.magnitude > parser->largest_literal)
        parser->largest_literal = number.magnitude;
    return make(parser, start,
                (struct expression){OPERATION_LITERAL, .literal = node_unsigned(number.magnitude)});
}

/* An operand and the .name and [index] after it. */
static struct expression *parse_selection(struct expression_parser *parser)
{
    const char *start = skip_space(parser);
    struct expression *left = parse_operand(parser);

    while (left) {
        struct expression model = {OPERATION_MEMBER, .left = left};
        if (accept(parser, ".")) {
            struct text word = take_word(parser);
            if (word.nbytes == 0)
                return report_expected(parser, "the name of a member");
            model.name = name_intern(word);
        } else if (accept(parser, "[")) {
            model.operation = OPERATION_ITEM;
            model.right = parse_until(parser, "]");
            if (!model.right)
                return NULL;
        } else {
            break;
        }
        left = count_part(parser) ? make(parser, start, model) : NULL;
    }
    return left;
}

static struct expression *parse_unary(struct expression_parser *parser)
{
    const char *start = skip_space(parser);

    if (!count_part(parser))
        return NULL;
    if (peek_factor(parser).nbytes > 0)
        return parse_selection(parser);
    bool is_not = accept(parser, "!");
    if (!is_not && !accept(parser, "-"))
        return parse_selection(parser);
    struct expression *operand = parse_unary(parser);
    if (!operand)
        return NULL;
    if (is_not)
        return make(parser, start, (struct expression){OPERATION_NOT, .left = operand});
    struct expression *zero =
        make(parser, start, (struct expression){OPERATION_LITERAL, .literal = node_unsigned(0)});
    return make(parser, start,
                (struct expression){OPERATION_SUBTRACT, .left = zero, .right = operand});
}

static const struct binary_operator *accept_operator(struct expression_parser *parser,
                                                     unsigned level)
{
    skip_space(parser);
    for (size_t i = 0; parser->rest.nbytes > 0 && i < COUNT_OF(operators); i++) {
        const struct binary_operator *found = &operators[i];
        if (found->spelling[0] == parser->rest.bytes[0] &&
            text_starts_with(parser->rest, found->spelling))
            return found->level == level && accept(parser, found->spelling) ? found : NULL;
    }
    return NULL;
}

static struct expression *parse_level(struct expression_parser *parser, unsigned level)
{
    if (level > TIGHTEST_LEVEL)
        return parse_unary(parser);
    const char *start = skip_space(parser);
    struct expression *left = parse_level(parser, level + 1);
    for (const struct binary_operator *found; left && (found = accept_operator(parser, level));) {
        struct expression *right = parse_level(parser, level + 1);
        struct expression model = {found->operation, .left = left, .right = right};
        left = right ? make(parser, start, model) : NULL;
    }
    return left;
}

static struct expression *parse_whole(struct expression_parser *parser, const sercat_node *cases)
{
    struct parser *shared = parser->scope->parser;
    struct type *record = parser->scope->record;
    struct expression *expression = parse_level(parser, 1);
    uint64_t nversions = parser->largest_literal + (cases ? node_count(cases) : 0) + 1;

    if (!expression)
        return NULL;
    if (parser->uses_version && nversions > record->last_version)
        record->last_version = nversions < UINT32_MAX ? (uint32_t)nversions : UINT32_MAX;
    shared->checks = parser_grow(shared, shared->checks, shared->nchecks, sizeof *shared->checks);
    struct scope scope = {shared, .position = parser->scope->position, .path = shared->class_path};
    shared->checks[shared->nchecks++] =
        (struct pending_check){expression, parser->use, cases, scope};
    return expression;
}

const struct expression *expression_parse_count(const struct scope *scope, struct text *text)
{
    struct expression_parser parser = {scope, USE_COUNT, .whole = *text, .rest = *text};
    struct expression *expression = parse_whole(&parser, NULL);

    *text = parser.rest;
    return expression;
}

const struct expression *expression_parse(const struct scope *scope, const sercat_node *node,
                                          enum expression_use use, const sercat_node *cases)
{
    struct scope here = scope_at(*scope, node);
    struct expression_parser parser = {&here, .use = use};

    if (node_kind(node) == SERCAT_INTEGER) {
        parser.whole = text_of(node_description(scope->parser->context, node));
    } else if (!node_get_string(node, &parser.whole)) {
        parser_mismatch(scope->parser, node, scope->path, "an expression in a string");
        return NULL;
    }
    parser.rest = parser.whole;
    struct expression *expression = parse_whole(&parser, cases);
    skip_space(&parser);
    return expression && parser.rest.nbytes > 0 ? report_expected(&parser, "an operator")
                                                : expression;
}

sercat_node expression_case_number(name_id key)
{
    struct number number = number_parse(NAME_TEXT(key));

    if (name_is(key, "true") || name_is(key, "false"))
        return node_unsigned(name_is(key, "true"));
    if (number.kind != NUMBER_INTEGER)
        return node_null();
    sercat_node integer = node_unsigned(number.magnitude);
    node_mark(&integer, number.negative && number.magnitude > 0 ? NODE_NEGATIVE : 0);
    return integer;
}
