/*
 * The parent's side of the pipe. The child's memory may be corrupt long before it crashes, so
 * nothing that it says is trusted.
 */
#include "hdf5_plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct reader {
    sercat_context *context;
    sercat_builder *builder;
    FILE *pipe;
    const uint8_t *image;
    size_t image_nbytes;
    bool child_failed; /* it died or talked nonsense, and nothing has been reported */
};

struct dataspace {
    uint64_t rank;
    uint64_t extents[H5S_MAX_RANK];
    uint64_t nitems; /* UINT64_MAX if there are more */
};

static bool expect(struct reader *reader, bool condition)
{
    reader->child_failed |= !condition;
    return condition;
}

static bool receive_bytes(struct reader *reader, void *bytes, size_t nbytes)
{
    return expect(reader, fread(bytes, 1, nbytes, reader->pipe) == nbytes);
}

static bool receive_number(struct reader *reader, uint64_t *number, uint64_t max)
{
    return receive_bytes(reader, number, sizeof *number) && expect(reader, *number <= max);
}

/* A NUL follows it. */
static const char *receive_text(struct reader *reader, uint64_t *nbytes)
{
    if (!receive_number(reader, nbytes, INT64_MAX))
        return NULL;

    char *text = sercat_allocate_array(reader->context, *nbytes + 1, 1);
    return text && receive_bytes(reader, text, *nbytes) ? text : NULL;
}

/* A problem may come in the place of any message: it is reported, and then this fails. */
static bool receive_message(struct reader *reader, uint64_t *message)
{
    uint64_t problem;
    uint64_t nbytes;

    if (!receive_number(reader, message, MESSAGE_DATA))
        return false;
    if (*message != MESSAGE_PROBLEM)
        return true;

    const char *text =
        receive_number(reader, &problem, SERCAT_SYSTEM) ? receive_text(reader, &nbytes) : NULL;
    if (text)
        sercat_report(reader->context, (enum sercat_problem)problem, NULL, NULL, "%s", text);
    return false;
}

static bool receive_shape(struct reader *reader, struct dataspace *shape)
{
    if (!receive_number(reader, &shape->rank, H5S_MAX_RANK))
        return false;
    shape->nitems = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (!receive_number(reader, &shape->extents[axis], UINT64_MAX))
            return false;
        if (__builtin_mul_overflow(shape->nitems, shape->extents[axis], &shape->nitems))
            shape->nitems = UINT64_MAX;
    }
    return true;
}

static const sercat_element *receive_element(struct reader *reader, unsigned depth);

static bool receive_field(struct reader *reader, size_t record_nbytes, unsigned depth,
                          sercat_field *field)
{
    uint64_t has_name;
    uint64_t number;

    if (!receive_number(reader, &has_name, 1))
        return false;
    field->name = has_name ? receive_text(reader, &number) : NULL;
    if ((has_name && !field->name) || !receive_number(reader, &number, record_nbytes))
        return false;
    field->offset = number;
    field->element = receive_element(reader, depth + 1);
    return field->element &&
           expect(reader, field->element->nbytes <= record_nbytes - field->offset);
}

static const sercat_element *receive_element(struct reader *reader, unsigned depth)
{
    uint64_t type;
    uint64_t nbytes;
    uint64_t nfields;

    if (!receive_number(reader, &type, SERCAT_TYPE_TUPLE) ||
        !receive_number(reader, &nbytes, UINT32_MAX) ||
        !receive_number(reader, &nfields, type >= SERCAT_TYPE_RECORD ? nbytes : 0) ||
        !expect(reader, type != SERCAT_TYPE_NONE && depth <= MAX_TYPE_DEPTH))
        return NULL;
    if (type < SERCAT_TYPE_BYTES)
        return sercat_element_of((enum sercat_type)type);

    sercat_element *element = sercat_allocate(reader->context, sizeof *element);
    sercat_field *fields = sercat_allocate_array(reader->context, nfields, sizeof *fields);
    *element = (sercat_element){(enum sercat_type)type, nbytes, nfields, fields};
    for (size_t i = 0; fields && i < nfields; i++) {
        if (!receive_field(reader, nbytes, depth, &fields[i]))
            return NULL;
    }
    return fields ? element : NULL;
}

static const uint8_t *borrow_items(struct reader *reader, uint64_t nitems, size_t item_nbytes)
{
    uint64_t offset;
    uint64_t nbytes;

    if (!receive_number(reader, &offset, UINT64_MAX))
        return NULL;
    if (!__builtin_mul_overflow(nitems, item_nbytes, &nbytes) && offset <= reader->image_nbytes &&
        nbytes <= reader->image_nbytes - offset)
        return reader->image + offset;
    sercat_report(reader->context, SERCAT_INVALID, NULL, NULL,
                  "the HDF5 file is damaged: a dataset lies beyond its end");
    return NULL;
}

static const uint8_t *receive_items(struct reader *reader, uint64_t nitems, size_t item_nbytes)
{
    uint64_t message;
    uint64_t nbytes;

    if (!receive_message(reader, &message))
        return NULL;
    if (message == MESSAGE_OFFSET)
        return borrow_items(reader, nitems, item_nbytes);

    uint8_t *items = sercat_allocate_array(reader->context, nitems, item_nbytes);
    if (!items)
        return NULL;
    for (uint64_t nbytes_received = 0;;) {
        if (!expect(reader, message == MESSAGE_DATA) ||
            !receive_number(reader, &nbytes, nitems * item_nbytes - nbytes_received) ||
            !receive_bytes(reader, items + nbytes_received, nbytes))
            return NULL;
        nbytes_received += nbytes;
        if (nbytes_received == nitems * item_nbytes)
            return items;
        if (!receive_message(reader, &message))
            return NULL;
    }
}

static bool are_booleans(const uint8_t *bytes, uint64_t nbytes)
{
    uint8_t bits = 0;

    for (uint64_t i = 0; i < nbytes; i++)
        bits |= bytes[i];
    return bits <= 1;
}

static bool receive_array(struct reader *reader)
{
    struct dataspace shape;
    const sercat_element *element =
        receive_shape(reader, &shape) ? receive_element(reader, 0) : NULL;
    const uint8_t *items = element ? receive_items(reader, shape.nitems, element->nbytes) : NULL;

    if (!items)
        return false;
    /* A bitfield may be flags after all. */
    if (element->type == SERCAT_TYPE_BOOL && !are_booleans(items, shape.nitems))
        element = sercat_element_of(SERCAT_TYPE_UINT8);
    sercat_add_array(reader->builder, element, items, shape.rank, shape.extents, SERCAT_ROW_MAJOR);
    return true;
}

/* attribute is the name of the attribute whose whole value this is, or NULL. */
static bool receive_string(struct reader *reader, const char *attribute)
{
    uint64_t message;
    uint64_t nbytes;

    if (!receive_message(reader, &message) || !expect(reader, message == MESSAGE_DATA))
        return false;

    const char *text = receive_text(reader, &nbytes);
    if (!text)
        return false;
    if (!attribute || strncmp(text, JSON_MARK, JSON_MARK_NBYTES) != 0) {
        sercat_add_string(reader->builder, text, nbytes);
        return true;
    }

    const sercat_input *json = sercat_input_from_memory(reader->context, text + JSON_MARK_NBYTES,
                                                        nbytes - JSON_MARK_NBYTES);
    const sercat_node *value = sercat_read_as(reader->context, "json", attribute, json);
    if (value)
        sercat_add_node(reader->builder, value);
    return value != NULL;
}

static bool receive_lists(struct reader *reader, const struct dataspace *shape, size_t axis)
{
    if (axis == shape->rank)
        return receive_string(reader, NULL);
    if (!sercat_begin_list(reader->builder))
        return false;
    for (uint64_t i = 0; i < shape->extents[axis]; i++) {
        if (!receive_lists(reader, shape, axis + 1))
            return false;
    }
    return sercat_end(reader->builder);
}

static bool receive_strings(struct reader *reader, const char *attribute)
{
    struct dataspace shape;

    if (!receive_shape(reader, &shape))
        return false;
    return shape.rank == 0 ? receive_string(reader, attribute) : receive_lists(reader, &shape, 0);
}

static bool receive_value(struct reader *reader, const char *attribute);

static bool receive_member(struct reader *reader)
{
    uint64_t role;
    uint64_t nbytes;
    const char *name =
        receive_number(reader, &role, SERCAT_DATASET) ? receive_text(reader, &nbytes) : NULL;

    if (!name)
        return false;
    sercat_set_name(reader->builder, name, nbytes);
    sercat_set_role(reader->builder, (enum sercat_role)role);
    return receive_value(reader, role == SERCAT_ATTRIBUTE ? name : NULL);
}

static bool receive_group(struct reader *reader)
{
    uint64_t message;

    if (!sercat_begin_record(reader->builder))
        return false;
    while (receive_message(reader, &message)) {
        if (message == MESSAGE_END)
            return sercat_end(reader->builder);
        if (!expect(reader, message == MESSAGE_MEMBER) || !receive_member(reader))
            break;
    }
    return false;
}

static bool receive_value(struct reader *reader, const char *attribute)
{
    uint64_t message;

    if (!receive_message(reader, &message))
        return false;
    switch (message) {
    case MESSAGE_GROUP:
        return receive_group(reader);
    case MESSAGE_ARRAY:
        return receive_array(reader);
    case MESSAGE_STRINGS:
        return receive_strings(reader, attribute);
    case MESSAGE_NULL:
        sercat_add_null(reader->builder);
        return true;
    default:
        return expect(reader, false);
    }
}

/* Lets the child crash without a trace: no message, no handler, no core file, no orphan. */
static void isolate(void)
{
    static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    sigset_t none;

    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        signal(fatal_signals[i], SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDERR_FILENO);
}

/* Returns the child's process, or -1 with errno set. */
static pid_t start_child(struct reader *reader)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;

    pid_t child = fork();
    if (child == 0) {
        FILE *pipe = fdopen(ends[1], "w");

        close(ends[0]);
        if (!pipe)
            _exit(EXIT_FAILURE);
        isolate();
        child_run(reader->context, reader->image, reader->image_nbytes, pipe);
    }
    close(ends[1]);
    reader->pipe = child > 0 ? fdopen(ends[0], "r") : NULL;
    if (!reader->pipe)
        close(ends[0]);
    return reader->pipe ? child : -1;
}

/* Returns whether it ran out of time. */
static bool stop_child(const struct reader *reader, pid_t child)
{
    int status = 0;

    kill(child, SIGKILL);
    fclose(reader->pipe);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
}

sercat_node *hdf5_read(sercat_context *context, const sercat_input *input)
{
    struct reader reader = {.context = context, .builder = sercat_builder_new(context)};

    reader.image = sercat_input_bytes(input, &reader.image_nbytes);
    if (!reader.image || reader.image_nbytes == 0) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "this is not an HDF5 file");
        return NULL;
    }

    pid_t child = start_child(&reader);
    if (child < 0) {
        sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "cannot start a process to read HDF5: %s",
                      strerror(errno));
        return NULL;
    }
    sercat_set_role(reader.builder, SERCAT_GROUP);
    bool ok = receive_value(&reader, NULL);
    bool has_stalled = stop_child(&reader, child);
    if (reader.child_failed) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "the HDF5 file is damaged: libhdf5 %s while reading it",
                      has_stalled ? "stalled" : "crashed");
    }
    return ok ? sercat_builder_finish(reader.builder) : NULL;
}
