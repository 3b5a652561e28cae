/* Numbers to text. */
#include "base/charconv.h"
#include "base/number.h"

#include <math.h>
#include <stdio.h>

#define MAX_INTEGER_NDIGITS 20
#define MAX_DOUBLE_NDIGITS 17

struct style {
    int first_positional; /* the decimal exponents that are written without an "e" */
    int last_positional;
    bool marks_whole;   /* 100.0 */
    bool pads_exponent; /* e+07 */
    const char *nan;
    const char *negative_nan;
    const char *infinity;
    const char *negative_infinity;
};

static const struct style styles[] = {
    [NUMBER_RAPIDJSON] = {-6, 20, true, false, "NaN", "NaN", "Infinity", "-Infinity"},
    [NUMBER_IOSTREAM] = {-4, 16, false, true, "nan", "-nan", "inf", "-inf"},
    [NUMBER_PYTHON] = {-4, 15, true, true, "NaN", "NaN", "Infinity", "-Infinity"},
};

/* digits[0].digits[1]... times ten to the exponent. Zeros follow the digits. */
struct decimal {
    char digits[2 * MAX_DOUBLE_NDIGITS + 8];
    int ndigits;
    int exponent;
};

char *number_format_unsigned(char *text, uint64_t value)
{
    if (value < 10) {
        *text = (char)('0' + value);
        return text + 1;
    }
    return charconv_write_unsigned(text, text + MAX_INTEGER_NDIGITS, value);
}

static void split_decimal(double magnitude, struct decimal *decimal)
{
    char text[NUMBER_MAX_NBYTES];
    char *end = charconv_write_double(text, text + sizeof text, magnitude);
    char *mark = end[-4] == 'e' ? end - 4 : end - 5;
    int exponent = 0;

    for (const char *digit = mark + 2; digit < end; digit++)
        exponent = exponent * 10 + (*digit - '0');
    decimal->exponent = mark[1] == '-' ? -exponent : exponent;
    decimal->ndigits = mark == text + 1 ? 1 : (int)(mark - text) - 1;
    /* Here and below, copying a fixed size and ignoring the excess is faster than counting. */
    decimal->digits[0] = text[0];
    memcpy(decimal->digits + 1, text + 2, MAX_DOUBLE_NDIGITS - 1);
    memset(decimal->digits + decimal->ndigits, '0', MAX_DOUBLE_NDIGITS + 8);
}

static char *put_fraction(char *text, const struct decimal *decimal)
{
    static const char zeros[8] = {'0', '.', '0', '0', '0', '0', '0', '0'};

    memcpy(text, zeros, sizeof zeros);
    text += 1 - decimal->exponent;
    memcpy(text, decimal->digits, MAX_DOUBLE_NDIGITS);
    return text + decimal->ndigits;
}

/* Writes nwhole digits, then a point and the rest if there is any. */
static char *put_digits(char *text, const struct decimal *decimal, int nwhole, bool marks_whole)
{
    int nrest = decimal->ndigits - nwhole;

    memcpy(text, decimal->digits, MAX_DOUBLE_NDIGITS + 4);
    text += nwhole;
    if (nrest <= 0 && !marks_whole)
        return text;
    *text++ = '.';
    memcpy(text, decimal->digits + nwhole, MAX_DOUBLE_NDIGITS);
    return text + (nrest > 0 ? nrest : 1);
}

static char *put_exponent(char *text, int exponent, bool pads)
{
    int magnitude = exponent < 0 ? -exponent : exponent;

    *text++ = 'e';
    if (exponent < 0)
        *text++ = '-';
    else if (pads)
        *text++ = '+';
    if (pads && magnitude < 10)
        *text++ = '0';
    return number_format_unsigned(text, (uint64_t)magnitude);
}

static const char *non_finite_word(double value, const struct style *style)
{
    if (isnan(value))
        return signbit(value) ? style->negative_nan : style->nan;
    return value < 0 ? style->negative_infinity : style->infinity;
}

char *number_format_double(char *text, double value, enum number_style style_name)
{
    const struct style *style = &styles[style_name];
    struct decimal decimal;

    if (!isfinite(value)) {
        const char *word = non_finite_word(value, style);
        return mempcpy(text, word, strlen(word));
    }
    *text = '-';
    text += signbit(value) ? 1 : 0;
    split_decimal(fabs(value), &decimal);
    if (decimal.exponent < style->first_positional || decimal.exponent > style->last_positional) {
        text = put_digits(text, &decimal, 1, false);
        return put_exponent(text, decimal.exponent, style->pads_exponent);
    }
    if (decimal.exponent < 0)
        return put_fraction(text, &decimal);
    /* Without a point it reads back as an integer, so every digit must be exact. */
    if (!style->marks_whole && decimal.ndigits <= decimal.exponent)
        return number_format_unsigned(text, (uint64_t)fabs(value));
    return put_digits(text, &decimal, decimal.exponent + 1, style->marks_whole);
}

char *number_format_long_double(char *text, long double value)
{
    return text + snprintf(text, NUMBER_MAX_NBYTES, "%.21Lg", value);
}
