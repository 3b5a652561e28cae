/* The inside of a JSON string, one character at a time, in each writer's dialect. */
#ifndef SERCAT_BASE_ESCAPE_H
#define SERCAT_BASE_ESCAPE_H

#include "base/text.h"

/* Room for one escaped character: a surrogate pair. */
#define ESCAPE_MAX_NBYTES 12

enum escape_style {
    ESCAPE_CEREAL, /* any byte from 0x20 up stays as it is */
    ESCAPE_PYTHON, /* ASCII only; bytes that are not UTF-8 become U+FFFD */
    ESCAPE_PLAIN   /* UTF-8 without control characters; likewise U+FFFD */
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
