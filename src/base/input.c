#include "base/input.h"

#include "base/emergency.h"
#include "base/gzip.h"
#include "base/intake.h"
#include "base/progress.h"
#include "base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The system allows about 65,000, and malloc() needs its share. Further files are read. */
#define MAX_MAPPINGS 8192
#define RELEASE_NBYTES (2 << 20)

static size_t nmappings;

static sercat_input *new_input(sercat_context *context, struct text content)
{
    sercat_input *input = arena_allocate(&context->arena, sizeof *input);

    *input = (sercat_input){.content = content, .directory = -1, .file_nbytes = content.nbytes};
    return input;
}

static void unmap(void *resource)
{
    const struct mapping *mapping = resource;

    emergency_forget(mapping);
    munmap(mapping->start, mapping->nbytes);
    nmappings--;
}

/* NULL, and no report, for what has to be read instead. */
static sercat_input *map(sercat_context *context, int descriptor, const char *name)
{
    struct stat status;
    off_t position = lseek(descriptor, 0, SEEK_CUR);

    if (position < 0 || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        position >= status.st_size || (uint64_t)status.st_size > SIZE_MAX / 2 ||
        nmappings == MAX_MAPPINGS)
        return NULL;
    size_t nbytes = (size_t)status.st_size;
    char *start = mmap(NULL, nbytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED)
        return NULL;
    /* Standard input is left as if it had been read. */
    lseek(descriptor, status.st_size, SEEK_SET);

    struct mapping *mapping = arena_allocate(&context->arena, sizeof *mapping);
    *mapping = (struct mapping){.start = start, .nbytes = nbytes, .file = name};
    emergency_watch(mapping);
    arena_defer(&context->arena, unmap, mapping);
    nmappings++;

    sercat_input *input =
        new_input(context, (struct text){start + position, nbytes - (size_t)position});
    input->is_mapped = true;
    return input;
}

static bool read_to_end(sercat_context *context, int descriptor, const char *name,
                        struct intake *intake)
{
    bool is_typed_in = isatty(descriptor);

    while (intake_make_room(context, intake)) {
        ssize_t nbytes =
            read(descriptor, intake->bytes + intake->nbytes, intake->capacity - intake->nbytes);

        if (nbytes == 0)
            return context_has_room(context, intake->nbytes);
        if (nbytes < 0 && errno != EINTR)
            return context_report_errno(context, name, "read", errno);
        if (nbytes > 0)
            intake->nbytes += (size_t)nbytes;
        if (!is_typed_in)
            progress_tell("reading", intake->nbytes, 0);
    }
    return false;
}

sercat_input *input_load(sercat_context *context, int descriptor, const char *name, bool may_map)
{
    sercat_input *input = may_map ? map(context, descriptor, name) : NULL;
    struct intake intake = {0};

    if (!input && read_to_end(context, descriptor, name, &intake))
        input = new_input(context, intake_finish(context, &intake));
    free(intake.bytes);
    return input;
}

static const sercat_input *load_expanded(sercat_context *context, int descriptor, const char *name)
{
    const char *own_name = context_printf(context, "%s", name);
    struct text expanded;

    if (!watch_file(context, descriptor, own_name))
        return NULL;
    sercat_input *input = input_load(context, descriptor, own_name, true);
    if (!input || !gzip_recognise(input->content))
        return input;
    if (!gzip_expand(context, input, &expanded))
        return NULL;
    input->content = expanded;
    input->is_mapped = false;
    input->was_compressed = true;
    return input;
}

static void close_directory(void *resource)
{
    const sercat_input *input = resource;

    close(input->directory);
}

static const sercat_input *adopt_directory(sercat_context *context, int descriptor)
{
    sercat_input *input = new_input(context, (struct text){NULL, 0});

    input->directory = descriptor;
    input->inner = "";
    arena_defer(&context->arena, close_directory, input);
    return input;
}

const sercat_input *input_open(sercat_context *context, const char *path)
{
    if (strcmp(path, "-") == 0)
        return load_expanded(context, STDIN_FILENO, "standard input");

    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        context_report_errno(context, path, "open", errno);
        return NULL;
    }
    if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode))
        return adopt_directory(context, descriptor);

    const sercat_input *input = load_expanded(context, descriptor, path);
    close(descriptor);
    return input;
}

void input_release(const sercat_input *input, const char *start, const char *end)
{
    const char *content = input->content.bytes;

    /* On any other memory, MADV_DONTNEED would wipe the bytes. */
    if (!input->is_mapped || start < content || end > content + input->content.nbytes)
        return;
    uintptr_t page_nbytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    start -= (uintptr_t)start % page_nbytes;
    end -= (uintptr_t)end % page_nbytes;
    if (start < end)
        madvise((void *)start, (size_t)(end - start), MADV_DONTNEED);
}

void input_leave_behind(const sercat_input *input, const char **unreleased, const char *position)
{
    if (position - *unreleased < RELEASE_NBYTES)
        return;
    input_release(input, *unreleased, position);
    *unreleased = position;
    progress_tell("reading", (uint64_t)(position - input->content.bytes), input->content.nbytes);
}

const uint8_t *sercat_input_bytes(const sercat_input *input, size_t *nbytes)
{
    *nbytes = input->content.nbytes;
    return (const uint8_t *)input->content.bytes;
}

const sercat_input *sercat_input_from_memory(sercat_context *context, const void *bytes,
                                             size_t nbytes)
{
    return new_input(context, (struct text){bytes ? bytes : "", nbytes});
}
