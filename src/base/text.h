/* Borrowed and growing byte strings, UTF-8, and escapes. */
#ifndef SERCAT_BASE_TEXT_H
#define SERCAT_BASE_TEXT_H

#include "sercat/plugin.h"

#include <stdarg.h>
#include <string.h>

/* Borrowed bytes, which may hold NUL and need not end with one. */
struct text {
    const char *bytes;
    size_t nbytes;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

/* Without its first nbytes, which it must have. */
static inline struct text text_skip(struct text text, size_t nbytes)
{
    return (struct text){text.bytes + nbytes, text.nbytes - nbytes};
}

static inline bool text_same(struct text left, struct text right)
{
    return left.nbytes == right.nbytes &&
           (left.nbytes == 0 || memcmp(left.bytes, right.bytes, left.nbytes) == 0);
}

bool text_equals(struct text text, const char *string);
bool text_starts_with(struct text text, const char *prefix);
bool text_ends_with(struct text text, const char *suffix);
/* Without the white space at its start, or at its end. */
struct text text_trim_start(struct text text);
struct text text_trim_end(struct text text);
/* Its start, up to the first NUL or the first of the stops. */
struct text text_before(struct text text, const char *stops);
/* These remove a prefix or a suffix if it is there, and return whether it was. */
bool text_take_prefix(struct text *text, const char *prefix);
bool text_take_suffix(struct text *text, const char *suffix);
/* Whether all of text fits a pattern, in which * stands for any bytes. */
bool text_matches(struct text text, struct text pattern);
bool text_is_utf8(struct text text);
/* Without a UTF-8 byte order mark at its start. */
struct text text_skip_byte_order_mark(struct text text);

/*
 * Decodes the character at the start of text, which is not empty. Returns its length in bytes, or 0
 * if the first byte begins no valid character.
 */
size_t utf8_decode(struct text text, uint32_t *character);
/* Writes up to four bytes and returns their number. */
size_t utf8_encode(uint32_t character, char *bytes);

/* A zeroed struct buffer is empty and ready. Once it has bytes, a NUL follows them. */
struct buffer {
    char *bytes;
    size_t nbytes;
    size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t nbytes);
void buffer_append_string(struct buffer *buffer, const char *string);
void buffer_printf(struct buffer *buffer, const char *format, ...) SERCAT_PRINTF(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    SERCAT_PRINTF(2, 0);
/* Safe for a terminal: control characters and bytes that are not UTF-8 become \xNN. */
void buffer_append_printable(struct buffer *buffer, struct text text);
/* As a JSON string, in quotes, and safe for a terminal. Bytes that are not UTF-8 become U+FFFD. */
void buffer_append_quoted(struct buffer *buffer, struct text text);
/* Never NULL. */
const char *buffer_string(const struct buffer *buffer);
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* ---- Escapes in a JSON string, one character at a time ---- */

/* Room for one escaped character: a surrogate pair. */
#define ESCAPE_MAX_NBYTES 12

enum escape_style {
    ESCAPE_MINIMAL, /* any byte from 0x20 up stays as it is */
    ESCAPE_PYTHON,  /* ASCII only; bytes that are not UTF-8 become U+FFFD */
    ESCAPE_PLAIN    /* UTF-8 without control characters; likewise U+FFFD */
};

/* Whether a byte stands for itself in every style. */
static inline bool escape_is_needless(char byte)
{
    return byte >= 0x20 && byte < 0x7F && byte != '"' && byte != '\\';
}

/* Moves the first character of *text, escaped if need be, to next. Returns the end of it there. */
char *escape_character(char *next, struct text *text, enum escape_style style);

/*
 * Reads the escape sequence at the start of *text, backslash and all. False if it is malformed or
 * half of a surrogate pair.
 */
bool escape_read(struct text *text, uint32_t *character);

/* C0, DEL and C1: what a terminal may act on. */
static inline bool escape_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0);
}

#endif
