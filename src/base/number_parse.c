/* Text to numbers. */
#include "base/charconv.h"
#include "base/number.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A double written out exactly has no more significant digits than this. */
#define MAX_EXACT_NDIGITS 767

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static const char *skip_digits(const char *next, const char *end)
{
    while (next < end && is_digit(*next))
        next++;
    return next;
}

/* Whether what follows the whole part is a fraction, an exponent or both, as JSON has them. */
static bool is_float_tail(const char *next, const char *end)
{
    if (*next == '.') {
        const char *fraction = next + 1;
        next = skip_digits(fraction, end);
        if (next == fraction)
            return false;
    }
    if (next == end)
        return true;
    if (*next != 'e' && *next != 'E')
        return false;
    next++;
    if (next < end && (*next == '+' || *next == '-'))
        next++;
    return next < end && skip_digits(next, end) == end;
}

/* From the first digit that is not zero to the last, with the point if it is among them. */
static struct text significant_part(struct text text)
{
    const char *first = text.bytes;
    const char *end = first;

    while (end < text.bytes + text.nbytes && *end != 'e' && *end != 'E')
        end++;
    while (first < end && (*first < '1' || *first > '9'))
        first++;
    while (end > first && (end[-1] < '1' || end[-1] > '9'))
        end--;
    return (struct text){first, (size_t)(end - first)};
}

static size_t count_digits(struct text significant)
{
    return significant.nbytes - (memchr(significant.bytes, '.', significant.nbytes) ? 1 : 0);
}

/* Whether the double, rounded to as many digits as were written, gives those digits. */
static bool has_digits(double value, struct text significant)
{
    char printed[MAX_EXACT_NDIGITS + 16];
    size_t ndigits = count_digits(significant);

    if (ndigits > MAX_EXACT_NDIGITS)
        return false;
    snprintf(printed, sizeof printed, "%.*e", (int)ndigits - 1, fabs(value));
    const char *next = printed;
    for (size_t i = 0; i < significant.nbytes; i++) {
        if (*next == '.')
            next++;
        if (significant.bytes[i] != '.' && significant.bytes[i] != *next++)
            return false;
    }
    return true;
}

/*
 * Up to 17 digits of a float name the nearest double, since that is how doubles are written. More
 * digits must all be the double's own.
 */
static bool fits_double(struct text text, double value)
{
    /* The usual case, and quick to see: "-0.0" and then at most 17 digits. */
    size_t nleading = 0;
    while (nleading < text.nbytes && text.bytes[nleading] <= '0')
        nleading++;
    if (text.nbytes - nleading <= DBL_DECIMAL_DIG)
        return true;
    struct text significant = significant_part(text);
    if (count_digits(significant) <= DBL_DECIMAL_DIG)
        return true;
    return has_digits(value, significant);
}

/* Calls strtold, which needs a NUL. Returns whether it took all of the text. */
static bool read_with_strtold(struct text text, long double *value, bool *in_range)
{
    struct buffer copy = {0};
    char *end;

    buffer_append(&copy, text.bytes, text.nbytes);
    errno = 0;
    *value = strtold(buffer_string(&copy), &end);
    *in_range = errno != ERANGE || (*value != 0 && isfinite(*value));
    bool took_all = text.nbytes > 0 && end == copy.bytes + copy.nbytes;
    buffer_free(&copy);
    return took_all;
}

static struct number parse_float(struct text text, bool is_integer)
{
    struct number number = {.kind = NUMBER_WIDE};

    if (!charconv_read_double(text.bytes, text.bytes + text.nbytes, &number.real)) {
        long double nearest;
        bool in_range;
        read_with_strtold(text, &nearest, &in_range);
        number.real = (double)nearest;
    } else if (!is_integer && fits_double(text, number.real)) {
        number.kind = NUMBER_FLOAT;
    }
    return number;
}

static struct number parse_integer(struct text text, bool negative)
{
    uint64_t magnitude = 0;

    for (size_t i = negative ? 1 : 0; i < text.nbytes; i++) {
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, text.bytes[i] - '0', &magnitude))
            return parse_float(text, true);
    }
    if (negative && magnitude == 0)
        return (struct number){.kind = NUMBER_FLOAT, .real = -0.0};
    if (negative && magnitude > (uint64_t)INT64_MAX + 1)
        return parse_float(text, true);
    return (struct number){.kind = NUMBER_INTEGER, .negative = negative, .magnitude = magnitude};
}

static struct number parse_word(struct text word, bool negative)
{
    double sign = negative ? -1 : 1;

    if (text_equals(word, "nan"))
        return (struct number){.kind = NUMBER_FLOAT, .real = copysign(NAN, sign)};
    if (text_equals(word, "inf"))
        return (struct number){.kind = NUMBER_FLOAT, .real = copysign(INFINITY, sign)};
    return (struct number){.kind = NUMBER_NONE};
}

struct number number_parse(struct text text)
{
    if (text.nbytes == 0)
        return (struct number){.kind = NUMBER_NONE};
    const char *end = text.bytes + text.nbytes;
    bool negative = text.bytes[0] == '-';
    struct text rest = text_skip(text, negative ? 1 : 0);
    const char *whole_end = skip_digits(rest.bytes, end);

    if (whole_end == rest.bytes)
        return parse_word(rest, negative);
    if (rest.bytes[0] == '0' && whole_end > rest.bytes + 1)
        return (struct number){.kind = NUMBER_NONE};
    if (whole_end == end)
        return parse_integer(text, negative);
    if (is_float_tail(whole_end, end))
        return parse_float(text, false);
    return (struct number){.kind = NUMBER_NONE};
}

bool number_parse_double(struct text text, double *value)
{
    if (text.nbytes > 1 && text.bytes[0] == '+' && text.bytes[1] != '-')
        text = text_skip(text, 1);
    return text.nbytes > 0 && charconv_read_double(text.bytes, text.bytes + text.nbytes, value);
}

bool number_parse_long_double(struct text text, long double *value)
{
    bool in_range;

    if (text.nbytes == 0 || text.bytes[0] <= ' ' || memchr(text.bytes, 'x', text.nbytes) ||
        memchr(text.bytes, 'X', text.nbytes))
        return false;
    if (!read_with_strtold(text, value, &in_range) || !in_range)
        return false;

    /* Where the machine's long double is wider than x87's, this rounds it and checks its range. */
    char stored[LONG_DOUBLE_NBYTES];
    int wide_class = fpclassify(*value);
    number_store_long_double(stored, *value);
    *value = number_load_long_double(stored);
    return fpclassify(*value) == wide_class || (*value != 0 && isfinite(*value));
}

bool number_parse_nonfinite(struct text text, double *value)
{
    return (text_equals(text, "NaN") || text_equals(text, "Infinity") ||
            text_equals(text, "-Infinity")) &&
           number_parse_double(text, value);
}

void number_normalise(struct text written, struct buffer *normal)
{
    const char *end = written.bytes + written.nbytes;
    const char *point = skip_digits(written.bytes + (written.bytes[0] == '-'), end);
    const char *mark = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    struct text digits = significant_part(written);
    uint64_t exponent = 0;

    for (const char *next = mark; next < end; next++)
        exponent = is_digit(*next) ? exponent * 10 + (uint64_t)(*next - '0') : 0;
    if (end - mark > 1 && mark[1] == '-')
        exponent = -exponent;
    exponent += (uint64_t)(point - digits.bytes) - (digits.bytes < point);
    for (size_t i = 0; i < digits.nbytes; i++)
        buffer_append(normal, &digits.bytes[i], digits.bytes[i] != '.');
    buffer_printf(normal, "e%" PRId64, (int64_t)exponent);
}

bool number_has_digits(double value, struct text written)
{
    return value != 0 && isfinite(value) && has_digits(value, significant_part(written));
}
