#include "syntax.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *text_format(sercat_context *context, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t capacity = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = sercat_allocate(context, capacity);
    va_start(arguments, format);
    vsnprintf(text, capacity, format, arguments);
    va_end(arguments);
    return text;
}

const char *text_take(sercat_context *context, CXString string)
{
    const char *bytes = clang_getCString(string);
    const char *copy = text_format(context, "%s", bytes ? bytes : "");

    clang_disposeString(string);
    return copy;
}

bool text_is(const char *text, const char *other)
{
    return text && other ? strcmp(text, other) == 0 : text == other;
}

bool text_begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_among(const char *word, const char *words)
{
    while (*words) {
        size_t nbytes = strcspn(words, " ");

        if (strlen(word) == nbytes && strncmp(word, words, nbytes) == 0)
            return true;
        words += nbytes + (words[nbytes] == ' ');
    }
    return false;
}

const char *text_replace(sercat_context *context, const char *text, const char *from,
                         const char *to)
{
    const char *found = strstr(text, from);

    if (!found)
        return text;
    return text_format(context, "%.*s%s%s", (int)(found - text), text, to,
                       text_replace(context, found + strlen(from), from, to));
}

/* The capacity is at least the next power of two, so it need not be stored. */
void *array_grow(sercat_context *context, void *items, size_t nitems, size_t item_nbytes)
{
    if (nitems == 0)
        return sercat_allocate(context, item_nbytes);
    if ((nitems & (nitems - 1)) != 0)
        return items;
    return memcpy(sercat_allocate(context, 2 * nitems * item_nbytes), items, nitems * item_nbytes);
}
