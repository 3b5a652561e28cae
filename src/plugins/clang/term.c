/* Making terms. Each integer has a range, which decides comparisons and shows where none wraps. */
#include "clang_plugin.h"

/* A larger term is of no use in a declaration, and comparing it would be slow. */
#define MAX_NTERMS 400
/* The end of a range that has none. No sum of two such ends overflows. */
#define UNBOUNDED ((wide)1 << 100)

static const struct term unknown_integer = {
    .is_integer = true,
    .low = -UNBOUNDED,
    .high = UNBOUNDED,
};

const struct term *term_new(sercat_context *context, struct term term)
{
    term.nterms = 1 + (term.a ? term.a->nterms : 0) + (term.b ? term.b->nterms : 0) +
                  (term.c ? term.c->nterms : 0);
    if (term.nterms > MAX_NTERMS)
        term = (struct term){
            .is_integer = term.is_integer, .nterms = 1, .low = term.low, .high = term.high};
    return keep_copy(context, &term, sizeof term);
}

static struct term with_range(struct term term, wide low, wide high)
{
    term.is_integer = true;
    term.low = low < -UNBOUNDED ? -UNBOUNDED : low;
    term.high = high > UNBOUNDED ? UNBOUNDED : high;
    return term;
}

struct term term_with_width(struct term term, int nbits, bool is_signed)
{
    wide nvalues = (wide)1 << nbits;

    return is_signed ? with_range(term, -nvalues / 2, nvalues / 2 - 1)
                     : with_range(term, 0, nvalues - 1);
}

static int nbits_of(CXType type)
{
    return type_bare(type).kind == CXType_Bool ? 1 : (int)clang_Type_getSizeOf(type_bare(type)) * 8;
}

const struct term *term_typed(sercat_context *context, struct term term, CXType type)
{
    if (type_is_integer(type))
        term = term_with_width(term, nbits_of(type), type_is_signed(type));
    return term_new(context, term);
}

const struct term *term_unknown(sercat_context *context, CXType type)
{
    return term_typed(context, (struct term){.kind = TERM_UNKNOWN}, type);
}

const struct term *term_made_from(sercat_context *context, const struct term *unknown,
                                  const struct term *operand)
{
    struct term result = *unknown;

    result.a = operand;
    return term_has_kind(operand, TERM_VERSION) ? term_new(context, result) : unknown;
}

const struct term *term_integer(sercat_context *context, wide value)
{
    return term_new(context, with_range((struct term){.kind = TERM_INTEGER}, value, value));
}

const struct term *term_float(sercat_context *context, double value)
{
    return term_new(context, (struct term){.kind = TERM_FLOAT, .real = value});
}

const struct term *term_any_count(sercat_context *context)
{
    return term_new(context, with_range((struct term){.kind = TERM_UNKNOWN}, 0, MAX_COUNT));
}

const struct term *term_empty(sercat_context *context)
{
    return term_new(context, (struct term){.kind = TERM_EMPTY});
}

const struct term *term_version(sercat_context *context)
{
    return term_new(context, with_range((struct term){.kind = TERM_VERSION}, 0, UINT32_MAX));
}

const struct term *term_loaded(sercat_context *context, struct term term, const struct shape *shape)
{
    term.shape = shape;
    if (shape->kind != SHAPE_NUMBER)
        return term_new(context, term);
    if (term.kind == TERM_MEMBER && term.entry->is_size_tag && nbits_of(shape->type) >= 32)
        return term_new(context, with_range(term, 0, MAX_COUNT));
    /* To an expression a char is signed, whatever it is to the program. */
    if (text_is(shape->text, "char"))
        return term_new(context, term_with_width(term, 8, true));
    return term_typed(context, term, shape->type);
}

const struct term *term_member(sercat_context *context, const struct entry *entry,
                               const struct shape *shape)
{
    return term_loaded(context, (struct term){.kind = TERM_MEMBER, .entry = entry}, shape);
}

const struct term *term_size(sercat_context *context, const struct term *container)
{
    bool is_pointer = container->shape->kind == SHAPE_POINTER;

    return term_new(context, with_range((struct term){.kind = TERM_SIZE, .a = container}, 0,
                                        is_pointer ? 1 : MAX_COUNT));
}

/* ---- Comparing terms ---- */

bool term_is(const struct term *term, wide value)
{
    return term->kind == TERM_INTEGER && term->low == value;
}

bool term_equal(const struct term *term, const struct term *other)
{
    if (term == other)
        return true;
    if (!term || !other || term->kind != other->kind)
        return false;
    switch (term->kind) {
    case TERM_UNKNOWN:
    case TERM_CALLERS:
    case TERM_COPY:
    case TERM_CLOSURE:
    case TERM_WRAPPER:
        return false;
    case TERM_INTEGER:
    case TERM_WRAP:
        return term->low == other->low && term->high == other->high &&
               term_equal(term->a, other->a);
    case TERM_INITIAL:
    case TERM_POINTER:
        return place_equal(term->place, other->place);
    default:
        return term->real == other->real && term->is_through_pointer == other->is_through_pointer &&
               term->entry == other->entry && text_is(term->text, other->text) &&
               term_equal(term->a, other->a) && term_equal(term->b, other->b) &&
               term_equal(term->c, other->c);
    }
}

bool term_has_kind(const struct term *term, enum term_kind kind)
{
    return term && (term->kind == kind || term_has_kind(term->a, kind) ||
                    term_has_kind(term->b, kind) || term_has_kind(term->c, kind));
}

bool term_has(const struct term *term, const struct term *part)
{
    return term && (term_equal(term, part) || term_has(term->a, part) || term_has(term->b, part) ||
                    term_has(term->c, part));
}

bool term_has_member_of(const struct term *term, const struct entry *loop)
{
    return term && ((term->kind == TERM_MEMBER && term->entry->loop == loop) ||
                    term_has_member_of(term->a, loop) || term_has_member_of(term->b, loop) ||
                    term_has_member_of(term->c, loop));
}

/* ---- Logic ---- */

bool term_is_boolean(const struct term *term)
{
    return term->is_integer && term->low >= 0 && term->high <= 1;
}

static const struct term *boolean(sercat_context *context, struct term term)
{
    return term_new(context, with_range(term, 0, 1));
}

static const struct term *boolean_binary(sercat_context *context, const struct term *a,
                                         const char *symbol, const struct term *b)
{
    return boolean(context, (struct term){.kind = TERM_BINARY, .a = a, .text = symbol, .b = b});
}

const struct term *term_truth(sercat_context *context, const struct term *term)
{
    if (term_is_boolean(term))
        return term;
    if (term->is_integer)
        return term_binary(context, term, "!=", term_integer(context, 0));
    if (term->kind == TERM_POINTER || term->kind == TERM_EMPTY)
        return term_integer(context, term->kind == TERM_POINTER);
    if (term->kind == TERM_CHOICE)
        return term_choice(context, term->a, term_truth(context, term->b),
                           term_truth(context, term->c));
    if (term->shape && term->shape->kind == SHAPE_POINTER)
        return term_size(context, term);
    return boolean(context, (struct term){.kind = TERM_UNKNOWN});
}

const struct term *term_not(sercat_context *context, const struct term *term)
{
    static const char *const opposites[][2] = {{"==", "!="}, {"<", ">="}, {">", "<="}};

    term = term_truth(context, term);
    if (term->kind == TERM_INTEGER)
        return term_integer(context, !term->low);
    if (term->kind == TERM_NOT)
        return term->a;
    for (size_t i = 0; term->kind == TERM_BINARY && i < 2 * COUNT_OF(opposites); i++) {
        if (text_is(term->text, opposites[i / 2][i % 2]))
            return boolean_binary(context, term->a, opposites[i / 2][1 - i % 2], term->b);
    }
    return boolean(context, (struct term){.kind = TERM_NOT, .a = term});
}

static const struct term *connect(sercat_context *context, const struct term *a, const char *symbol,
                                  const struct term *b)
{
    int decisive = text_is(symbol, "||");

    a = term_truth(context, a);
    b = term_truth(context, b);
    if (term_is(a, decisive) || term_is(b, !decisive) || term_equal(a, b))
        return a;
    if (term_is(b, decisive) || term_is(a, !decisive))
        return b;
    if (term_equal(term_not(context, a), b))
        return term_integer(context, decisive);
    return boolean_binary(context, a, symbol, b);
}

static const struct term *compare(sercat_context *context, const struct term *a, const char *symbol,
                                  const struct term *b)
{
    bool can_be_less = a->low < b->high;
    bool can_be_greater = a->high > b->low;
    bool can_be_equal = a->low <= b->high && b->low <= a->high;
    bool holds_if_less = text_among(symbol, "< <= !=");
    bool holds_if_greater = text_among(symbol, "> >= !=");
    bool holds_if_equal = text_among(symbol, "<= >= ==");

    if (term_equal(a, b))
        return term_integer(context, holds_if_equal);

    bool can_hold = (can_be_less && holds_if_less) || (can_be_greater && holds_if_greater) ||
                    (can_be_equal && holds_if_equal);
    bool can_fail = (can_be_less && !holds_if_less) || (can_be_greater && !holds_if_greater) ||
                    (can_be_equal && !holds_if_equal);
    if (can_hold != can_fail)
        return term_integer(context, can_hold);
    /* A change of sign keeps different numbers apart. */
    if (a->kind == TERM_WRAP && b->kind == TERM_INTEGER && text_among(symbol, "== !=") &&
        a->a->high - a->a->low <= a->high - a->low && b->low >= a->a->low && b->low <= a->a->high)
        return compare(context, a->a, symbol, b);
    if (term_is_boolean(a) && b->kind == TERM_INTEGER && text_among(symbol, "== !="))
        return term_is(b, holds_if_equal) ? a : term_not(context, a);
    return boolean_binary(context, a, symbol, b);
}

const struct term *term_choice(sercat_context *context, const struct term *condition,
                               const struct term *if_true, const struct term *if_false)
{
    struct term choice = {.kind = TERM_CHOICE, .a = condition, .b = if_true, .c = if_false};

    if (term_is(condition, 1) || term_equal(if_true, if_false))
        return if_true;
    if (term_is(condition, 0))
        return if_false;
    if (if_true->is_integer && if_false->is_integer)
        choice = with_range(choice, MIN(if_true->low, if_false->low),
                            MAX(if_true->high, if_false->high));
    return term_new(context, choice);
}

/* ---- Arithmetic ---- */

static wide multiply(wide a, wide b)
{
    wide product;

    if (__builtin_mul_overflow(a, b, &product) || product > UNBOUNDED || product < -UNBOUNDED)
        return (a < 0) != (b < 0) ? -UNBOUNDED : UNBOUNDED;
    return product;
}

static wide magnitude(const struct term *term)
{
    return MAX(-term->low, term->high);
}

static struct term with_product_range(struct term term, const struct term *a, wide low, wide high)
{
    wide p = multiply(a->low, low);
    wide q = multiply(a->low, high);
    wide r = multiply(a->high, low);
    wide s = multiply(a->high, high);

    return with_range(term, MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s)));
}

static struct term with_bitwise_range(struct term term, const struct term *a, const struct term *b)
{
    wide mask = 0;

    while (mask < magnitude(a) || mask < magnitude(b))
        mask = 2 * mask + 1;
    if (term.text[0] == '&' && (a->low >= 0 || b->low >= 0))
        return with_range(term, 0, MIN(a->low >= 0 ? a->high : mask, b->low >= 0 ? b->high : mask));
    return with_range(term, a->low >= 0 && b->low >= 0 ? 0 : -mask - 1, mask);
}

static struct term with_result_range(struct term term, const struct term *a, const struct term *b)
{
    int least_shift = (int)MIN(MAX(b->low, 0), 64);
    int most_shift = (int)MIN(MAX(b->high, 0), 64);

    switch (term.text[0]) {
    case '+':
        return with_range(term, a->low + b->low, a->high + b->high);
    case '-':
        return with_range(term, a->low - b->high, a->high - b->low);
    case '*':
        return with_product_range(term, a, b->low, b->high);
    case '<':
        return with_product_range(term, a, (wide)1 << least_shift, (wide)1 << most_shift);
    case '>':
        return with_range(term, MIN(a->low >> least_shift, a->low >> most_shift),
                          MAX(a->high >> least_shift, a->high >> most_shift));
    case '/':
        if (b->kind == TERM_INTEGER && b->low > 0)
            return with_range(term, a->low / b->low, a->high / b->low);
        return with_range(term, a->low >= 0 && b->low >= 0 ? 0 : -magnitude(a), magnitude(a));
    case '%':
        return with_range(term, a->low >= 0 ? 0 : -magnitude(b), magnitude(b));
    default:
        return with_bitwise_range(term, a, b);
    }
}

/* The operators whose result the ranges of two constants do not give. */
static const struct term *fold(sercat_context *context, wide a, const char *symbol, wide b)
{
    switch (symbol[0]) {
    case '/':
        return b == 0 ? NULL : term_integer(context, a / b);
    case '%':
        return b == 0 ? NULL : term_integer(context, a % b);
    case '&':
        return term_integer(context, a & b);
    case '|':
        return term_integer(context, a | b);
    case '^':
        return term_integer(context, a ^ b);
    default:
        return NULL;
    }
}

bool term_is_operation(const struct term *term, const char *symbols)
{
    return term->kind == TERM_BINARY && text_among(term->text, symbols);
}

/* Gathers the constants of a sum, so that n + 1 - 1 is n. NULL if there is nothing to gather. */
static const struct term *gather(sercat_context *context, const struct term *a, const char *symbol,
                                 const struct term *b)
{
    if (b->kind != TERM_INTEGER || !text_among(symbol, "+ -"))
        return NULL;

    wide sum = symbol[0] == '+' ? b->low : -b->low;
    if (term_is_operation(a, "+ -") && a->b->kind == TERM_INTEGER) {
        sum += a->text[0] == '+' ? a->b->low : -a->b->low;
        a = a->a;
    } else if (b->low >= 0) {
        return NULL;
    }
    return term_binary(context, a, sum < 0 ? "-" : "+",
                       term_integer(context, sum < 0 ? -sum : sum));
}

static const struct term *calculate(sercat_context *context, const struct term *a,
                                    const char *symbol, const struct term *b)
{
    struct term result =
        with_result_range((struct term){.kind = TERM_BINARY, .a = a, .text = symbol, .b = b}, a, b);
    const struct term *simpler = a->kind == TERM_INTEGER && b->kind == TERM_INTEGER
                                     ? fold(context, a->low, symbol, b->low)
                                     : gather(context, a, symbol, b);

    if (simpler)
        return simpler;
    if (result.low == result.high && magnitude(&result) < UNBOUNDED)
        return term_integer(context, result.low);
    if ((term_is(b, 0) && text_among(symbol, "+ - | ^ << >>")) ||
        (term_is(b, 1) && text_among(symbol, "* /")))
        return a;
    if ((term_is(a, 0) && text_among(symbol, "+ | ^")) || (term_is(a, 1) && symbol[0] == '*'))
        return b;
    if (symbol[0] == '-' && term_equal(a, b))
        return term_integer(context, 0);
    if (symbol[0] == '-' && term_is_operation(a, "+") && term_equal(a->a, b))
        return a->b;
    return term_new(context, result);
}

static bool is_string(const struct term *term)
{
    return term->kind == TERM_STRING || (term->shape && term->shape->kind == SHAPE_STRING) ||
           (term->kind == TERM_CHOICE && is_string(term->b) && is_string(term->c));
}

const struct term *term_binary(sercat_context *context, const struct term *a, const char *symbol,
                               const struct term *b)
{
    bool is_comparison = text_among(symbol, "== != < <= > >=");

    if (text_among(symbol, "&& ||"))
        return connect(context, a, symbol, b);
    if (a->is_integer && b->is_integer)
        return is_comparison ? compare(context, a, symbol, b) : calculate(context, a, symbol, b);
    if (text_among(symbol, "== !=") && is_string(a) && is_string(b))
        return boolean_binary(context, a, symbol, b);
    return is_comparison ? boolean(context, (struct term){.kind = TERM_UNKNOWN})
                         : term_new(context, unknown_integer);
}

/* ---- Rewriting ---- */

const struct term *term_rewrite(sercat_context *context, const struct term *term,
                                term_replacer *replace, const void *state)
{
    const struct term *replacement = replace(term, state);

    if (replacement || !term->a)
        return replacement ? replacement : term;

    struct term copy = *term;
    copy.a = term_rewrite(context, term->a, replace, state);
    copy.b = term->b ? term_rewrite(context, term->b, replace, state) : NULL;
    copy.c = term->c ? term_rewrite(context, term->c, replace, state) : NULL;
    if (copy.a == term->a && copy.b == term->b && copy.c == term->c)
        return term;
    if (term->kind == TERM_NOT)
        return term_not(context, copy.a);
    if (term->kind == TERM_BINARY && copy.b)
        return term_binary(context, copy.a, term->text, copy.b);
    if (term->kind == TERM_CHOICE && copy.b && copy.c)
        return term_choice(context, copy.a, copy.b, copy.c);
    if (term->kind == TERM_WRAP && copy.a->is_integer)
        return term_wrap(context, copy.a, term_nbits(term), term->low < 0, term->is_cut);
    return term_new(context, copy);
}

int term_nbits(const struct term *term)
{
    return __builtin_popcountll((uint64_t)(term->high - term->low));
}

static const struct term *replace_equal(const struct term *term, const void *state)
{
    const struct term *const *pair = state;

    return term_equal(term, pair[0]) ? pair[1] : NULL;
}

const struct term *term_substitute(sercat_context *context, const struct term *term,
                                   const struct term *from, const struct term *to)
{
    const struct term *pair[] = {from, to};

    return term_rewrite(context, term, replace_equal, pair);
}

const struct term *term_at_version(sercat_context *context, const struct term *term, wide version)
{
    return term_substitute(context, term, term_version(context), term_integer(context, version));
}
