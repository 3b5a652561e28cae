/* Collecting input whose length shows only at its end. */
#include "io/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_CAPACITY ((size_t)64 << 10)

struct spool {
    sercat_context *context;
    char *bytes; /* that are not yet in the file */
    size_t nbytes;
    size_t capacity;
    FILE *file; /* NULL while all bytes fit in memory */
    uint64_t total_nbytes;
};

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

static FILE *open_temporary_file(sercat_context *context)
{
    char *name = context_printf(context, "%s/sercat-XXXXXX", temporary_directory());
    int descriptor = mkostemp(name, O_CLOEXEC);

    if (descriptor < 0)
        return NULL;
    unlink(name);
    return fdopen(descriptor, "w+");
}

static bool move_to_file(struct spool *spool)
{
    if (!spool->file)
        spool->file = open_temporary_file(spool->context);
    if (!spool->file || fwrite(spool->bytes, 1, spool->nbytes, spool->file) != spool->nbytes ||
        fflush(spool->file) != 0)
        return sercat_report(spool->context, SERCAT_SYSTEM, NULL, NULL,
                             "cannot keep the input in a temporary file in %s (TMPDIR): %s",
                             temporary_directory(), strerror(errno));
    spool->nbytes = 0;
    return true;
}

static bool fill_all(struct spool *spool, spool_filler *fill, void *state)
{
    for (;;) {
        if (spool->nbytes >= SPOOL_MAX_HELD_NBYTES && !move_to_file(spool))
            return false;
        if (spool->nbytes == spool->capacity)
            spool->bytes =
                memory_reserve(spool->bytes, &spool->capacity, spool->nbytes + FIRST_CAPACITY, 1);

        size_t nbytes = spool->capacity - spool->nbytes;
        if (!fill(spool->context, state, spool->total_nbytes, spool->bytes + spool->nbytes,
                  &nbytes))
            return false;
        spool->nbytes += nbytes;
        spool->total_nbytes += nbytes;
        if (!context_has_room(spool->context, spool->total_nbytes))
            return false;
        if (nbytes == 0)
            return !spool->file || move_to_file(spool);
    }
}

static sercat_input *make_input(struct spool *spool, sercat_context *owner)
{
    size_t nbytes = (size_t)spool->total_nbytes;

    if (!spool->file) {
        char *bytes = memory_resize(spool->bytes, nbytes, 1);
        arena_adopt(&owner->arena, bytes, nbytes);
        spool->bytes = NULL;
        return input_new(owner, (struct text){bytes, nbytes});
    }
    sercat_input *input = mapping_open(owner, fileno(spool->file), nbytes, "a temporary file");
    if (!input)
        sercat_report(spool->context, SERCAT_LIMIT, NULL, NULL,
                      "out of memory for %zu bytes of input, short of --max-size", nbytes);
    return input;
}

sercat_input *spool_collect(sercat_context *context, sercat_context *owner, spool_filler *fill,
                            void *state)
{
    struct spool spool = {.context = context};
    sercat_input *input = fill_all(&spool, fill, state) ? make_input(&spool, owner) : NULL;

    free(spool.bytes);
    if (spool.file)
        (void)fclose(spool.file);
    return input;
}
