/*
 * Member names, interned for the life of the process, so that equal names are equal integers, also
 * across archives. The numbered names "value0", "value1", ... take no memory: the id of valueN is
 * NAME_VALUE0 + N.
 *
 * Any thread may intern and use names.
 */
#ifndef SERCAT_BASE_NAME_H
#define SERCAT_BASE_NAME_H

#include "base/text.h"

typedef uint32_t name_id;

#define NAME_NONE ((name_id)0)
#define NAME_VALUE0 ((name_id)1 << 31)

/* Room for the text of a word: see name_is_word(). */
struct name_buffer {
    char bytes[32];
};

name_id name_intern(struct text text);
name_id name_of(const char *string);

/* The text, with a NUL after it; empty for NAME_NONE. It may live in scratch. */
struct text name_text(name_id name, struct name_buffer *scratch);
bool name_is(name_id name, const char *string);

/*
 * Nearly all names are words, which no format has to escape: a few ASCII letters, digits and
 * underscores, without the "_x" that opens an escape in XML. Numbered names are words.
 */
bool name_is_word(name_id name);

/*
 * These write a word, or "valueN", without a NUL and return its end. They may overwrite as many
 * bytes as a name_buffer has.
 */
char *name_format_word(char *text, name_id word);
char *name_format_numbered(char *text, uint64_t number);

/* The name as text, and as a string. Both last until the end of the enclosing block. */
#define NAME_TEXT(name) name_text(name, &(struct name_buffer){{0}})
#define NAME_STRING(name) (NAME_TEXT(name).bytes)

static inline bool name_is_numbered(name_id name)
{
    return name >= NAME_VALUE0;
}

#endif
