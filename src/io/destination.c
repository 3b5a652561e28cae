#include "io/destination.h"

#include "base/progress.h"
#include "io/directory.h"
#include "io/reading.h"
#include "io/snapshot.h"
#include "io/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define MAX_SYMBOLIC_LINKS 40
/* Whoever holds a lock for longer may be the script that runs sercat, under flock(1). */
#define LOCK_ATTEMPTS 5000
#define LOCK_PAUSE_MICROSECONDS 1000

struct destination {
    sercat_context *context;
    struct destination_request request;
    const char *name; /* for messages */
    struct snapshot_pattern pattern;

    struct staging staging; /* unused by what is written in place */
    const char *target;     /* without a field: where the staging will appear */
    bool target_exists;
    const char *root; /* of a directory: where its files go meanwhile */

    /* Bytes go through uncompressed and compressor, if there is one, then output, then stream. */
    sercat_output uncompressed;
    const sercat_filter *filter;
    void *compressor;
    sercat_output output;
    struct file_sink stream;
};

/* Reports the errno if there is one, and returns whether all is well. */
static bool check(const struct destination *destination, const char *action, int error_number)
{
    /* A closed pipe, as when head has read enough, fails without a message. */
    if (error_number != 0 && error_number != EPIPE)
        context_report_errno(destination->context, destination->name, action, error_number);
    return error_number == 0;
}

static bool refuse(const struct destination *destination, const char *message)
{
    return context_report_about(destination->context, destination->name, message);
}

static char *without_final_slashes(char *path)
{
    for (size_t nbytes = strlen(path); nbytes > 1 && path[nbytes - 1] == '/'; nbytes--)
        path[nbytes - 1] = '\0';
    return path;
}

/* Where a chain of symbolic links ends, whether or not anything is there. */
static const char *follow_links(sercat_context *context, const char *path)
{
    char link[PATH_MAX];

    for (int i = 0; i < MAX_SYMBOLIC_LINKS && !destination_is_stream(path); i++) {
        ssize_t nbytes = readlink(path, link, sizeof link);
        if (nbytes <= 0)
            break;
        int prefix_nbytes = link[0] == '/' ? 0 : directory_prefix_nbytes(path);
        path = without_final_slashes(
            context_printf(context, "%.*s%.*s", prefix_nbytes, path, (int)nbytes, link));
    }
    return path;
}

static bool open_in_place(struct destination *destination)
{
    if (destination->request.is_directory)
        return refuse(destination, "this format is a directory, and cannot go to a pipe or device");
    stream_init(&destination->stream, stream_open(destination->target));
    return check(destination, "open", destination->stream.descriptor < 0 ? errno : 0);
}

static int create_inner_file(const struct destination *destination, const char *path,
                             int *descriptor)
{
    int error_number = directory_make_parents(path, strlen(destination->staging.path));

    if (error_number != 0)
        return error_number;
    *descriptor = open(path, O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    return *descriptor < 0 ? errno : 0;
}

/* If the field stands in a directory's name, that directory is staged, with the output inside. */
static int create_staging(struct destination *destination, const char *final_path)
{
    struct staging *staging = &destination->staging;
    int *descriptor = &destination->stream.descriptor;

    staging_init(staging, destination->context, final_path);
    if (!destination->request.is_directory && !*destination->pattern.rest)
        return staging_create_file(staging, descriptor);

    int error_number = staging_create_directory(staging);
    const char *inner =
        context_printf(destination->context, "%s%s", staging->path, destination->pattern.rest);
    if (destination->request.is_directory)
        destination->root = inner;
    else if (error_number == 0)
        error_number = create_inner_file(destination, inner, descriptor);
    return error_number;
}

static bool may_replace(const struct destination *destination, const struct stat *old)
{
    const struct destination_request *request = &destination->request;

    if (request->is_directory != S_ISDIR(old->st_mode))
        return check(destination, "replace", request->is_directory ? ENOTDIR : EISDIR);
    /* Renaming would get round the protection of a read-only file. */
    if (access(destination->target, W_OK) != 0)
        return check(destination, "replace", errno);
    if (!request->is_directory)
        return true;

    const sercat_input *existing = input_open(destination->context, destination->target);
    const char *const *names = existing ? sercat_input_list(destination->context, existing) : NULL;
    return names &&
           (!*names || (request->bid && request->bid(existing) > SERCAT_BID_NO) ||
            refuse(destination, "will not replace a directory that is not in the format being "
                                "written; remove it or choose another name"));
}

static bool open_fixed_name(struct destination *destination)
{
    struct stat old;

    destination->target = follow_links(destination->context, destination->pattern.head);
    if (destination_is_stream(destination->target))
        return open_in_place(destination);

    destination->target_exists = stat(destination->target, &old) == 0;
    if (!destination->target_exists && errno != ENOENT)
        return check(destination, "create", errno);
    if (destination->target_exists && !may_replace(destination, &old))
        return false;
    int error_number = create_staging(destination, destination->target);
    if (error_number == 0 && destination->target_exists)
        error_number =
            staging_copy_access(&destination->staging, destination->stream.descriptor, &old);
    return check(destination, "create", error_number);
}

static bool open_target(struct destination *destination)
{
    sercat_context *context = destination->context;
    char *name = context_printf(context, "%s", destination->request.pattern);

    destination->name = strcmp(name, "-") == 0 ? "standard output" : name;
    if (destination->request.is_directory)
        without_final_slashes(name);
    if (!snapshot_parse_output(context, name, destination->request.default_extension,
                               &destination->pattern))
        return false;
    if (!destination->pattern.has_field)
        return open_fixed_name(destination);
    return check(destination, "create", create_staging(destination, destination->pattern.head));
}

static int compress_bytes(void *sink, const char *bytes, size_t nbytes)
{
    struct destination *destination = sink;

    if (!destination->filter->compress(destination->compressor, bytes, nbytes))
        memory_exhausted();
    return destination->output.error_number;
}

static void connect_outputs(struct destination *destination)
{
    const struct settings *settings = &destination->context->settings;

    stream_init(&destination->stream, destination->stream.descriptor);
    output_init(&destination->output, stream_drain, &destination->stream);
    destination->output.threads = settings->threads;
    if (destination->staging.path || stream_can_move(&destination->stream))
        destination->output.move = stream_move;
    if (destination->request.is_directory)
        destination->output.directory = destination;
    if (!destination->filter)
        return;
    destination->compressor = destination->filter->new_compressor(
        destination->filter->format, settings->compress, &destination->output);
    if (!destination->compressor)
        memory_exhausted();
    output_init(&destination->uncompressed, compress_bytes, destination);
    destination->uncompressed.threads = settings->threads;
}

struct destination *destination_open(sercat_context *context,
                                     const struct destination_request *request)
{
    struct destination *destination = memory_allocate(1, sizeof *destination);

    destination->context = context;
    destination->request = *request;
    destination->stream.descriptor = -1;
    destination->filter = request->filter ? filter_operations(context, request->filter) : NULL;
    if ((request->filter && !destination->filter) || !open_target(destination)) {
        destination_abandon(destination);
        return NULL;
    }
    connect_outputs(destination);
    destination_output(destination)->can_drain_behind = true;
    return destination;
}

sercat_output *destination_output(struct destination *destination)
{
    return destination->compressor ? &destination->uncompressed : &destination->output;
}

/* A failed close is a failed write. */
static int close_stream(struct file_sink *stream, int error_number)
{
    if (stream->descriptor >= 0 && close(stream->descriptor) != 0 && error_number == 0)
        error_number = errno;
    stream->descriptor = -1;
    return error_number;
}

bool destination_begin_file(sercat_output *directory, const char *name)
{
    struct destination *destination = directory->directory;

    if (!destination || directory->error_number != 0)
        return false;
    if (!directory_holds(name)) {
        directory->error_number = EINVAL;
        return refuse(destination,
                      context_printf(destination->context, "%s lies outside the directory", name));
    }

    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", destination->root, name);
    directory->error_number =
        create_inner_file(destination, path.bytes, &destination->stream.descriptor);
    buffer_free(&path);
    destination->stream.is_file = true;
    return check(destination, "write", directory->error_number);
}

bool destination_end_file(sercat_output *directory)
{
    output_flush(directory);
    directory->error_number = close_stream(&directory->directory->stream, directory->error_number);
    return check(directory->directory, "write", directory->error_number);
}

bool sercat_write_file(sercat_output *directory, const char *name, const void *bytes, size_t nbytes)
{
    if (!destination_begin_file(directory, name))
        return false;
    sercat_write(directory, bytes, nbytes);
    return destination_end_file(directory);
}

static int finish_writing(struct destination *destination)
{
    if (destination->compressor) {
        output_flush(&destination->uncompressed);
        compress_bytes(destination, "", 0);
    }
    output_flush(&destination->output);

    int error_number = destination->output.error_number;
    if (error_number == 0 && destination->staging.path)
        error_number = staging_seal(&destination->staging, destination->stream.descriptor);
    progress_pause();
    return close_stream(&destination->stream, error_number);
}

static bool claim_number(struct destination *destination, const char **numbered_name)
{
    sercat_context *context = destination->context;
    const char *name;
    uint64_t number;
    int error_number;

    if (!snapshot_next_number(context, &destination->pattern, &number))
        return false;
    do {
        const char *path = snapshot_fill(context, &destination->pattern, number++);

        /* Made first, so that running out of memory cannot follow a success. */
        name = context_printf(context, "%s%s", path, destination->pattern.rest);
        error_number = staging_claim(&destination->staging, path);
    } while (error_number == EEXIST && number != 0);
    if (error_number == 0)
        *numbered_name = name;
    return check(destination, "create", error_number);
}

/*
 * m{}.json and m{:05}.json are one series, so a name that is free does not make its number free. A
 * lock on the directory does, where the file system has locks.
 */
static bool claim_number_locked(struct destination *destination, const char **numbered_name)
{
    const char *head = destination->pattern.head;
    const char *directory =
        context_printf(destination->context, "%.*s.", directory_prefix_nbytes(head), head);
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    for (int i = 0;
         i < LOCK_ATTEMPTS && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         i++)
        usleep(LOCK_PAUSE_MICROSECONDS);
    bool ok = claim_number(destination, numbered_name);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool publish(struct destination *destination, const char **numbered_name)
{
    struct staging *staging = &destination->staging;

    if (!staging->path)
        return true;
    if (destination->pattern.has_field)
        return claim_number_locked(destination, numbered_name);
    /* A directory that has appeared meanwhile has not passed may_replace(), so it must stay. */
    if (staging->is_directory && !destination->target_exists)
        return check(destination, "create", staging_claim(staging, destination->target));
    return check(destination, "replace", staging_replace(staging, destination->target));
}

static bool keep_others(const struct destination *destination)
{
    const struct destination_request *request = &destination->request;

    return !request->is_directory || !destination->target_exists || !request->owns ||
           staging_keep_others(&destination->staging, destination->context, destination->target,
                               request);
}

bool destination_commit(struct destination *destination, const char **numbered_name)
{
    const char *claimed = NULL;
    bool ok = keep_others(destination) &&
              check(destination, "write", finish_writing(destination)) &&
              watch_confirm(destination->context) && publish(destination, &claimed);

    if (numbered_name)
        *numbered_name = claimed;
    destination_abandon(destination);
    return ok;
}

void destination_abandon(struct destination *destination)
{
    if (!destination)
        return;
    output_free(&destination->uncompressed);
    if (destination->compressor)
        destination->filter->free_compressor(destination->compressor);
    output_free(&destination->output);
    close_stream(&destination->stream, 0);
    staging_discard(&destination->staging);
    free(destination);
}
