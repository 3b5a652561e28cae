#include "tree/equal.h"

#include "base/hash_table.h"
#include "base/memory.h"
#include "io/base64.h"
#include "tree/cursor.h"
#include "tree/private.h"

#include <math.h>
#include <stdlib.h>

/* Of two spellings whose signs agree. */
static bool equal_decimals(struct text left_text, struct text right_text)
{
    struct buffer left = {0};
    struct buffer right = {0};

    number_normalise(left_text, &left);
    number_normalise(right_text, &right);
    bool same = strcmp(left.bytes, right.bytes) == 0;
    buffer_free(&left);
    buffer_free(&right);
    return same;
}

/* Of two numbers that round to the same long double. */
static bool equals_wide(const sercat_node *wide, const sercat_node *other)
{
    char text[NUMBER_MAX_NBYTES];

    /* Both may have been rounded to zero. */
    if (node_has(other, NODE_WIDE))
        return (*node_source(wide) == '-') == (*node_source(other) == '-') &&
               equal_decimals(node_spelling(wide), node_spelling(other));
    if (other->kind == SERCAT_FLOAT)
        return other->type == SERCAT_TYPE_LONGDOUBLE;
    char *end = node_format_number(text, other, NUMBER_PYTHON);
    return equal_decimals(node_spelling(wide), (struct text){text, (size_t)(end - text)});
}

/* Untyped text is read as a double, but beside a long double its digits may name that instead. */
static bool spells_long_double(const sercat_node *spelled, const sercat_node *typed)
{
    long double value;

    return typed->type == SERCAT_TYPE_LONGDOUBLE && spelled->type == SERCAT_TYPE_NONE &&
           node_has(spelled, NODE_SPELLED) &&
           number_parse_long_double(node_spelling(spelled), &value) &&
           value == node_as_long_double(typed);
}

/* An integer such as 10^30 may keep its digits in one place, and be read as a double in another. */
static bool spells_double(const sercat_node *wide, const sercat_node *other)
{
    return node_has(wide, NODE_WIDE) && !node_has(other, NODE_WIDE) &&
           node_kind(other) == SERCAT_FLOAT && node_type(other) != SERCAT_TYPE_LONGDOUBLE &&
           node_real(wide) == node_real(other) &&
           number_has_digits(node_real(other), node_spelling(wide));
}

static bool equal_numbers(const sercat_node *left, const sercat_node *right)
{
    if (left->kind == SERCAT_INTEGER && right->kind == SERCAT_INTEGER)
        return left->value.magnitude == right->value.magnitude &&
               node_has(left, NODE_NEGATIVE) == node_has(right, NODE_NEGATIVE);
    long double left_value = node_as_long_double(left);
    long double right_value = node_as_long_double(right);
    if ((isnan(left_value) && isnan(right_value)) || spells_double(left, right) ||
        spells_double(right, left))
        return true;
    if (left_value != right_value)
        return spells_long_double(left, right) || spells_long_double(right, left);
    if (node_has(left, NODE_WIDE))
        return equals_wide(left, right);
    return !node_has(right, NODE_WIDE) || equals_wide(right, left);
}

/* Reads a word for a number that is not finite, or else digits if takes_digits. */
static bool parse_number(struct text text, bool takes_digits, sercat_node *number)
{
    struct number parsed = takes_digits ? number_parse(text) : (struct number){.kind = NUMBER_NONE};
    double value;

    if (number_parse_nonfinite(text, &value))
        *number = node_float(value);
    else if (parsed.kind != NUMBER_NONE)
        *number = node_number(parsed, text);
    else
        return false;
    return true;
}

/* JSON has long longs and long doubles as strings, and cat --quote-big large integers too. */
static bool may_be_quoted(const sercat_node *number)
{
    return number->type == SERCAT_TYPE_LONGLONG || number->type == SERCAT_TYPE_ULONGLONG ||
           number->type == SERCAT_TYPE_LONGDOUBLE ||
           (element_is_integer(number->type) && number->kind == SERCAT_INTEGER &&
            number->value.magnitude > NUMBER_MAX_SAFE_INTEGER);
}

bool equal_as_number(const sercat_node *node, const sercat_node *other, sercat_node *number)
{
    if (node_is_number(node)) {
        *number = *node;
        return true;
    }
    return node->kind == SERCAT_STRING &&
           parse_number(node_text(node), other && may_be_quoted(other), number);
}

static bool is_empty(const sercat_node *node)
{
    if (node_is_container(node))
        return node_count(node) == 0;
    return (node->kind == SERCAT_STRING || node->kind == SERCAT_BYTES) && node->length == 0;
}

bool equal_is_blank(const sercat_node *node)
{
    return node_has(node, NODE_GUESSED) && is_empty(node);
}

static bool is_base64_of(struct text text, struct text bytes)
{
    if (text.nbytes != (bytes.nbytes + 2) / 3 * 4)
        return false;
    char *decoded = memory_allocate(text.nbytes, 1);
    size_t nbytes;
    bool same =
        base64_decode(text, decoded, &nbytes) && text_same((struct text){decoded, nbytes}, bytes);
    free(decoded);
    return same;
}

/* Whether one node is text that spells the other, which is of another kind. */
static bool spells(const sercat_node *node, const sercat_node *other)
{
    struct text text = {0};

    if (equal_is_blank(node) && is_empty(other))
        return true;
    if (!node_get_string(node, &text) && !equal_is_blank(node))
        return false;
    if (other->kind == SERCAT_STRING)
        return text_same(text, node_text(other));
    if (other->kind == SERCAT_BYTES)
        return is_base64_of(text, node_text(other));
    /* In a list of XML, a number beside a string is taken for a string too. */
    if (node->kind == SERCAT_STRING && node_has(node, NODE_GUESSED) &&
        !node_has(other, NODE_GUESSED)) {
        sercat_node alone = node_guess(text);
        if (alone.kind != SERCAT_STRING)
            return equal_values(&alone, other);
    }
    /* XML holds a char as the byte itself, and NUL as nothing. */
    return node_has(node, NODE_GUESSED) && other->type == SERCAT_TYPE_CHAR &&
           other->kind == SERCAT_INTEGER && text.nbytes <= 1 &&
           (uint8_t)node_integer_bits(other) == (text.nbytes > 0 ? (uint8_t)text.bytes[0] : 0);
}

static bool equal_children(const sercat_node *left, const sercat_node *right)
{
    struct cursor left_cursor = cursor_start(left);
    struct cursor right_cursor = cursor_start(right);

    while (cursor_next(&left_cursor)) {
        if (!cursor_next(&right_cursor) || left_cursor.label != right_cursor.label ||
            !equal_values(left_cursor.item, right_cursor.item))
            return false;
    }
    return !cursor_next(&right_cursor);
}

static bool equal_of_one_kind(const sercat_node *left, const sercat_node *right)
{
    if (node_is_container(left))
        return equal_children(left, right);
    if (left->kind == SERCAT_BOOLEAN)
        return left->value.boolean == right->value.boolean;
    return left->kind == SERCAT_NULL || text_same(node_text(left), node_text(right));
}

bool equal_values(const sercat_node *left, const sercat_node *right)
{
    sercat_node left_number;
    sercat_node right_number;

    if (left->kind == right->kind && !node_is_number(left))
        return equal_of_one_kind(left, right);
    if (equal_as_number(left, right, &left_number) && equal_as_number(right, left, &right_number) &&
        equal_numbers(&left_number, &right_number))
        return true;
    return spells(left, right) || spells(right, left);
}

/* A char equals its text, and that of a digit also equals the digit's value. */
static uint64_t hash_char(uint8_t byte)
{
    return byte >= '0' && byte <= '9' ? byte - '0' : byte;
}

static uint64_t hash_rounded(const sercat_node *number)
{
    long double value = node_as_long_double(number);
    double rounded = (double)value;
    uint64_t bits;

    if (isnan(value))
        return 0;
    if (value >= INT8_MIN && value <= UINT8_MAX && value == truncl(value))
        return hash_char((uint8_t)(int)value);
    if (fabsl(value) < 0x1p64L && value == truncl(value))
        return value < 0 ? -(uint64_t)-value : (uint64_t)value;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

static uint64_t hash_bytes(const char *bytes, size_t nbytes)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < nbytes; i++)
        hash = hash_mix(hash, (uint8_t)bytes[i]);
    return hash;
}

/* Numbers with more digits than a double has are told apart by those digits. */
static uint64_t hash_number(const sercat_node *number, unsigned hashing)
{
    if (!node_has(number, NODE_WIDE) || hashing & EQUAL_ROUNDED)
        return hash_rounded(number);
    long double size = fabsl(node_as_long_double(number));
    sercat_node integer = node_unsigned(size < 0x1p64L ? (uint64_t)size : 0);
    if (equals_wide(number, &integer))
        return hash_rounded(number);

    struct buffer normal = {0};
    number_normalise(node_spelling(number), &normal);
    uint64_t hash = hash_bytes(normal.bytes, normal.nbytes);
    buffer_free(&normal);
    return hash;
}

static uint64_t hash_text(struct text text, unsigned hashing)
{
    sercat_node number;

    if (text.nbytes == 1)
        return hash_char((uint8_t)text.bytes[0]);
    return parse_number(text, true, &number) ? hash_number(&number, hashing)
                                             : hash_bytes(text.bytes, text.nbytes);
}

static uint64_t hash_base64(struct text bytes, unsigned hashing)
{
    sercat_output text;

    output_init(&text, NULL, NULL);
    base64_write(&text, bytes);
    uint64_t hash = hash_text((struct text){text.start, (size_t)(text.next - text.start)}, hashing);
    output_free(&text);
    return hash;
}

uint64_t equal_hash(const sercat_node *node, unsigned hashing)
{
    uint64_t in_order = 0;
    uint64_t by_name = 0;

    if (node_is_number(node))
        return hash_number(node, hashing);
    if (node_kind(node) == SERCAT_BOOLEAN)
        return hash_text(text_of(node_is_true(node) ? "true" : "false"), hashing);
    if (node_kind(node) == SERCAT_STRING)
        return hash_text(node_text(node), hashing);
    if (node_kind(node) == SERCAT_BYTES)
        return hash_base64(node_text(node), hashing);
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        uint64_t hash = equal_hash(cursor.item, hashing);
        if (hashing & EQUAL_BY_NAME && cursor.label != NAME_NONE && !name_is_numbered(cursor.label))
            by_name += hash_mix(hash_mix(0, cursor.label), hash);
        else
            in_order = hash_mix(in_order, hash);
    }
    return in_order + by_name;
}
