#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool text_starts_with(struct text text, const char *prefix)
{
    size_t nbytes = strlen(prefix);

    return nbytes == 0 || (text.nbytes >= nbytes && memcmp(text.bytes, prefix, nbytes) == 0);
}

bool text_ends_with(struct text text, const char *suffix)
{
    size_t nbytes = strlen(suffix);

    return text.nbytes >= nbytes && text_equals(text_skip(text, text.nbytes - nbytes), suffix);
}

struct text text_trim_start(struct text text)
{
    while (text.nbytes > 0 && isspace((uint8_t)text.bytes[0]))
        text = text_skip(text, 1);
    return text;
}

struct text text_trim_end(struct text text)
{
    while (text.nbytes > 0 && isspace((uint8_t)text.bytes[text.nbytes - 1]))
        text.nbytes--;
    return text;
}

struct text text_before(struct text text, const char *stops)
{
    struct text start = {text.bytes, 0};

    while (start.nbytes < text.nbytes && !strchr(stops, text.bytes[start.nbytes]))
        start.nbytes++;
    return start;
}

bool text_take_prefix(struct text *text, const char *prefix)
{
    if (!text_starts_with(*text, prefix))
        return false;
    *text = text_skip(*text, strlen(prefix));
    return true;
}

bool text_take_suffix(struct text *text, const char *suffix)
{
    if (!text_ends_with(*text, suffix))
        return false;
    text->nbytes -= strlen(suffix);
    return true;
}

bool text_matches(struct text text, struct text pattern)
{
    size_t next = 0;
    size_t after_star = 0; /* in the pattern; 0 until there is a star */
    size_t star_end = 0;   /* in the text */

    for (size_t i = 0; i < text.nbytes;) {
        if (next < pattern.nbytes && pattern.bytes[next] == '*') {
            after_star = ++next;
            star_end = i;
        } else if (next < pattern.nbytes && pattern.bytes[next] == text.bytes[i]) {
            next++;
            i++;
        } else if (after_star > 0) {
            next = after_star;
            i = ++star_end;
        } else {
            return false;
        }
    }
    while (next < pattern.nbytes && pattern.bytes[next] == '*')
        next++;
    return next == pattern.nbytes;
}

bool text_equals(struct text text, const char *string)
{
    return text_same(text, text_of(string));
}

struct text text_skip_byte_order_mark(struct text text)
{
    text_take_prefix(&text, BYTE_ORDER_MARK);
    return text;
}

bool text_is_utf8(struct text text)
{
    while (text.nbytes > 0) {
        uint32_t character;
        size_t nbytes = (uint8_t)text.bytes[0] < 0x80 ? 1 : utf8_decode(text, &character);
        if (nbytes == 0)
            return false;
        text = text_skip(text, nbytes);
    }
    return true;
}

static size_t sequence_nbytes(uint8_t lead)
{
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    if (lead < 0xE0)
        return 2;
    return lead < 0xF0 ? 3 : 4;
}

size_t utf8_decode(struct text text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    size_t nbytes = sequence_nbytes(bytes[0]);

    if (nbytes == 0 || nbytes > text.nbytes)
        return 0;
    uint32_t value = nbytes == 1 ? bytes[0] : bytes[0] & (0x7FU >> nbytes);
    for (size_t i = 1; i < nbytes; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < smallest[nbytes] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *character = value;
    return nbytes;
}

size_t utf8_encode(uint32_t character, char *bytes)
{
    static const uint8_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t nbytes = 1U + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

    for (size_t i = nbytes - 1; i > 0; i--) {
        bytes[i] = (char)(0x80 | (character & 0x3F));
        character >>= 6;
    }
    bytes[0] = (char)(lead[nbytes] | character);
    return nbytes;
}

/* ---- Buffers ---- */

/* Returns room for nbytes more, with the NUL after it in place. */
static char *extend(struct buffer *buffer, size_t nbytes)
{
    size_t start = buffer->nbytes;

    buffer->nbytes += nbytes;
    buffer->bytes = memory_reserve(buffer->bytes, &buffer->capacity, buffer->nbytes + 1, 1);
    buffer->bytes[buffer->nbytes] = '\0';
    return buffer->bytes + start;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t nbytes)
{
    if (nbytes > 0)
        memcpy(extend(buffer, nbytes), bytes, nbytes);
}

void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, string, strlen(string));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    char *text;
    int nbytes = vasprintf(&text, format, arguments);

    if (nbytes < 0)
        memory_exhausted();
    buffer_append(buffer, text, (size_t)nbytes);
    free(text);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_append_printable(struct buffer *buffer, struct text text)
{
    while (text.nbytes > 0) {
        uint32_t character;
        size_t nbytes = utf8_decode(text, &character);
        if (nbytes > 0 && !escape_is_control(character)) {
            buffer_append(buffer, text.bytes, nbytes);
        } else {
            nbytes = 1;
            buffer_printf(buffer, "\\x%02x", (uint8_t)text.bytes[0]);
        }
        text = text_skip(text, nbytes);
    }
}

void buffer_append_quoted(struct buffer *buffer, struct text text)
{
    buffer_append_string(buffer, "\"");
    while (text.nbytes > 0) {
        char escaped[ESCAPE_MAX_NBYTES];
        char *end = escape_character(escaped, &text, ESCAPE_PLAIN);
        buffer_append(buffer, escaped, (size_t)(end - escaped));
    }
    buffer_append_string(buffer, "\"");
}

const char *buffer_string(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

void buffer_clear(struct buffer *buffer)
{
    buffer->nbytes = 0;
    if (buffer->bytes)
        buffer->bytes[0] = '\0';
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

/* ---- Escapes ---- */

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
