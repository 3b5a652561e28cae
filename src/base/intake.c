#include "base/intake.h"

#include "base/mapping.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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
    FILE *spool = fdopen(descriptor, "w+");
    if (!spool)
        memory_exhausted();
    return spool;
}

static bool move_to_spool(sercat_context *context, struct intake *intake)
{
    if (!intake->spool)
        intake->spool = open_spool(context);
    if (!intake->spool ||
        fwrite(intake->bytes, 1, intake->nbytes, intake->spool) != intake->nbytes ||
        fflush(intake->spool) != 0)
        return report_spool_failure(context);
    intake->nbytes_spooled += intake->nbytes;
    intake->nbytes = 0;
    return true;
}

bool intake_make_room(sercat_context *context, struct intake *intake)
{
    if (!context_has_room(context, intake_total_nbytes(intake)))
        return false;
    if (intake->nbytes < intake->capacity)
        return true;
    if (intake->capacity >= INTAKE_MAX_HELD_NBYTES)
        return move_to_spool(context, intake);
    intake->bytes =
        memory_reserve(intake->bytes, &intake->capacity, intake->nbytes + FIRST_CAPACITY, 1);
    return true;
}

static void adopt_bytes(sercat_context *context, struct intake *intake, sercat_input *input)
{
    char *bytes = memory_resize(intake->bytes, intake->nbytes, 1);

    arena_adopt(&context->arena, bytes, intake->nbytes);
    intake->bytes = NULL;
    input->content = (struct text){bytes, intake->nbytes};
}

static bool map_spool(sercat_context *context, struct intake *intake, sercat_input *input)
{
    if (!move_to_spool(context, intake))
        return false;
    size_t nbytes = (size_t)intake->nbytes_spooled;
    const char *start = mapping_open(context, fileno(intake->spool), nbytes, "a temporary file");
    if (!start)
        return sercat_report(context, SERCAT_LIMIT, NULL, NULL,
                             "out of memory for %zu bytes of input, short of --max-size", nbytes);
    input->content = (struct text){start, nbytes};
    return true;
}

bool intake_finish(sercat_context *context, struct intake *intake, sercat_input *input)
{
    if (!context_has_room(context, intake_total_nbytes(intake)))
        return false;
    input->is_mapped = intake->spool != NULL;
    if (intake->spool)
        return map_spool(context, intake, input);
    adopt_bytes(context, intake, input);
    return true;
}

void intake_free(struct intake *intake)
{
    free(intake->bytes);
    if (intake->spool)
        (void)fclose(intake->spool);
    *intake = (struct intake){0};
}
