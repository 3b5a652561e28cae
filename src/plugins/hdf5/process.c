/* How the child process starts, opens the file, fails and ends. */
#include "hdf5_plugin.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sound file needs less than a tenth of this, even under a sanitizer. */
#define MIN_SECONDS 2
#define NBYTES_PER_SECOND (2 << 20)

#define MAX_SHOWN_NBYTES 200

/* No such file can exist; libhdf5 refuses an image that is named like one that does. */
#define IMAGE_NAME "/dev/null/image"

void object_fail(const struct object *object, enum sercat_problem problem, const char *format, ...)
{
    struct channel *channel = &object->child->channel;
    size_t nbytes = object->name ? strlen(object->name) : 0;
    size_t nskipped = nbytes > MAX_SHOWN_NBYTES ? nbytes - MAX_SHOWN_NBYTES : 0;
    va_list arguments;

    va_start(arguments, format);
    const char *message = text_vformat(channel->context, format, arguments);
    va_end(arguments);
    if (object->name)
        message = text_format(channel->context, "%s%s: %s", nskipped > 0 ? "..." : "",
                              object->name + nskipped, message);
    pass_number(channel, MESSAGE_PROBLEM, UINT64_MAX);
    pass_number(channel, problem, UINT64_MAX);
    pass_string(channel, message);
    fflush(channel->stream);
    _exit(EXIT_SUCCESS);
}

const char *object_excuse(const struct object *object)
{
    static const char *const signs[] = {
        "bad version number for layout", "bad version number for datatype",
        "unknown datatype class",        "bad superblock version",
        "invalid reference type",
    };

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strstr(library_error(), signs[i])) {
            library_forget_error();
            return "written in a format that is newer than this libhdf5 (" H5_VERS_INFO ")";
        }
    }
    object_fail(object, SERCAT_INVALID, "the HDF5 file is damaged: %s", library_error());
}

int64_t object_check(const struct object *object, int64_t result)
{
    if (result < 0)
        object_fail(object, SERCAT_UNSUPPORTED, "%s", object_excuse(object));
    library_forget_error();
    return result;
}

void child_allow_time(const struct child *child, uint64_t nbytes)
{
    uint64_t seconds = MIN_SECONDS + child->file_nbytes / NBYTES_PER_SECOND;
    struct itimerval timer = {.it_value.tv_sec = (time_t)(seconds + nbytes / NBYTES_PER_SECOND)};

    setitimer(ITIMER_PROF, &timer, NULL);
}

/* These make libhdf5 take the image as its "copy", over and over. */
static void *lend_image(size_t nbytes, H5FD_file_image_op_t operation, void *image)
{
    (void)nbytes, (void)operation;
    return image;
}

static void *skip_copy(void *to, const void *from, size_t nbytes, H5FD_file_image_op_t operation,
                       void *image)
{
    (void)from, (void)nbytes, (void)operation, (void)image;
    return to;
}

static herr_t skip_free(void *memory, H5FD_file_image_op_t operation, void *image)
{
    (void)memory, (void)operation, (void)image;
    return 0;
}

static void *share_state(void *image)
{
    return image;
}

static herr_t keep_state(void *image)
{
    (void)image;
    return 0;
}

static void open_image(struct child *child)
{
    void *image = (void *)sercat_input_bytes(child->channel.input, &child->file_nbytes);
    H5FD_file_image_callbacks_t callbacks = {
        lend_image, skip_copy, NULL, skip_free, share_state, keep_state, image,
    };
    const struct object file = {.child = child};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    child_allow_time(child, 0);
    if (superblock_is_open(image, child->file_nbytes))
        superblock_close(image, child->file_nbytes);
    object_check(&file, H5Pset_fapl_core(access, 1, false));
    object_check(&file, H5Pset_file_image_callbacks(access, &callbacks));
    object_check(&file, H5Pset_file_image(access, image, child->file_nbytes));
    child->file = object_check(&file, H5Fopen(IMAGE_NAME, H5F_ACC_RDONLY, access));
}

void child_serve(struct child *child)
{
    struct channel *channel = &child->channel;
    struct request request;

    while (!channel->has_failed && fflush(channel->stream) == 0) {
        sercat_input_release(channel->input);
        if (recv(fileno(channel->stream), &request, sizeof request, MSG_WAITALL) != sizeof request)
            break;
        if (request.address == 0)
            return;
        value_send_region(child, &request);
    }
    _exit(EXIT_SUCCESS);
}

static _Noreturn void run_child(const struct channel *channel, int socket)
{
    struct child child = {.channel = *channel};

    child.channel.stream = fdopen(socket, "w");
    if (!child.channel.stream)
        _exit(EXIT_FAILURE);
    sercat_confine_child();
    library_start();
    open_image(&child);
    child_describe(&child);
    child_serve(&child);
    _exit(EXIT_SUCCESS);
}

bool process_start(struct channel *channel)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0) {
        channel->child = fork();
        if (channel->child == 0) {
            close(ends[0]);
            run_child(channel, ends[1]);
        }
        channel->stream = channel->child > 0 ? fdopen(ends[0], "r") : NULL;
        close(ends[1]);
        if (channel->stream)
            return true;
        close(ends[0]);
    }
    return sercat_report(channel->context, SERCAT_SYSTEM, NULL, NULL,
                         "cannot start a process to read HDF5: %s", strerror(errno));
}

void process_stop(struct channel *channel)
{
    int status = 0;

    if (!channel->stream)
        return;
    kill(channel->child, SIGKILL);
    fclose(channel->stream);
    channel->stream = NULL;
    while (waitpid(channel->child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (channel->has_failed && !channel->is_explained)
        sercat_report(channel->context, SERCAT_INVALID, NULL, NULL,
                      "the HDF5 file is damaged: libhdf5 %s while reading it",
                      WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? "stalled" : "crashed");
}
