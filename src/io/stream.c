/* Outputs that are written in place rather than replaced: pipes, devices, open descriptors. */
#include "base/progress.h"
#include "base/system.h"
#include "io/reading.h"
#include "io/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small enough for progress to move and for signals to be seen. */
#define MAX_WRITE_NBYTES ((size_t)8 << 20)

/*
 * The descriptor that a path names, or -1. Opening such a path again would lose the position and
 * the append mode of a redirection, and replacing it would leave the shell writing to a lost file.
 */
static int named_descriptor(const char *path)
{
    static const char *const directories[] = {"/dev/fd/", "/proc/self/fd/"};

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        if (!text_starts_with(text_of(path), directories[i]))
            continue;
        const char *digits = path + strlen(directories[i]);
        char *end;
        unsigned long number = strtoul(digits, &end, 10);
        if (end > digits && *end == '\0' && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

bool destination_is_stream(const char *path)
{
    struct stat status;

    return named_descriptor(path) >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

int stream_open(const char *path)
{
    int descriptor = named_descriptor(path);

    if (descriptor >= 0)
        return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
}

void stream_init(struct file_sink *stream, int descriptor)
{
    struct stat status;

    *stream = (struct file_sink){
        .descriptor = descriptor,
        .is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode),
    };
}

/* Returns 0 if a failed write of these bytes is worth another try. */
static int recover(const struct file_sink *stream, const volatile char *bytes, size_t nbytes)
{
    int error_number = errno;

    /* Another program may have made a shared pipe or terminal non-blocking. */
    if (error_number == EAGAIN)
        poll(&(struct pollfd){.fd = stream->descriptor, .events = POLLOUT}, 1, -1);
    /* These bytes are a mapped input that has shrunk. Reading one has the handler say so. */
    if (error_number == EFAULT)
        (void)bytes[nbytes - 1];
    return error_number == EAGAIN || error_number == EINTR ? 0 : error_number;
}

/* As write(). Bytes that come unchanged from a mapped file need not pass through this process. */
static ssize_t write_some(const struct file_sink *stream, const char *bytes, size_t nbytes)
{
    uint64_t offset;
    int source = stream->is_file ? mapping_locate(bytes, nbytes, &offset) : -1;
    size_t ncopied =
        source >= 0 ? system_copy_range(source, offset, stream->descriptor, nbytes) : 0;

    return ncopied > 0 ? (ssize_t)ncopied : write(stream->descriptor, bytes, nbytes);
}

int stream_drain(void *sink, const char *bytes, size_t nbytes)
{
    struct file_sink *stream = sink;

    if (!stream->is_file)
        progress_pause();
    while (nbytes > 0) {
        ssize_t nbytes_written =
            write_some(stream, bytes, nbytes < MAX_WRITE_NBYTES ? nbytes : MAX_WRITE_NBYTES);

        if (nbytes_written < 0) {
            int error_number = recover(stream, bytes, nbytes);
            if (error_number != 0)
                return error_number;
            continue;
        }
        bytes += nbytes_written;
        nbytes -= (size_t)nbytes_written;
        stream->nbytes_written += (uint64_t)nbytes_written;
        if (stream->is_file)
            progress_tell("writing", stream->nbytes_written, 0);
    }
    return 0;
}

bool stream_can_move(const struct file_sink *stream)
{
    return stream->is_file && !(fcntl(stream->descriptor, F_GETFL) & O_APPEND);
}

int stream_move(void *sink, int64_t nbytes)
{
    const struct file_sink *stream = sink;

    return lseek(stream->descriptor, nbytes, SEEK_CUR) < 0 ? errno : 0;
}
