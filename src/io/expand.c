/* Expanding a compressed input. Its streams are joined, as by zcat. */
#include "base/progress.h"
#include "io/filter.h"
#include "io/reading.h"

#include <stdlib.h>
#include <sys/param.h>

/* Progress is told, and pages are released, after each step. */
#define STEP_NBYTES ((size_t)1 << 20)
/* A window is touched only as far as the output goes, so even a low --max-size allows this one. */
#define USUAL_WINDOW_NBYTES ((uint64_t)256 << 20)

struct expansion {
    sercat_context *context;
    const sercat_input *input;
    const struct filter *filter;
    const sercat_filter *operations;
    void *expander; /* NULL between streams */
    struct text rest;
    bool is_size_checked;
};

static bool is_done(const struct expansion *expansion)
{
    return !expansion->expander && expansion->rest.nbytes == 0;
}

static bool begin_stream(struct expansion *expansion)
{
    const sercat_filter *operations = expansion->operations;
    uint64_t max_size = expansion->context->settings.max_size;
    bool is_first = expansion->rest.bytes == expansion->input->content.bytes;

    if (!is_first && !expansion->filter->has_signature(expansion->rest))
        return sercat_report(expansion->context, SERCAT_INVALID, NULL, NULL,
                             "%zu stray bytes follow the %s data", expansion->rest.nbytes,
                             expansion->filter->name);
    expansion->expander = operations->new_expander(
        operations->format, max_size > USUAL_WINDOW_NBYTES ? max_size : USUAL_WINDOW_NBYTES);
    if (!expansion->expander)
        memory_exhausted();
    return true;
}

static void end_stream(struct expansion *expansion)
{
    if (expansion->expander)
        expansion->operations->free_expander(expansion->expander);
    expansion->expander = NULL;
    expansion->rest = filter_skip_padding(expansion->filter, expansion->rest);
}

static bool report_fault(const struct expansion *expansion, enum sercat_step step,
                         const char *fault)
{
    sercat_context *context = expansion->context;
    const char *name = expansion->filter->name;

    if (step == SERCAT_STEP_NO_MEMORY)
        return sercat_report(
            context, SERCAT_LIMIT, NULL, NULL,
            "the %s data needs more memory than there is, or than --max-size allows", name);
    if (step == SERCAT_STEP_DAMAGED)
        return sercat_report(context, SERCAT_INVALID, NULL, NULL, "the %s data is damaged: %s",
                             name, fault);
    return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                         "the %s data ends early: the file is truncated", name);
}

/* Adds to *nbytes how much of the room it filled. */
static bool expand_step(struct expansion *expansion, char *room, size_t room_nbytes, size_t *nbytes)
{
    size_t whole_nbytes = expansion->input->content.nbytes;

    if (!expansion->expander && !begin_stream(expansion))
        return false;

    const sercat_flow start = {(const uint8_t *)expansion->rest.bytes,
                               MIN(expansion->rest.nbytes, STEP_NBYTES), (uint8_t *)room,
                               MIN(room_nbytes, STEP_NBYTES), NULL};
    sercat_flow flow = start;
    enum sercat_step step = expansion->operations->expand(expansion->expander, &flow);
    expansion->rest = text_skip(expansion->rest, start.in_nbytes - flow.in_nbytes);
    *nbytes += start.out_nbytes - flow.out_nbytes;
    input_pass(start.in, start.in_nbytes - flow.in_nbytes);
    progress_tell("expanding", whole_nbytes - expansion->rest.nbytes, whole_nbytes);
    if (step == SERCAT_STEP_END) {
        end_stream(expansion);
        return true;
    }
    return (step == SERCAT_STEP_MORE && (flow.in != start.in || flow.out != start.out)) ||
           report_fault(expansion, step, flow.fault);
}

/* Whether the whole would pass --max-size at the compression ratio so far. */
static bool heads_past_limit(const struct expansion *expansion, uint64_t nbytes_expanded)
{
    size_t whole_nbytes = expansion->input->content.nbytes;
    size_t nbytes_read = whole_nbytes - expansion->rest.nbytes;

    return (double)nbytes_expanded * (double)whole_nbytes >=
           (double)expansion->context->settings.max_size * (double)nbytes_read;
}

/* Refuses what is too large before it fills the disk, by expanding without keeping anything. */
static bool check_size(struct expansion expansion)
{
    char *scratch = memory_resize(NULL, STEP_NBYTES, 1);
    size_t nbytes = 0;
    bool ok = true;

    expansion.expander = NULL;
    expansion.rest = filter_skip_padding(expansion.filter, expansion.input->content);
    while (ok && !is_done(&expansion) &&
           (nbytes < SPOOL_MAX_HELD_NBYTES || heads_past_limit(&expansion, nbytes)))
        ok = expand_step(&expansion, scratch, STEP_NBYTES, &nbytes) &&
             context_has_room(expansion.context, nbytes);
    end_stream(&expansion);
    free(scratch);
    return ok;
}

static bool expand_some(sercat_context *context, void *state, uint64_t offset, char *room,
                        size_t *nbytes)
{
    struct expansion *expansion = state;
    size_t room_nbytes = *nbytes;

    (void)context;
    for (*nbytes = 0; *nbytes == 0 && !is_done(expansion);) {
        if (!expand_step(expansion, room, room_nbytes, nbytes))
            return false;
    }
    if (expansion->is_size_checked || offset + *nbytes < SPOOL_MAX_HELD_NBYTES)
        return true;
    expansion->is_size_checked = true;
    return !heads_past_limit(expansion, offset + *nbytes) || check_size(*expansion);
}

const sercat_input *input_expand(sercat_context *context, const sercat_input *input)
{
    const struct filter *filter = filter_for_input(input);

    if (!filter)
        return input;

    struct expansion expansion = {context, input, filter, filter_operations(context, filter),
                                  .rest = filter_skip_padding(filter, input->content)};
    sercat_input *expanded =
        expansion.operations ? spool_collect(context, context, expand_some, &expansion) : NULL;

    end_stream(&expansion);
    if (!expanded)
        return NULL;
    expanded->compression = filter->name;
    expanded->file_nbytes = input->content.nbytes;
    expanded->name = input->name;
    return input_index(context, expanded);
}
