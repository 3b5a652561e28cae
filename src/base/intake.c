#include "base/intake.h"

#include "base/memory.h"

#include <stdlib.h>

#define FIRST_CAPACITY ((size_t)64 << 10)

bool intake_make_room(sercat_context *context, struct intake *intake)
{
    if (intake->nbytes < intake->capacity)
        return true;
    if (!context_has_room(context, intake->nbytes))
        return false;

    /* One byte past the limit tells an input that just fits from one that does not. */
    uint64_t most = (uint64_t)sercat_option(context, SERCAT_OPTION_MAX_SIZE) + 1;
    size_t capacity = FIRST_CAPACITY + intake->capacity + intake->capacity / 4;
    if (capacity > most && most > intake->nbytes)
        capacity = (size_t)most;

    char *bytes = realloc(intake->bytes, capacity);
    if (!bytes)
        return sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                             "out of memory after %zu bytes of input, short of --max-size",
                             intake->nbytes);
    intake->bytes = bytes;
    intake->capacity = capacity;
    return true;
}

struct text intake_finish(sercat_context *context, struct intake *intake)
{
    struct text content = {"", intake->nbytes};

    if (intake->nbytes > 0) {
        char *bytes = memory_resize(intake->bytes, intake->nbytes, 1);

        arena_adopt(&context->arena, bytes, intake->nbytes);
        content.bytes = bytes;
    } else {
        free(intake->bytes);
    }
    *intake = (struct intake){0};
    return content;
}
