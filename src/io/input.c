#include "io/input.h"

#include "base/progress.h"
#include "base/system.h"
#include "io/folder.h"
#include "io/reading.h"
#include "io/zip.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define RELEASE_NBYTES (2 << 20)
/* input_step() misses a boundary that lies between two pieces, so it releases several intervals. */
#define STEP_RELEASE_NBYTES ((size_t)4 * RELEASE_NBYTES)

sercat_input *input_new(sercat_context *context, struct text content)
{
    sercat_input *input = arena_allocate(&context->arena, sizeof *input);

    *input = (sercat_input){content, .file_nbytes = content.nbytes, .name = "", .directory = -1};
    return input;
}

/* NULL, and no report, for what has to be read instead. */
static sercat_input *map(sercat_context *context, int descriptor, const char *name)
{
    struct stat status;
    off_t position = lseek(descriptor, 0, SEEK_CUR);

    if (position < 0 || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        position >= status.st_size || (uint64_t)status.st_size > SIZE_MAX / 2)
        return NULL;
    size_t nbytes = (size_t)status.st_size;
    /* A larger file would be copied to a temporary file, which is mapped all the same. */
    if (mapping_is_scarce() && nbytes < SPOOL_MAX_HELD_NBYTES)
        return NULL;
    sercat_input *input = mapping_open(context, descriptor, nbytes, name);
    if (!input)
        return NULL;
    /* Standard input is left as if it had been read. */
    lseek(descriptor, status.st_size, SEEK_SET);
    input->content = text_skip(input->content, (size_t)position);
    input->file_nbytes = input->content.nbytes;
    return input;
}

struct open_file {
    int descriptor;
    const char *name;
    bool is_terminal;
};

static bool read_some(sercat_context *context, void *state, uint64_t offset, char *room,
                      size_t *nbytes)
{
    const struct open_file *file = state;

    if (!file->is_terminal)
        progress_tell("reading", offset, 0);
    ssize_t nbytes_read = TEMP_FAILURE_RETRY(read(file->descriptor, room, *nbytes));
    *nbytes = (size_t)nbytes_read;
    return nbytes_read >= 0 || context_report_errno(context, file->name, "read", errno);
}

sercat_input *input_load(sercat_context *context, int descriptor, const char *name, bool may_map)
{
    sercat_input *input = may_map ? map(context, descriptor, name) : NULL;

    if (!input) {
        progress_tell("reading", 0, 0);
        input = spool_collect(context, context, read_some,
                              &(struct open_file){descriptor, name, isatty(descriptor)});
    }
    if (input)
        progress_tell("reading", 0, input->content.nbytes);
    return input;
}

sercat_input *input_index(sercat_context *context, sercat_input *file)
{
    file->zip = zip_index(context, file);
    if (file->zip) {
        file->inner = file->zip->folder;
        file->ledger = ledger_new(context);
    }
    return file;
}

static const sercat_input *load_expanded(sercat_context *context, int descriptor, const char *name)
{
    const char *own_name = context_printf(context, "%s", name);

    if (!watch_start(context, descriptor, own_name))
        return NULL;
    sercat_input *input = input_load(context, descriptor, own_name, true);
    if (!input)
        return NULL;
    input->name = own_name;
    return input_expand(context, input_index(context, input));
}

static void close_directory(void *resource)
{
    const sercat_input *input = resource;

    close(input->directory);
}

static const sercat_input *adopt_directory(sercat_context *context, int descriptor,
                                           const char *path)
{
    sercat_input *input = input_new(context, (struct text){NULL, 0});

    input->directory = descriptor;
    input->name = context_printf(context, "%s", path);
    input->ledger = ledger_new(context);
    input->inner = "";
    input->place = ".";
    arena_defer(&context->arena, close_directory, input);
    input->root = realpath(path, sercat_allocate(context, PATH_MAX));
    if (!input->root) {
        context_report_errno(context, path, "open", errno);
        return NULL;
    }
    input->watch = watch_start(context, descriptor, input->name);
    return input->watch ? input : NULL;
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
        return adopt_directory(context, descriptor, path);

    const sercat_input *input = load_expanded(context, descriptor, path);
    close(descriptor);
    return input;
}

const sercat_input *input_part(sercat_context *context, const sercat_input *whole, size_t offset,
                               size_t nbytes)
{
    sercat_input *part = input_new(context, (struct text){whole->content.bytes + offset, nbytes});

    part->is_mapped = whole->is_mapped;
    return input_index(context, part);
}

/* The pages come back if they are touched. It takes no lock, so a forked child may call it. */
static void release(const sercat_input *input, const char *start, const char *end)
{
    const char *content = input->content.bytes;

    if (!input->is_mapped || start < content || end > content + input->content.nbytes)
        return;
    uintptr_t page_nbytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    start -= (uintptr_t)start % page_nbytes;
    end -= (uintptr_t)end % page_nbytes;
    if (start < end)
        system_release_pages(start, (size_t)(end - start));
}

void input_leave_behind(const sercat_input *input, const char **unreleased, const char *position)
{
    if (position - *unreleased < RELEASE_NBYTES)
        return;
    release(input, *unreleased, position);
    *unreleased = position;
    progress_tell("reading", (uint64_t)(position - input->content.bytes), input->content.nbytes);
}

void input_step(const sercat_input *input, const char *from, const char *to)
{
    if ((uintptr_t)from / RELEASE_NBYTES == (uintptr_t)to / RELEASE_NBYTES)
        return;
    size_t nbytes = (uintptr_t)to - (uintptr_t)input->content.bytes;
    release(input, to - (nbytes < STEP_RELEASE_NBYTES ? nbytes : STEP_RELEASE_NBYTES), to);
}

const uint8_t *sercat_input_bytes(const sercat_input *input, size_t *nbytes)
{
    *nbytes = input->content.nbytes;
    return (const uint8_t *)input->content.bytes;
}

const char *sercat_input_name(const sercat_input *input)
{
    return input->name;
}

void sercat_input_release(const sercat_input *input)
{
    if (input->content.bytes)
        release(input, input->content.bytes, input->content.bytes + input->content.nbytes);
}

const sercat_input *sercat_input_from_memory(sercat_context *context, const void *bytes,
                                             size_t nbytes)
{
    return input_index(context, input_new(context, (struct text){bytes ? bytes : "", nbytes}));
}
