/* The lines and words of a Matrix Market file. A take function moves *text past what it returns. */
#ifndef SERCAT_ENCODINGS_MTX_SCAN_H
#define SERCAT_ENCODINGS_MTX_SCAN_H

#include "base/number.h"

#include <string.h>

static inline bool scan_is_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline void scan_skip_blanks(struct text *text)
{
    while (text->nbytes > 0 && scan_is_blank(*text->bytes))
        *text = (struct text){text->bytes + 1, text->nbytes - 1};
}

/* The next line that is not blank, without its indentation and newline; empty at the end. */
static inline struct text scan_take_line(struct text *text)
{
    scan_skip_blanks(text);
    const char *newline = memchr(text->bytes, '\n', text->nbytes);
    struct text line = {text->bytes, newline ? (size_t)(newline - text->bytes) : text->nbytes};

    *text = (struct text){text->bytes + line.nbytes, text->nbytes - line.nbytes};
    return line;
}

/* The same, passing over comments. */
static inline struct text scan_take_data_line(struct text *text)
{
    struct text line = scan_take_line(text);

    while (line.nbytes > 0 && line.bytes[0] == '%')
        line = scan_take_line(text);
    return line;
}

static inline struct text scan_take_word(struct text *text)
{
    size_t nbytes = 0;

    scan_skip_blanks(text);
    while (nbytes < text->nbytes && !scan_is_blank(text->bytes[nbytes]))
        nbytes++;
    *text = (struct text){text->bytes + nbytes, text->nbytes - nbytes};
    return (struct text){text->bytes - nbytes, nbytes};
}

/* All that is left, without the blanks around it. */
static inline struct text scan_take_rest(struct text *text)
{
    scan_skip_blanks(text);
    struct text rest = *text;

    *text = (struct text){rest.bytes + rest.nbytes, 0};
    while (rest.nbytes > 0 && scan_is_blank(rest.bytes[rest.nbytes - 1]))
        rest.nbytes--;
    return rest;
}

/* Takes a word of digits, perhaps after a plus sign. Otherwise *text stays at the word. */
static inline bool scan_take_unsigned(struct text *text, uint64_t *value)
{
    scan_skip_blanks(text);
    const char *end = text->bytes + text->nbytes;
    const char *first = text->bytes + (text->nbytes > 0 && *text->bytes == '+');
    const char *next = first;
    uint64_t number = 0;

    for (; next < end && *next >= '0' && *next <= '9'; next++) {
        unsigned digit = (unsigned)(*next - '0');
        if (number >= UINT64_MAX / 10 && number > (UINT64_MAX - digit) / 10)
            return false;
        number = number * 10 + digit;
    }
    if (next == first || (next < end && !scan_is_blank(*next)))
        return false;
    *text = (struct text){next, (size_t)(end - next)};
    *value = number;
    return true;
}

/* Multiplies by a power of ten. False if that overflows. */
static inline bool scan_scale(uint64_t *value, unsigned power)
{
    for (; power > 0 && *value != 0; power--) {
        if (__builtin_mul_overflow(*value, 10, value))
            return false;
    }
    return true;
}

/* The exact value of a float without a sign, such as 1.5e+03, if that is whole and fits. */
static inline bool scan_whole_number(struct text number, uint64_t *value)
{
    const char *end = number.bytes + number.nbytes;
    const char *next = number.bytes + (*number.bytes == '+');
    int64_t exponent = 0;
    unsigned nzeros = 0; /* since the last other digit */
    bool is_fraction = false;

    for (*value = 0; next < end && *next != 'e' && *next != 'E'; next++) {
        unsigned digit = (unsigned)(*next - '0');
        exponent -= is_fraction;
        is_fraction |= *next == '.';
        nzeros += digit <= 9;
        if (digit > 9 && *next != '.')
            return false;
        if (digit == 0 || digit > 9)
            continue;
        if (!scan_scale(value, nzeros) || __builtin_add_overflow(*value, digit, value))
            return false;
        nzeros = 0;
    }
    double written = 0;
    if (next < end &&
        !number_parse_double((struct text){next + 1, (size_t)(end - next - 1)}, &written))
        return false;
    written += (double)(exponent + nzeros);
    return *value == 0 || (written >= 0 && written < 20 && scan_scale(value, (unsigned)written));
}

#endif
