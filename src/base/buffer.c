/* Byte strings that grow. */
#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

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
