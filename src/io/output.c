#include "io/output.h"

#include "parallel/parallel.h"

#include <stdio.h>
#include <stdlib.h>

/* Few system calls, from a buffer that still fits the processor's cache. */
#define DRAINED_CAPACITY ((size_t)256 << 10)

struct drain_behind {
    const sercat_output *output;
    struct output_lines lines;
    void *buffer; /* to be freed afterwards */
    size_t capacity;
    struct thread *thread;
    int error_number;
};

static size_t capacity_of(const sercat_output *output)
{
    return (size_t)(output->end - output->start);
}

static size_t nbytes_held(const sercat_output *output)
{
    return (size_t)(output->next - output->start);
}

static size_t nbytes_free(const sercat_output *output)
{
    return (size_t)(output->end - output->next);
}

void output_init(sercat_output *output, int (*drain)(void *, const char *, size_t), void *sink)
{
    *output = (sercat_output){.drain = drain, .sink = sink, .threads = 1};
    output_set_capacity(output, drain ? DRAINED_CAPACITY : OUTPUT_MAX_RESERVE);
}

void output_set_capacity(sercat_output *output, size_t nbytes)
{
    output->start = memory_resize(output->start, nbytes, 1);
    output->next = output->start;
    output->end = output->start + nbytes;
}

/* Passes lines straight to the sink, and returns the first error, which may be an earlier one. */
static int drain_lines(const sercat_output *output, struct output_lines lines, int error_number)
{
    for (size_t i = 0; i < lines.count && error_number == 0; i++) {
        if (lines.moves && lines.moves[i] != 0)
            error_number = output->move(output->sink, lines.moves[i]);
        if (error_number == 0)
            error_number =
                output->drain(output->sink, lines.bytes + i * lines.line_nbytes, lines.line_nbytes);
    }
    return error_number;
}

static void drain_behind(void *state)
{
    struct drain_behind *behind = state;

    behind->error_number = drain_lines(behind->output, behind->lines, behind->error_number);
}

/* Waits for the bytes of output_give(). */
static void catch_up(sercat_output *output)
{
    struct drain_behind *behind = output->behind;

    if (!behind)
        return;
    if (behind->thread)
        thread_join(behind->thread);
    else
        drain_behind(behind);
    output->error_number = behind->error_number;
    output->behind = NULL;
    free(behind->buffer);
    free(behind->lines.moves);
    free(behind);
}

void output_free(sercat_output *output)
{
    catch_up(output);
    free(output->start);
    output->start = NULL;
    output->next = NULL;
    output->end = NULL;
}

static void pass_on(sercat_output *output, const char *bytes, size_t nbytes)
{
    if (nbytes > 0 && output->error_number == 0)
        output->error_number = output->drain(output->sink, bytes, nbytes);
}

void output_flush(sercat_output *output)
{
    if (!output->drain)
        return;
    catch_up(output);
    pass_on(output, output->start, nbytes_held(output));
    output->next = output->start;
}

static void grow(sercat_output *output, size_t nbytes_wanted)
{
    size_t nbytes = nbytes_held(output);
    size_t capacity = capacity_of(output);

    output->start = memory_reserve(output->start, &capacity, nbytes + nbytes_wanted, 1);
    output->next = output->start + nbytes;
    output->end = output->start + capacity;
}

void output_make_room(sercat_output *output)
{
    if (output->drain)
        output_flush(output);
    else
        grow(output, OUTPUT_MAX_RESERVE);
}

void sercat_write(sercat_output *output, const void *bytes, size_t nbytes)
{
    if (nbytes == 0)
        return;
    if (output->drain && nbytes >= capacity_of(output) / 2) {
        output_flush(output);
        pass_on(output, bytes, nbytes);
        return;
    }
    if (nbytes > nbytes_free(output)) {
        output_flush(output);
        grow(output, nbytes);
    }
    memcpy(output->next, bytes, nbytes);
    output->next += nbytes;
}

void output_write_lines(sercat_output *output, struct output_lines lines)
{
    if (!lines.moves) {
        sercat_write(output, lines.bytes, lines.count * lines.line_nbytes);
        return;
    }
    output_flush(output);
    output->error_number = drain_lines(output, lines, output->error_number);
    free(lines.moves);
}

void *output_give(sercat_output *output, struct output_lines lines, size_t capacity)
{
    void *buffer = (void *)lines.bytes;
    void *spare = NULL;

    if (!output->can_drain_behind || output->threads <= 1 ||
        lines.count * lines.line_nbytes < capacity_of(output)) {
        output_write_lines(output, lines);
        return buffer;
    }
    if (output->behind && output->behind->capacity == capacity) {
        spare = output->behind->buffer;
        output->behind->buffer = NULL;
    }
    output_flush(output);
    output->behind = memory_allocate(1, sizeof *output->behind);
    *output->behind = (struct drain_behind){output, lines, buffer, capacity,
                                            .error_number = output->error_number};
    output->behind->thread = thread_start(drain_behind, output->behind);
    return spare;
}

void output_move(sercat_output *output, int64_t nbytes)
{
    if (nbytes == 0)
        return;
    output_flush(output);
    if (output->error_number == 0)
        output->error_number = output->move(output->sink, nbytes);
}

void output_printf(sercat_output *output, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int nbytes = vsnprintf(output->next, nbytes_free(output), format, arguments);
    va_end(arguments);
    if (nbytes >= 0 && (size_t)nbytes < nbytes_free(output)) {
        output->next += nbytes;
        return;
    }

    struct buffer text = {0};
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    sercat_write(output, text.bytes, text.nbytes);
    buffer_free(&text);
}

static void release_memory_output(void *output)
{
    output_free(output);
}

sercat_output *sercat_output_to_memory(sercat_context *context)
{
    sercat_output *output = arena_allocate(&context->arena, sizeof *output);

    output_init(output, NULL, NULL);
    output->threads = context->settings.threads;
    arena_defer(&context->arena, release_memory_output, output);
    return output;
}

const uint8_t *sercat_output_bytes(const sercat_output *memory, size_t *nbytes)
{
    *nbytes = nbytes_held(memory);
    return (const uint8_t *)memory->start;
}
