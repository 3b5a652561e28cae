/* Working out expressions, and working back from their values. */
#include "declaration/program.h"
#include "tree/equal.h"

#define MAX_SHIFT 63

/* Holds any sum of two values, which range from the least int64 to the greatest uint64. */
__extension__ typedef __int128 wide_integer;

static wide_integer widen(const sercat_node *integer)
{
    wide_integer magnitude = node_magnitude(integer);

    return node_has(integer, NODE_NEGATIVE) ? -magnitude : magnitude;
}

static bool narrow(wide_integer value, sercat_node *integer)
{
    *integer = value < 0 ? node_integer((int64_t)value) : node_unsigned((uint64_t)value);
    return value >= INT64_MIN && value <= UINT64_MAX;
}

bool expression_is_constant(const struct expression *expression)
{
    return !expression ||
           (expression->operation != OPERATION_SLOT && expression->operation != OPERATION_GIVEN &&
            expression_is_constant(expression->left) && expression_is_constant(expression->right));
}

/* ---- Operators ---- */

static inline wide_integer calculate(enum operation operation, wide_integer left,
                                     wide_integer right)
{
    switch (operation) {
    case OPERATION_EQUAL:
        return left == right;
    case OPERATION_UNEQUAL:
        return left != right;
    case OPERATION_LESS:
        return left < right;
    case OPERATION_AT_MOST:
        return left <= right;
    case OPERATION_GREATER:
        return left > right;
    case OPERATION_AT_LEAST:
        return left >= right;
    case OPERATION_ADD:
        return left + right;
    case OPERATION_SUBTRACT:
        return left - right;
    case OPERATION_MULTIPLY:
        return left * right;
    case OPERATION_DIVIDE:
        return left / right;
    case OPERATION_REMAINDER:
        return left % right;
    case OPERATION_SHIFT_LEFT:
        return left * ((wide_integer)1 << right);
    case OPERATION_SHIFT_RIGHT:
        return left >> right;
    case OPERATION_BIT_AND:
        return left & right;
    case OPERATION_BIT_XOR:
        return left ^ right;
    default:
        return left | right;
    }
}

/*
 * The fast path for most conditions and counts: members and literals from 0 to INT64_MAX under the
 * usual operators. Negative for anything else, which expression_evaluate() then works out.
 */
static int64_t evaluate_quickly(const struct expression *expression, const sercat_node *slots)
{
    enum operation operation = expression->operation;

    if (operation <= OPERATION_SLOT) {
        const sercat_node *value =
            operation == OPERATION_SLOT ? &slots[expression->slot] : &expression->literal;
        if (node_kind(value) == SERCAT_INTEGER && !node_has(value, NODE_NEGATIVE))
            return (int64_t)node_magnitude(value);
        return node_kind(value) == SERCAT_BOOLEAN ? node_is_true(value) : -1;
    }
    if (operation < OPERATION_OR || operation > OPERATION_MULTIPLY)
        return -1;
    int64_t left = evaluate_quickly(expression->left, slots);
    if (left < 0 || (operation == OPERATION_AND && left == 0))
        return left;
    if (operation == OPERATION_OR && left != 0)
        return 1;
    int64_t right = evaluate_quickly(expression->right, slots);
    if (right < 0)
        return right;
    if (operation == OPERATION_AND || operation == OPERATION_OR)
        return right != 0;
    wide_integer result = calculate(operation, left, right);
    return result <= INT64_MAX ? (int64_t)result : -1;
}

bool expression_integer(const struct expression *expression, const struct operands *operands,
                        sercat_node *value, struct failure *failure)
{
    int64_t quick = evaluate_quickly(expression, operands->slots);

    if (quick >= 0) {
        node_set_unsigned(value, (uint64_t)quick);
        return true;
    }
    return expression_evaluate(expression, operands, value, failure) &&
           (node_kind(value) == SERCAT_INTEGER ||
            expression_fail(failure, expression, "is no integer"));
}

static bool evaluate_numbers(const struct expression *expression, const struct operands *operands,
                             sercat_node *value, struct failure *failure)
{
    sercat_node left;
    sercat_node right;
    uint64_t product;

    if (!expression_integer(expression->left, operands, &left, failure) ||
        !expression_integer(expression->right, operands, &right, failure))
        return false;
    enum operation operation = expression->operation;
    if ((operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER) && widen(&right) == 0)
        return expression_fail(failure, expression, "divides by zero");
    if ((operation == OPERATION_SHIFT_LEFT || operation == OPERATION_SHIFT_RIGHT) &&
        (widen(&right) < 0 || widen(&right) > MAX_SHIFT))
        return expression_fail(failure, expression, "shifts by less than 0 or more than 63 bits");
    bool wraps = operation == OPERATION_MULTIPLY &&
                 __builtin_mul_overflow(node_magnitude(&left), node_magnitude(&right), &product);
    return (!wraps && narrow(calculate(operation, widen(&left), widen(&right)), value)) ||
           expression_fail(failure, expression, "is too large for 64 bits");
}

static bool evaluate_equality(const struct expression *expression, const struct operands *operands,
                              sercat_node *value, struct failure *failure)
{
    sercat_node left;
    sercat_node right;

    if (!expression_evaluate(expression->left, operands, &left, failure) ||
        !expression_evaluate(expression->right, operands, &right, failure))
        return false;
    *value =
        node_unsigned(equal_values(&left, &right) == (expression->operation == OPERATION_EQUAL));
    return node_kind(&left) == node_kind(&right) ||
           expression_fail(failure, expression, "compares a string with a number");
}

/* As in C, the right side is left alone if the left one decides. */
static bool evaluate_logic(const struct expression *expression, const struct operands *operands,
                           sercat_node *value, struct failure *failure)
{
    if (!expression_integer(expression->left, operands, value, failure))
        return false;
    bool is_decided = !expression->right ||
                      (node_magnitude(value) != 0) == (expression->operation == OPERATION_OR);
    if (!is_decided && !expression_integer(expression->right, operands, value, failure))
        return false;
    *value =
        node_unsigned((node_magnitude(value) != 0) != (expression->operation == OPERATION_NOT));
    return true;
}

static bool evaluate_choice(const struct expression *expression, const struct operands *operands,
                            sercat_node *value, struct failure *failure)
{
    const struct expression *branches = expression->right;

    return expression_integer(expression->left, operands, value, failure) &&
           expression_integer(node_magnitude(value) != 0 ? branches->left : branches->right,
                              operands, value, failure);
}

bool expression_evaluate(const struct expression *expression, const struct operands *operands,
                         sercat_node *value, struct failure *failure)
{
    switch (expression->operation) {
    case OPERATION_LITERAL:
        *value = expression->literal;
        return true;
    case OPERATION_SLOT:
    case OPERATION_GIVEN:
    case OPERATION_MEMBER:
    case OPERATION_ITEM:
    case OPERATION_SIZE:
    case OPERATION_HAS:
        return expression_load(expression, operands, value, failure);
    case OPERATION_IF:
        return evaluate_choice(expression, operands, value, failure);
    case OPERATION_NOT:
    case OPERATION_OR:
    case OPERATION_AND:
        return evaluate_logic(expression, operands, value, failure);
    case OPERATION_EQUAL:
    case OPERATION_UNEQUAL:
        return evaluate_equality(expression, operands, value, failure);
    default:
        return evaluate_numbers(expression, operands, value, failure);
    }
}

const char *expression_describe(const struct expression *expression,
                                const struct operands *operands, struct buffer *text)
{
    struct failure failure;
    sercat_node value;

    if (!expression || expression->operation == OPERATION_LITERAL)
        return NULL;
    if (expression->operation <= OPERATION_HAS &&
        expression_load(expression, operands, &value, &failure)) {
        struct buffer phrase = {0};
        buffer_printf(&phrase, ", %.*s is ", (int)expression->text.nbytes, expression->text.bytes);
        node_describe(&value, &phrase);
        if (!strstr(buffer_string(text), phrase.bytes))
            buffer_append_string(text, phrase.bytes);
        buffer_free(&phrase);
        return node_source(&value);
    }
    const char *left = expression_describe(expression->left, operands, text);
    const char *right = expression_describe(expression->right, operands, text);
    return left ? left : right;
}

/* ---- Working back ---- */

/* Solves for the one side of + - * or == that has no value yet. */
static void solve_side(const struct expression *expression, sercat_node wanted,
                       const struct operands *operands)
{
    struct failure failure;
    sercat_node known;
    bool knows_left = expression_evaluate(expression->left, operands, &known, &failure);
    const struct expression *other = knows_left ? expression->right : expression->left;

    if (!knows_left && !expression_evaluate(expression->right, operands, &known, &failure))
        return;
    if (expression->operation == OPERATION_EQUAL) {
        if (node_magnitude(&wanted) != 0)
            expression_solve(other, known, operands);
        return;
    }
    if (node_kind(&known) != SERCAT_INTEGER)
        return;
    wide_integer whole = widen(&wanted);
    wide_integer part = widen(&known);
    wide_integer result = whole - part;
    if (expression->operation == OPERATION_SUBTRACT)
        result = knows_left ? part - whole : part + whole;
    if (expression->operation == OPERATION_MULTIPLY && (part == 0 || whole % part != 0))
        return;
    if (expression->operation == OPERATION_MULTIPLY)
        result = whole / part;
    if (narrow(result, &wanted))
        expression_solve(other, wanted, operands);
}

void expression_solve(const struct expression *expression, sercat_node wanted,
                      const struct operands *operands)
{
    enum operation operation = expression->operation;
    bool is_integer = node_kind(&wanted) == SERCAT_INTEGER;
    bool is_true = is_integer && node_magnitude(&wanted) != 0;

    if (operation == OPERATION_SLOT &&
        node_kind(&operands->slots[expression->slot]) == SERCAT_NULL) {
        bool is_flag = expression->type && expression->type->scalar == SERCAT_TYPE_BOOL;
        operands->slots[expression->slot] = is_flag && is_integer ? node_boolean(is_true) : wanted;
    } else if (operation == OPERATION_NOT && is_true) {
        expression_solve(expression->left, node_unsigned(0), operands);
    } else if (operation == OPERATION_AND && is_true) {
        expression_solve(expression->left, wanted, operands);
        expression_solve(expression->right, wanted, operands);
    } else if (is_integer && (operation == OPERATION_EQUAL || operation == OPERATION_ADD ||
                              operation == OPERATION_SUBTRACT || operation == OPERATION_MULTIPLY)) {
        solve_side(expression, wanted, operands);
    }
}
