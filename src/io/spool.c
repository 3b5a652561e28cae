#include "io/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_CAPACITY ((size_t)64 << 10)

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

static bool report_spool_failure(sercat_context *context)
{
    return sercat_report(context, SERCAT_SYSTEM, NULL, NULL,
                         "cannot keep the input in a temporary file in %s (TMPDIR): %s",
                         temporary_directory(), strerror(errno));
}

static FILE *open_spool(sercat_context *context)
{
    char *name = (char *)context_printf(context, "%s/sercat-XXXXXX", temporary_directory());
    int descriptor = mkostemp(name, O_CLOEXEC);

    if (descriptor < 0)
        return NULL;
    unlink(name);
    FILE *file = fdopen(descriptor, "w+");
    if (!file)
        memory_exhausted();
    return file;
}

static bool move_to_spool(sercat_context *context, struct spool *spool)
{
    if (!spool->file)
        spool->file = open_spool(context);
    if (!spool->file || fwrite(spool->bytes, 1, spool->nbytes, spool->file) != spool->nbytes ||
        fflush(spool->file) != 0)
        return report_spool_failure(context);
    spool->nbytes_spooled += spool->nbytes;
    spool->nbytes = 0;
    return true;
}

bool spool_make_room(sercat_context *context, struct spool *spool)
{
    if (!context_has_room(context, spool_total_nbytes(spool)))
        return false;
    if (spool->nbytes < spool->capacity)
        return true;
    if (spool->capacity >= SPOOL_MAX_HELD_NBYTES)
        return move_to_spool(context, spool);
    spool->bytes =
        memory_reserve(spool->bytes, &spool->capacity, spool->nbytes + FIRST_CAPACITY, 1);
    return true;
}

static void adopt_bytes(sercat_context *context, struct spool *spool, sercat_input *input)
{
    char *bytes = memory_resize(spool->bytes, spool->nbytes, 1);

    arena_adopt(&context->arena, bytes, spool->nbytes);
    spool->bytes = NULL;
    input->content = (struct text){bytes, spool->nbytes};
}

static bool map_spool(sercat_context *context, struct spool *spool, sercat_input *input)
{
    if (!move_to_spool(context, spool))
        return false;
    size_t nbytes = (size_t)spool->nbytes_spooled;
    const char *start = mapping_open(context, fileno(spool->file), nbytes, "a temporary file");
    if (!start)
        return sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                             "out of memory for %zu bytes of input, short of --max-size", nbytes);
    input->content = (struct text){start, nbytes};
    return true;
}

bool spool_finish(sercat_context *context, struct spool *spool, sercat_input *input)
{
    if (!context_has_room(context, spool_total_nbytes(spool)))
        return false;
    input->is_mapped = spool->file != NULL;
    if (spool->file)
        return map_spool(context, spool, input);
    adopt_bytes(context, spool, input);
    return true;
}

void spool_free(struct spool *spool)
{
    free(spool->bytes);
    if (spool->file)
        (void)fclose(spool->file);
    *spool = (struct spool){0};
}
