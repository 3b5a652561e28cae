/* Working out expressions, and working back from their values. */
#include "declaration/cereal.h"
#include "declaration/program.h"
#include "tree/equal.h"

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

static bool fail(struct failure *failure, const struct expression *part, const char *complaint)
{
    *failure = (struct failure){part, complaint, false};
    return false;
}

bool expression_is_constant(const struct expression *expression)
{
    return !expression ||
           (expression->operation != OPERATION_SLOT && expression_is_constant(expression->left) &&
            expression_is_constant(expression->right));
}

/* ---- Members and items ---- */

/* A value that may be an item of an array, and then lives in the cursor. */
struct selected_value {
    sercat_node value;
    struct packed packed;
};

static void select_item(struct selected_value *selection, const sercat_node *item)
{
    selection->value = *item;
    if (node_has(item, NODE_TRANSIENT)) {
        selection->packed = *node_packed(item);
        node_set_packed(&selection->value, &selection->packed);
    }
}

/* For a member of a repeat, nskipped is how many namesakes come before it. */
static bool select_member(struct selected_value *selection, name_id name, uint64_t nskipped)
{
    struct cursor cursor = cursor_start(&selection->value);

    while (cursor.label != name) {
        if (node_kind(&selection->value) != SERCAT_RECORD || !cursor_next(&cursor))
            return false;
    }
    if (nskipped > 0) {
        if (nskipped >= node_count(&selection->value))
            return false;
        cursor = cursor_start_at(&selection->value, cursor.index + nskipped);
        if (!cursor_next(&cursor) || cursor.label != name)
            return false;
    }
    select_item(selection, cursor.item);
    return true;
}

/* Goes to what pointers hold. That is not there if one is null, or was saved earlier. */
static bool follow_pointers(struct selected_value *selection)
{
    for (;;) {
        const sercat_node *locked = node_member(&selection->value, "locked_ptr");
        const sercat_node *wrapper =
            node_member(locked ? locked : &selection->value, "ptr_wrapper");
        if (!wrapper)
            return true;
        selection->value = *wrapper;
        if (!select_member(selection, cereal_names()->data, 0))
            return false;
    }
}

static bool select_value(const struct expression *expression, const sercat_node *slots,
                         struct selected_value *selection, struct failure *failure);

static bool select_container(const struct expression *expression, const sercat_node *slots,
                             struct selected_value *selection, struct failure *failure)
{
    return select_value(expression, slots, selection, failure) &&
           (follow_pointers(selection) ||
            fail(failure, expression, "is null, or was saved elsewhere"));
}

static bool select_index(const struct expression *expression, const sercat_node *slots,
                         struct selected_value *selection, struct failure *failure)
{
    const struct expression *list = expression->left;
    sercat_node index;
    uint64_t position;

    if (!expression_integer(expression->right, slots, &index, failure))
        return false;
    if (!node_get_unsigned(&index, &position))
        return fail(failure, expression, "is out of range");
    if (expression->is_of_repeat)
        return select_container(list->left, slots, selection, failure) &&
               (select_member(selection, list->name, position) ||
                fail(failure, expression, "is out of range"));
    if (!select_container(list, slots, selection, failure))
        return false;
    if (position >= node_count(&selection->value))
        return fail(failure, expression, "is out of range");
    struct cursor cursor = cursor_start_at(&selection->value, position);
    cursor_next(&cursor);
    select_item(selection, cursor.item);
    return true;
}

static bool select_value(const struct expression *expression, const sercat_node *slots,
                         struct selected_value *selection, struct failure *failure)
{
    switch (expression->operation) {
    case OPERATION_SLOT:
        selection->value = slots[expression->slot];
        *failure = (struct failure){expression, "is not saved in this object", true};
        return node_kind(&selection->value) != SERCAT_NULL;
    case OPERATION_MEMBER:
        return select_container(expression->left, slots, selection, failure) &&
               (select_member(selection, expression->name, 0) ||
                fail(failure, expression, "is not saved in this object"));
    case OPERATION_ITEM:
        return select_index(expression, slots, selection, failure);
    default:
        return expression_evaluate(expression, slots, &selection->value, failure);
    }
}

static bool load(const struct expression *expression, const sercat_node *slots, sercat_node *value,
                 struct failure *failure)
{
    struct selected_value selection;

    if (!select_value(expression, slots, &selection, failure))
        return false;
    *value = selection.value;
    if (node_kind(value) == SERCAT_BOOLEAN) {
        *value = node_unsigned(node_is_true(&selection.value));
        node_set_source(value, node_source(&selection.value));
    }
    return node_kind(value) == SERCAT_INTEGER || node_kind(value) == SERCAT_STRING ||
           fail(failure, expression, "is no integer or string");
}

/* ---- Operators ---- */

bool expression_integer(const struct expression *expression, const sercat_node *slots,
                        sercat_node *value, struct failure *failure)
{
    return expression_evaluate(expression, slots, value, failure) &&
           (node_kind(value) == SERCAT_INTEGER || fail(failure, expression, "is no integer"));
}

static wide_integer calculate(enum operation operation, wide_integer left, wide_integer right)
{
    switch (operation) {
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
    default:
        return left / right;
    }
}

static bool evaluate_numbers(const struct expression *expression, const sercat_node *slots,
                             sercat_node *value, struct failure *failure)
{
    sercat_node left;
    sercat_node right;
    uint64_t product;

    if (!expression_integer(expression->left, slots, &left, failure) ||
        !expression_integer(expression->right, slots, &right, failure))
        return false;
    if (expression->operation == OPERATION_DIVIDE && node_magnitude(&right) == 0)
        return fail(failure, expression, "divides by zero");
    bool wraps = expression->operation == OPERATION_MULTIPLY &&
                 __builtin_mul_overflow(node_magnitude(&left), node_magnitude(&right), &product);
    return (!wraps &&
            narrow(calculate(expression->operation, widen(&left), widen(&right)), value)) ||
           fail(failure, expression, "is too large for 64 bits");
}

static bool evaluate_equality(const struct expression *expression, const sercat_node *slots,
                              sercat_node *value, struct failure *failure)
{
    sercat_node left;
    sercat_node right;

    if (!expression_evaluate(expression->left, slots, &left, failure) ||
        !expression_evaluate(expression->right, slots, &right, failure))
        return false;
    *value =
        node_unsigned(equal_values(&left, &right) == (expression->operation == OPERATION_EQUAL));
    return node_kind(&left) == node_kind(&right) ||
           fail(failure, expression, "compares a string with a number");
}

/* As in C, the right side is left alone if the left one decides. */
static bool evaluate_logic(const struct expression *expression, const sercat_node *slots,
                           sercat_node *value, struct failure *failure)
{
    if (!expression_integer(expression->left, slots, value, failure))
        return false;
    bool is_decided = !expression->right ||
                      (node_magnitude(value) != 0) == (expression->operation == OPERATION_OR);
    if (!is_decided && !expression_integer(expression->right, slots, value, failure))
        return false;
    *value =
        node_unsigned((node_magnitude(value) != 0) != (expression->operation == OPERATION_NOT));
    return true;
}

bool expression_evaluate(const struct expression *expression, const sercat_node *slots,
                         sercat_node *value, struct failure *failure)
{
    switch (expression->operation) {
    case OPERATION_LITERAL:
        *value = expression->literal;
        return true;
    case OPERATION_SLOT:
    case OPERATION_MEMBER:
    case OPERATION_ITEM:
        return load(expression, slots, value, failure);
    case OPERATION_NOT:
    case OPERATION_OR:
    case OPERATION_AND:
        return evaluate_logic(expression, slots, value, failure);
    case OPERATION_EQUAL:
    case OPERATION_UNEQUAL:
        return evaluate_equality(expression, slots, value, failure);
    default:
        return evaluate_numbers(expression, slots, value, failure);
    }
}

const char *expression_describe(const struct expression *expression, const sercat_node *slots,
                                struct buffer *text)
{
    struct failure failure;
    sercat_node value;

    if (!expression || expression->operation == OPERATION_LITERAL)
        return NULL;
    if (expression->operation <= OPERATION_ITEM && load(expression, slots, &value, &failure)) {
        struct buffer phrase = {0};
        buffer_printf(&phrase, ", %.*s is ", (int)expression->text.nbytes, expression->text.bytes);
        node_describe(&value, &phrase);
        if (!strstr(buffer_string(text), phrase.bytes))
            buffer_append_string(text, phrase.bytes);
        buffer_free(&phrase);
        return node_source(&value);
    }
    const char *left = expression_describe(expression->left, slots, text);
    const char *right = expression_describe(expression->right, slots, text);
    return left ? left : right;
}

/* ---- Working back ---- */

/* Solves for the one side of + - * or == that has no value yet. */
static void solve_side(const struct expression *expression, sercat_node wanted, sercat_node *slots)
{
    struct failure failure;
    sercat_node known;
    bool knows_left = expression_evaluate(expression->left, slots, &known, &failure);
    const struct expression *other = knows_left ? expression->right : expression->left;

    if (!knows_left && !expression_evaluate(expression->right, slots, &known, &failure))
        return;
    if (expression->operation == OPERATION_EQUAL) {
        if (node_magnitude(&wanted) != 0)
            expression_solve(other, known, slots);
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
        expression_solve(other, wanted, slots);
}

void expression_solve(const struct expression *expression, sercat_node wanted, sercat_node *slots)
{
    enum operation operation = expression->operation;
    bool is_integer = node_kind(&wanted) == SERCAT_INTEGER;
    bool is_true = is_integer && node_magnitude(&wanted) != 0;

    if (operation == OPERATION_SLOT && node_kind(&slots[expression->slot]) == SERCAT_NULL) {
        bool is_flag = expression->type && expression->type->scalar == SERCAT_TYPE_BOOL;
        slots[expression->slot] = is_flag && is_integer ? node_boolean(is_true) : wanted;
    } else if (operation == OPERATION_NOT && is_true) {
        expression_solve(expression->left, node_unsigned(0), slots);
    } else if (operation == OPERATION_AND && is_true) {
        expression_solve(expression->left, wanted, slots);
        expression_solve(expression->right, wanted, slots);
    } else if (is_integer && (operation == OPERATION_EQUAL || operation == OPERATION_ADD ||
                              operation == OPERATION_SUBTRACT || operation == OPERATION_MULTIPLY)) {
        solve_side(expression, wanted, slots);
    }
}
