/* Recording and describing the problems of a context. */
#include "base/context.h"

#include <inttypes.h>

#define MAX_LOSS_WARNINGS 10
/* A longer path is shown with its middle left out. */
#define MAX_PATH_NBYTES 400

static struct problem *add_problem(sercat_context *context, struct problem problem)
{
    context->problems = memory_reserve(context->problems, &context->problem_capacity,
                                       context->nproblems + 1, sizeof problem);
    context->problems[context->nproblems] = problem;
    return &context->problems[context->nproblems++];
}

/* Moves the cache to an offset, from wherever it is: problems come nearly in order. */
static void find_line(struct line_cache *cache, const char *source, size_t offset)
{
    for (; cache->offset < offset; cache->offset++) {
        if (source[cache->offset] == '\n') {
            cache->nlines++;
            cache->line_start = cache->offset + 1;
        }
    }
    while (cache->line_start > offset) {
        const char *newline = memrchr(source, '\n', cache->line_start - 1);
        cache->line_start = newline ? (size_t)(newline - source) + 1 : 0;
        cache->nlines--;
    }
    cache->offset = offset;
}

void context_locate(sercat_context *context, const void *position, struct problem *problem)
{
    uintptr_t offset = (uintptr_t)position - (uintptr_t)context->source.bytes;

    if (!position || !context->source.bytes || offset > context->source.nbytes)
        return;
    problem->has_offset = true;
    problem->offset = offset;
    if (context->source_is_text) {
        find_line(&context->line_cache, context->source.bytes, offset);
        problem->line = context->line_cache.nlines + 1;
        problem->column = offset - context->line_cache.line_start + 1;
    }
}

static bool is_error(const sercat_context *context, enum sercat_problem kind)
{
    if (kind == SERCAT_LOSS)
        return !context->settings.lossy;
    return kind != SERCAT_WARNING && kind != SERCAT_DEPARTURE;
}

bool context_wants(const sercat_context *context, enum sercat_problem kind)
{
    if (kind == SERCAT_DEPARTURE)
        return context->settings.validating;
    return kind != SERCAT_LOSS || context->nlosses <= MAX_LOSS_WARNINGS;
}

static const char *copy_string(sercat_context *context, const char *string)
{
    return string ? arena_copy(&context->arena, string, strlen(string)) : NULL;
}

bool context_vreport(sercat_context *context, enum sercat_problem kind, const void *position,
                     const char *path, const char *format, va_list arguments)
{
    struct problem problem = {kind, is_error(context, kind), .file = context->file};

    if (!context_wants(context, kind))
        return true;
    if (kind == SERCAT_LOSS && !problem.is_error && context->nlosses++ == MAX_LOSS_WARNINGS) {
        problem.message = "more values are changed or dropped, which are not listed";
    } else {
        problem.path = copy_string(context, path);
        problem.message = context_vprintf(context, format, arguments);
        context_locate(context, position, &problem);
    }
    return !add_problem(context, problem)->is_error;
}

bool sercat_report(sercat_context *context, enum sercat_problem problem, const void *position,
                   const char *path, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    bool may_go_on = context_vreport(context, problem, position, path, format, arguments);
    va_end(arguments);
    return may_go_on;
}

bool context_report_about(sercat_context *context, const char *file, const char *message)
{
    add_problem(context, (struct problem){SERCAT_SYSTEM, true, copy_string(context, file),
                                          .message = copy_string(context, message)});
    return false;
}

bool context_report_errno(sercat_context *context, const char *file, const char *action,
                          int error_number)
{
    const char *message = context_printf(context, "cannot %s: %s", action, strerror(error_number));

    return context_report_about(context, file, message);
}

bool context_report_too_deep(sercat_context *context, const void *position)
{
    sercat_report(context, SERCAT_LIMIT, position, NULL,
                  "nesting is deeper than the limit of %d levels", MAX_DEPTH);
    return false;
}

const struct problem *context_first_error(const sercat_context *context)
{
    for (size_t i = 0; i < context->nproblems; i++) {
        if (context->problems[i].is_error)
            return &context->problems[i];
    }
    return NULL;
}

void context_copy_problems(sercat_context *parent, const sercat_context *scratch)
{
    for (size_t i = 0; i < scratch->nproblems; i++) {
        struct problem *copy = add_problem(parent, scratch->problems[i]);
        copy->file = copy_string(parent, copy->file);
        copy->path = copy_string(parent, copy->path);
        copy->message = copy_string(parent, copy->message);
    }
}

void context_forget(sercat_context *context, size_t nproblems)
{
    while (context->nproblems > nproblems) {
        const struct problem *problem = &context->problems[--context->nproblems];
        if (problem->kind == SERCAT_LOSS && !problem->is_error && context->nlosses > 0)
            context->nlosses--;
    }
}

static void describe_position(const struct problem *problem, struct buffer *line)
{
    if (!problem->file)
        return;
    buffer_append_printable(line, text_of(problem->file));
    if (problem->line > 0)
        buffer_printf(line, ":%" PRIu64 ":%" PRIu64, problem->line, problem->column);
    else if (problem->has_offset)
        buffer_printf(line, ": offset %" PRIu64, problem->offset);
    buffer_append_string(line, ": ");
}

static void describe_path(struct text path, struct buffer *line)
{
    buffer_append_string(line, " (at ");
    if (path.nbytes > MAX_PATH_NBYTES) {
        buffer_append_printable(line, (struct text){path.bytes, MAX_PATH_NBYTES / 2});
        buffer_append_string(line, " ... ");
        path = text_skip(path, path.nbytes - MAX_PATH_NBYTES / 2);
    }
    buffer_append_printable(line, path);
    buffer_append_string(line, ")");
}

const char *problem_describe(sercat_context *context, const struct problem *problem)
{
    struct buffer line = {0};

    describe_position(problem, &line);
    if (!problem->is_error)
        buffer_append_string(&line, "warning: ");
    buffer_append_printable(&line, text_of(problem->message));
    if (problem->path)
        describe_path(text_of(problem->path), &line);
    return context_take(context, &line);
}

void context_name_part(sercat_context *context, size_t first_problem, const char *part)
{
    for (size_t i = first_problem; i < context->nproblems; i++) {
        struct problem *problem = &context->problems[i];

        problem->message = context_printf(context, "%s%s%s: %s", part, problem->path ? ", " : "",
                                          problem->path ? problem->path : "", problem->message);
        problem->path = NULL;
    }
}
