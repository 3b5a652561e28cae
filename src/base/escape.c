/* Escapes in JSON strings. */
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

#define REPLACEMENT_CHARACTER 0xFFFD

/* Each of these characters is written as a backslash and the letter below it. */
static const char short_characters[] = "\"\\\b\f\n\r\t";
static const char short_letters[] = "\"\\bfnrt";

/* Looks a character up in one of those rows, and gives its partner in the other, or NUL. */
static char translate(uint32_t character, const char *from, const char *to)
{
    const char *found = character < 0x80 ? strchr(from, (int)character) : NULL;

    if (!found)
        return '\0';
    return to[found - from];
}

static char *put_code_unit(char *next, uint32_t unit, enum escape_style style)
{
    const char *digits = style == ESCAPE_MINIMAL ? "0123456789ABCDEF" : "0123456789abcdef";

    *next++ = '\\';
    *next++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *next++ = digits[unit >> shift & 0xF];
    return next;
}

static char *put_numbered(char *next, uint32_t character, enum escape_style style)
{
    if (character < 0x10000)
        return put_code_unit(next, character, style);
    character -= 0x10000;
    next = put_code_unit(next, 0xD800 | character >> 10, style);
    return put_code_unit(next, 0xDC00 | (character & 0x3FF), style);
}

static uint32_t take_character(struct text *text)
{
    uint32_t character = REPLACEMENT_CHARACTER;
    size_t nbytes = utf8_decode(*text, &character);

    *text = text_skip(*text, nbytes > 0 ? nbytes : 1);
    return character;
}

char *escape_character(char *next, struct text *text, enum escape_style style)
{
    if (style == ESCAPE_MINIMAL && (uint8_t)text->bytes[0] >= 0x7F) {
        *next = text->bytes[0];
        *text = text_skip(*text, 1);
        return next + 1;
    }
    uint32_t character = take_character(text);
    char letter = translate(character, short_characters, short_letters);
    if (letter) {
        *next++ = '\\';
        *next++ = letter;
        return next;
    }
    if (escape_is_control(character) || (style == ESCAPE_PYTHON && character >= 0x80))
        return put_numbered(next, character, style);
    return next + utf8_encode(character, next);
}

static bool read_code_unit(struct text *text, uint32_t *unit)
{
    char digits[5] = {0};

    if (text->nbytes < 6 || !text_starts_with(*text, "\\u"))
        return false;
    for (size_t i = 0; i < 4; i++) {
        digits[i] = text->bytes[2 + i];
        if (!isxdigit((uint8_t)digits[i]))
            return false;
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    *text = text_skip(*text, 6);
    return true;
}

static bool read_numbered(struct text *text, uint32_t *character)
{
    uint32_t low;

    if (!read_code_unit(text, character))
        return false;
    if (*character < 0xD800 || *character > 0xDFFF)
        return true;
    if (*character > 0xDBFF || !read_code_unit(text, &low) || low < 0xDC00 || low > 0xDFFF)
        return false;
    *character = 0x10000 + ((*character & 0x3FF) << 10 | (low & 0x3FF));
    return true;
}

bool escape_read(struct text *text, uint32_t *character)
{
    if (text->nbytes < 2)
        return false;
    uint8_t letter = (uint8_t)text->bytes[1];
    if (letter == 'u')
        return read_numbered(text, character);
    *character = letter == '/' ? '/' : (uint8_t)translate(letter, short_letters, short_characters);
    *text = text_skip(*text, 2);
    return *character != '\0';
}
