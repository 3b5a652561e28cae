#include "zarr_plugin.h"

#include <stdio.h>
#include <string.h>

char *text_vprintf(sercat_context *context, const char *format, va_list arguments)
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

char *text_printf(sercat_context *context, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = text_vprintf(context, format, arguments);
    va_end(arguments);
    return text;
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

bool is_absent(const sercat_node *node)
{
    return !node || sercat_kind_of(node) == SERCAT_NULL;
}

void set_name(sercat_builder *builder, const char *name)
{
    sercat_set_name(builder, name, strlen(name));
}

void add_text(sercat_builder *builder, const char *text)
{
    sercat_add_string(builder, text, strlen(text));
}
