/* The built-in operators, with the wrapping that C++ gives their results. */
#include "walk.h"

#include <string.h>

/* Overflow of a signed type is undefined, so a working program has none. */
static const struct term *fit(sercat_context *context, const struct term *result,
                              const char *symbol, CXType type)
{
    const struct term *range = term_unknown(context, type);

    if (!type_is_integer(type) || !result->is_integer)
        return range;
    if (!type_is_signed(type) || text_is(symbol, "<<") || result->kind == TERM_INTEGER)
        return term_wrap(context, result, term_nbits(range), type_is_signed(type), false);
    if (result->low >= range->low && result->high <= range->high)
        return result;

    struct term narrower = *result;
    narrower.low = MAX(result->low, range->low);
    narrower.high = MIN(result->high, range->high);
    return result->kind == TERM_BINARY ? term_new(context, narrower) : result;
}

/* Floats matter only as the constants that become defaults. */
static const struct term *apply_to_floats(sercat_context *context, const struct term *a,
                                          const char *symbol, const struct term *b, CXType type)
{
    double results[] = {a->real + b->real, a->real - b->real, a->real * b->real,
                        b->real != 0 ? a->real / b->real : 0};
    const char *symbols = b->real != 0 ? "+-*/" : "+-*";
    const char *found = strchr(symbols, symbol[0]);

    if (a->kind != TERM_FLOAT || b->kind != TERM_FLOAT || !found)
        return term_made_from(context, term_made_from(context, term_unknown(context, type), a), b);
    return term_convert(context, term_float(context, results[found - symbols]), type);
}

static bool is_null(const struct term *term)
{
    return term->kind == TERM_EMPTY || term_is(term, 0);
}

static const struct term *apply_to_pointers(sercat_context *context, const struct term *a,
                                            const char *symbol, const struct term *b, CXType type)
{
    if (text_among(symbol, "== !=") && (is_null(a) || is_null(b))) {
        const struct term *truth = term_truth(context, is_null(b) ? a : b);
        return text_is(symbol, "!=") ? truth : term_not(context, truth);
    }
    if (a->kind == TERM_POINTER && b->kind == TERM_POINTER && a->place->kind == PLACE_ELEMENT &&
        b->place->kind == PLACE_ELEMENT && place_equal(a->place->parent, b->place->parent) &&
        !text_is(symbol, "-"))
        return term_binary(context, a->place->key, symbol, b->place->key);
    return term_unknown(context, type);
}

const struct term *operator_apply(struct walk *walk, struct operand left, const char *symbol,
                                  struct operand right, CXType type)
{
    sercat_context *context = walk->context;
    const struct term *a = walk_value(walk, left);
    const struct term *b = walk_value(walk, right);

    if (type_is_float(left.type) || type_is_float(right.type))
        return apply_to_floats(context, a, symbol, b, type);
    if (type_is_integer(left.type) && type_is_integer(right.type))
        return fit(context, term_binary(context, a, symbol, b), symbol, type);
    if (!type_is_integer(right.type) || !text_among(symbol, "+ -"))
        return apply_to_pointers(context, a, symbol, b, type);
    return place_advance(context, a, term_binary(context, term_integer(context, 0), symbol, b),
                         type_pointee(left.type));
}

/* An assignment such as += calculates in int at least, and then converts. */
static void update(struct walk *walk, struct operand target, const char *symbol,
                   struct operand right)
{
    sercat_context *context = walk->context;
    const struct term *a = walk_value(walk, target);
    const struct term *b = walk_value(walk, right);
    const struct term *result;

    if (!type_is_integer(target.type))
        result = operator_apply(walk, target, symbol, right, target.type);
    else if (!b->is_integer ||
             (text_among(symbol, "/ %") && a->low < 0 && !type_is_signed(right.type)))
        result = term_unknown(context, target.type);
    else if (clang_Type_getSizeOf(target.type) >= (long long)sizeof(int) &&
             clang_Type_getSizeOf(target.type) >= clang_Type_getSizeOf(right.type) &&
             (type_is_signed(right.type) || !type_is_signed(target.type)))
        result = fit(context, term_binary(context, a, symbol, b), symbol, target.type);
    else
        result = term_binary(context, a, symbol, b);
    walk_assign(walk, target, result);
}

struct operand operator_step(struct walk *walk, struct operand target, const char *symbol,
                             bool is_postfix)
{
    struct operand before = {target.type, NULL, walk_value(walk, target)};
    const struct term *step = term_integer(walk->context, symbol[0] == '+' ? 1 : -1);
    const struct term *sum = term_binary(walk->context, before.value, "+", step);

    if (!*symbol || type_is_float(target.type))
        walk_forget(walk, walk_place(walk, target));
    else if (!type_is_integer(target.type))
        walk_assign(walk, target,
                    place_advance(walk->context, before.value, step, type_pointee(target.type)));
    else if (clang_Type_getSizeOf(target.type) >= (long long)sizeof(int))
        walk_assign(walk, target, fit(walk->context, sum, symbol, target.type));
    else
        walk_assign(walk, target, sum);
    return is_postfix ? before : target;
}

static const struct term *apply_unary(struct walk *walk, const char *symbol,
                                      const struct term *value, CXType type)
{
    sercat_context *context = walk->context;

    if (text_is(symbol, "!"))
        return term_not(context, value);
    if (text_is(symbol, "+"))
        return value;
    if (text_is(symbol, "-") && value->kind == TERM_FLOAT)
        return term_float(context, -value->real);
    return fit(
        context,
        term_binary(context, term_integer(context, text_is(symbol, "~") ? -1 : 0), "-", value),
        symbol, type);
}

struct operand evaluate_unary(struct walk *walk, CXCursor expression)
{
    sercat_context *context = walk->context;
    CXCursor inner = cursors_last(cursor_operands(context, expression));
    CXType type = type_of(expression);
    bool is_postfix;
    const char *symbol = token_of_unary(context, expression, inner, &is_postfix);

    if (!is_postfix && !text_among(symbol, "++ -- & * ! not + - ~"))
        return evaluate_blindly(walk, expression);

    struct operand operand = evaluate(walk, inner);
    if (is_postfix || text_among(symbol, "++ --"))
        return operator_step(walk, operand, symbol, is_postfix);
    if (text_is(symbol, "&") && type_is_archive(context, operand.type))
        walk_refuse(walk, expression, "takes the address of the archive");
    if (text_is(symbol, "&"))
        return (struct operand){type, NULL, place_address(context, walk_place(walk, operand))};
    if (text_is(symbol, "*"))
        return (struct operand){type, place_target(context, walk_value(walk, operand), type), NULL};
    return (struct operand){
        type, NULL,
        apply_unary(walk, text_is(symbol, "not") ? "!" : symbol, walk_value(walk, operand), type)};
}

static struct operand evaluate_logical(struct walk *walk, CXCursor left, const char *symbol,
                                       CXCursor right)
{
    sercat_context *context = walk->context;
    const struct term *a = term_truth(context, evaluate_value(walk, left));
    struct fork fork = fork_begin(walk, text_is(symbol, "&&") ? a : term_not(context, a), left);
    const struct term *b = evaluate_value(walk, right);

    fork_turn(walk, &fork);
    fork_end(walk, &fork);
    return (struct operand){type_of(left), NULL, term_binary(context, a, symbol, b)};
}

struct operand evaluate_binary(struct walk *walk, CXCursor expression)
{
    sercat_context *context = walk->context;
    struct cursors operands = cursor_operands(context, expression);
    CXCursor left = cursors_at(operands, 0);
    CXCursor right = cursors_at(operands, 1);
    const char *symbol = token_of_binary(context, left, right);
    CXType type = type_of(expression);

    /* A fold expression joins calls of the archive with commas that stand nowhere. */
    if (text_is(symbol, ",") || type_is_archive(context, type)) {
        evaluate(walk, left);
        return evaluate(walk, right);
    }
    if (!*symbol) {
        struct operand constant = evaluate_if_constant(walk, expression);
        return constant.value ? constant : evaluate_blindly(walk, expression);
    }
    if (text_among(symbol, "&& and || or"))
        return evaluate_logical(walk, left, text_among(symbol, "&& and") ? "&&" : "||", right);

    struct operand pair[2];
    evaluate_unordered(walk, operands, pair, expression);
    if (text_is(symbol, "="))
        walk_assign(walk, pair[0], walk_value(walk, pair[1]));
    else if (expression.kind == CXCursor_CompoundAssignOperator)
        update(walk, pair[0], text_format(context, "%.*s", (int)strlen(symbol) - 1, symbol),
               pair[1]);
    else
        return (struct operand){type, NULL, operator_apply(walk, pair[0], symbol, pair[1], type)};
    return (struct operand){type, pair[0].place, pair[0].place ? NULL : pair[0].value};
}
