#include "zarr_plugin.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

SERCAT_PRINTF(2, 0)
static char *text_vprintf(sercat_context *context, const char *format, va_list arguments)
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

bool place_report(const struct place *place, enum sercat_problem problem, const char *format, ...)
{
    int nbytes = (int)strlen(place->path);
    va_list arguments;

    va_start(arguments, format);
    sercat_report(place->context, problem, NULL, NULL, "%.*s%s%s", nbytes ? nbytes - 1 : 0,
                  place->path, nbytes ? ": " : "", text_vprintf(place->context, format, arguments));
    va_end(arguments);
    return false;
}
