/* A context's life, options and memory. Its problems are in problem.c. */
#include "base/context.h"

#include <inttypes.h>
#include <stdlib.h>

sercat_context *context_new(const struct settings *settings, const char *file)
{
    sercat_context *context = memory_allocate(1, sizeof *context);

    context->settings = *settings;
    if (file)
        context->file = arena_copy(&context->arena, file, strlen(file));
    return context;
}

void context_free(sercat_context *context)
{
    if (!context)
        return;
    arena_free(&context->arena);
    free(context->problems);
    free(context);
}

sercat_context *context_new_scratch(const sercat_context *parent)
{
    sercat_context *scratch = context_new(&parent->settings, parent->file);

    scratch->source = parent->source;
    scratch->source_is_text = parent->source_is_text;
    return scratch;
}

static void free_adopted(void *scratch)
{
    context_free(scratch);
}

void context_adopt(sercat_context *parent, sercat_context *scratch)
{
    parent->nbytes_charged += scratch->arena.nbytes_used;
    arena_defer(&parent->arena, free_adopted, scratch);
}

void sercat_on_close(sercat_context *context, void (*release)(void *), void *resource)
{
    arena_defer(&context->arena, release, resource);
}

static uint64_t room_left(const sercat_context *context)
{
    uint64_t used = context->arena.nbytes_used + context->nbytes_charged;

    return used < context->settings.max_size ? context->settings.max_size - used : 0;
}

bool context_has_room(sercat_context *context, uint64_t nbytes)
{
    return nbytes < room_left(context) ||
           sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                         "the data would take more than %" PRIu64 " bytes, the limit of --max-size",
                         context->settings.max_size);
}

static bool has_room_for_items(sercat_context *context, uint64_t nitems, size_t item_nbytes)
{
    size_t nbytes;
    bool overflows = __builtin_mul_overflow(nitems, item_nbytes, &nbytes);

    return context_has_room(context, overflows ? UINT64_MAX : nbytes);
}

bool context_charge(sercat_context *context, uint64_t nitems, size_t item_nbytes)
{
    if (!has_room_for_items(context, nitems, item_nbytes))
        return false;
    context->nbytes_charged += nitems * item_nbytes;
    return true;
}

void *sercat_allocate(sercat_context *context, size_t nbytes)
{
    return arena_allocate(&context->arena, nbytes);
}

void *sercat_allocate_array(sercat_context *context, uint64_t nitems, size_t item_nbytes)
{
    if (!has_room_for_items(context, nitems, item_nbytes))
        return NULL;
    return arena_allocate(&context->arena, (size_t)nitems * item_nbytes);
}

void *context_copy(sercat_context *context, const void *bytes, size_t nbytes)
{
    void *copy = sercat_allocate(context, nbytes);

    return nbytes > 0 ? memcpy(copy, bytes, nbytes) : copy;
}

char *context_vprintf(sercat_context *context, const char *format, va_list arguments)
{
    struct buffer text = {0};

    buffer_vprintf(&text, format, arguments);
    return context_take(context, &text);
}

char *context_printf(sercat_context *context, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = context_vprintf(context, format, arguments);
    va_end(arguments);
    return text;
}

char *context_take(sercat_context *context, struct buffer *buffer)
{
    char *text = arena_copy(&context->arena, buffer->bytes, buffer->nbytes);

    buffer_free(buffer);
    return text;
}

int64_t sercat_option(const sercat_context *context, enum sercat_option option)
{
    switch (option) {
    case SERCAT_OPTION_VALIDATING:
        return context->settings.validating;
    case SERCAT_OPTION_COMPRESS:
        return context->settings.compress;
    case SERCAT_OPTION_THREADS:
        return context->settings.threads;
    case SERCAT_OPTION_MAX_SIZE:
        return room_left(context) < INT64_MAX ? (int64_t)room_left(context) : INT64_MAX;
    case SERCAT_OPTION_MAX_DEPTH:
        return MAX_DEPTH;
    }
    return -1;
}
