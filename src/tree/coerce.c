/* Whether a stored type holds a value. Nothing here reports. */
#include "tree/convert.h"

#include "tree/private.h"

#include <math.h>

static enum verdict store_xml_character(const sercat_node *value, char *byte)
{
    struct text text;

    if (!node_get_string(value, &text) || text.nbytes > 1)
        return VERDICT_WRONG_KIND;
    *byte = '\0';
    if (text.nbytes == 1)
        *byte = text.bytes[0];
    return VERDICT_EXACT;
}

static enum verdict store_integer(const sercat_node *number, enum sercat_type type, void *bytes)
{
    sercat_node integer = *number;

    if (number->kind == SERCAT_FLOAT) {
        long double value = node_as_long_double(number);
        /* A float from text that is any larger may have been rounded on its way here. */
        uint64_t largest = number->type ? UINT64_MAX : NUMBER_MAX_SAFE_INTEGER - 1;
        if (value != truncl(value))
            return VERDICT_WRONG_KIND;
        if (fabsl(value) > largest)
            return VERDICT_OUT_OF_RANGE;
        if (node_has(number, NODE_WIDE))
            return VERDICT_WRONG_KIND;
        integer = node_unsigned((uint64_t)fabsl(value));
        integer.flags = value < 0 ? NODE_NEGATIVE : 0;
    }
    if (!element_holds_integer(type, &integer))
        return VERDICT_OUT_OF_RANGE;
    element_store(type, &integer, bytes);
    return VERDICT_EXACT;
}

/* Whether a number from text is the stored float, rounded to the digits that were written. */
static bool has_its_digits(double stored, const sercat_node *number)
{
    char text[NUMBER_MAX_NBYTES];

    if (number->type != SERCAT_TYPE_NONE)
        return false;
    char *end = node_format_number(text, number, NUMBER_PYTHON);
    return number_has_digits(stored, (struct text){text, (size_t)(end - text)});
}

static enum verdict store_float(const sercat_node *number, enum sercat_type type, void *bytes)
{
    double nearest = node_as_double(number);

    element_store(type, number, bytes);
    double stored = element_load(type, bytes).value.real;
    /* jq prints the float 1e20 as an integer. */
    if (node_has(number, NODE_WIDE))
        return number_has_digits(stored, node_spelling(number)) ? VERDICT_EXACT : VERDICT_ROUNDED;
    if (isnan(stored) || stored == node_as_long_double(number))
        return VERDICT_EXACT;
    /* 0.1 is a good float8, but 300 does not mean 288. */
    if (element_is_small_float(type) && nearest == trunc(nearest))
        return VERDICT_ROUNDED;
    return has_its_digits(stored, number) ? VERDICT_EXACT : VERDICT_ROUNDED;
}

static enum verdict store_long_double(const sercat_node *value, void *bytes)
{
    long double parsed;

    if (value->kind == SERCAT_STRING || (node_is_number(value) && node_has(value, NODE_SPELLED))) {
        bool is_string = value->kind == SERCAT_STRING;
        if (!number_parse_long_double(is_string ? node_text(value) : node_spelling(value), &parsed))
            return is_string ? VERDICT_WRONG_KIND : VERDICT_OUT_OF_RANGE;
        number_store_long_double(bytes, parsed);
        return VERDICT_EXACT;
    }
    if (!node_is_number(value))
        return VERDICT_WRONG_KIND;
    element_store(SERCAT_TYPE_LONGDOUBLE, value, bytes);
    return VERDICT_EXACT;
}

/* Whether JSON writers put this integer in quotes when it has that type. */
static bool is_quoted_integer(struct number number, enum sercat_type type)
{
    return number.kind == NUMBER_INTEGER &&
           (type == SERCAT_TYPE_LONGLONG || type == SERCAT_TYPE_ULONGLONG ||
            number.magnitude > NUMBER_MAX_SAFE_INTEGER);
}

/* The number that a string stands for where that type is expected, or else the string. */
static sercat_node unquote(const sercat_node *string, enum sercat_type type)
{
    struct text text = node_text(string);
    struct number number = number_parse(text);
    double value;

    if (element_is_integer(type) && is_quoted_integer(number, type))
        return node_number(number, text);
    /* XML may also have been typed by hand, as "+1" or "1.", which C++ streams accept. */
    bool may_be_float = node_has(string, NODE_GUESSED) || text_equals(text, "NaN") ||
                        text_equals(text, "Infinity") || text_equals(text, "-Infinity");
    return may_be_float && number_parse_double(text, &value) ? node_float(value) : *string;
}

enum verdict coerce_store(const sercat_node *value, enum sercat_type type, void *bytes)
{
    sercat_node unquoted;

    if (coerce_needs_spelling(value, type))
        return type == SERCAT_TYPE_CHAR ? store_xml_character(value, bytes)
                                        : store_long_double(value, bytes);
    if (type == SERCAT_TYPE_BOOL && value->kind == SERCAT_BOOLEAN) {
        element_store(type, value, bytes);
        return VERDICT_EXACT;
    }
    if (value->kind == SERCAT_STRING) {
        unquoted = unquote(value, type);
        value = &unquoted;
    }
    if (type == SERCAT_TYPE_BOOL || !node_is_number(value))
        return VERDICT_WRONG_KIND;
    return element_is_float(type) ? store_float(value, type, bytes)
                                  : store_integer(value, type, bytes);
}
