#include "plugins/common.h"

#include <stdio.h>
#include <string.h>

void *keep_copy(sercat_context *context, const void *bytes, size_t nbytes)
{
    return memcpy(sercat_allocate(context, nbytes), bytes, nbytes);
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

bool are_zeros(const uint8_t *bytes, size_t nbytes)
{
    return nbytes == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, nbytes - 1) == 0);
}

char *text_vformat(sercat_context *context, const char *format, va_list arguments)
{
    va_list copy;

    va_copy(copy, arguments);
    int nbytes = vsnprintf(NULL, 0, format, copy);
    va_end(copy);

    size_t capacity = nbytes < 0 ? 1 : (size_t)nbytes + 1;
    char *text = sercat_allocate(context, capacity);
    vsnprintf(text, capacity, format, arguments);
    return text;
}

char *text_format(sercat_context *context, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = text_vformat(context, format, arguments);
    va_end(arguments);
    return text;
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

const char *text_of_node(sercat_context *context, const sercat_node *node)
{
    size_t nbytes;
    const char *text = sercat_get_string(node, &nbytes);

    return text ? memcpy(sercat_allocate(context, nbytes + 1), text, nbytes) : "";
}

const char *text_of_member(sercat_context *context, const sercat_node *record, const char *name)
{
    return text_of_node(context, sercat_member(context, record, name));
}

void set_name(sercat_builder *builder, const char *name)
{
    sercat_set_name(builder, name, strlen(name));
}

void add_text(sercat_builder *builder, const char *text)
{
    sercat_add_string(builder, text, strlen(text));
}

const sercat_node *node_of_text(sercat_context *context, const char *text)
{
    sercat_builder *builder = sercat_builder_new(context);

    add_text(builder, text);
    return sercat_builder_finish(builder);
}

const sercat_element *string_element(enum sercat_charset charset)
{
    static const sercat_element bytes = {.form = SERCAT_FORM_STRING,
                                         .nbytes = sizeof(char *),
                                         .charset = SERCAT_ASCII,
                                         .padding = SERCAT_NUL_ENDED};
    static const sercat_element text = {.form = SERCAT_FORM_STRING,
                                        .nbytes = sizeof(char *),
                                        .charset = SERCAT_UTF8,
                                        .padding = SERCAT_NUL_ENDED};

    return charset == SERCAT_UTF8 ? &text : &bytes;
}

const void *storage_details(const sercat_storage *storage, const char *encoding)
{
    return storage && text_is(storage->encoding, encoding) ? storage->details : NULL;
}

bool next_chunk(const sercat_region *region, const uint64_t *chunks, uint64_t *corner)
{
    for (size_t axis = region->rank; axis-- > 0;) {
        corner[axis] += chunks[axis];
        if (corner[axis] - region->start[axis] < region->shape[axis])
            return true;
        corner[axis] = region->start[axis];
    }
    return false;
}
