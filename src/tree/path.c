#include "tree/path.h"

#include <ctype.h>
#include <inttypes.h>

static bool is_identifier(struct text name)
{
    for (size_t i = 0; i < name.nbytes; i++) {
        uint8_t byte = (uint8_t)name.bytes[i];
        if (byte != '_' && !(i == 0 ? isalpha(byte) : isalnum(byte)))
            return false;
    }
    return name.nbytes > 0;
}

static void put_member(struct buffer *steps, name_id name)
{
    struct text text = NAME_TEXT(name);

    if (is_identifier(text)) {
        buffer_printf(steps, ".%s", text.bytes);
        return;
    }
    buffer_append_string(steps, "[");
    buffer_append_quoted(steps, text);
    buffer_append_string(steps, "]");
}

static void put_steps(struct buffer *steps, const struct path *path)
{
    if (!path)
        return;
    /* An item of a slice goes by its index in the whole list. */
    const struct path *slice = path->parent && path->parent->is_slice ? path->parent : NULL;
    put_steps(steps, slice ? slice->parent : path->parent);
    if (path->name != NAME_NONE)
        put_member(steps, path->name);
    else if (path->is_slice)
        buffer_printf(steps, "[%" PRIu64 ":%" PRIu64 "]", path->index, path->end);
    else
        buffer_printf(steps, "[%" PRIu64 "]", path->index + (slice ? slice->index : 0));
}

sercat_trail path_trail(const sercat_trail *parent, const sercat_node *node, uint64_t index)
{
    name_id name = node_name(node);
    bool has_name = name != NAME_NONE && !name_is_numbered(name);

    return (sercat_trail){parent, node, has_name ? NAME_STRING(name) : NULL, index,
                          parent ? parent->depth + 1 : 0};
}

static void count_namesakes(const sercat_node *record, uint64_t index,
                            struct member_position *member)
{
    uint64_t start = 0;
    uint64_t nunnamed = 0;
    uint64_t nnamesakes = 0;

    for (uint32_t i = 0; node_has_nodes(record) && i < node_length(record); i++) {
        const sercat_node *part = &node_parts(record)[i];
        uint64_t width = node_width(part);
        name_id first = node_name(part) ? node_name(part) : NAME_VALUE0 | (name_id)nunnamed;
        uint64_t nmatches = first == member->label ? width : 0;
        if (name_is_numbered(first))
            nmatches = member->label >= first && member->label - first < width;
        nnamesakes += nmatches;
        if (start + width <= index)
            member->occurrence += nmatches;
        else if (start <= index && !name_is_numbered(first))
            member->occurrence += index - start;
        nunnamed += node_name(part) ? 0 : width;
        start += width;
    }
    member->has_namesakes = nnamesakes > 1;
}

/* Room to turn one step of any kind into steps of the view. */
struct path_translation {
    const struct path *step;
    sercat_trail container;
    struct path steps[2];
};

static const struct path *translate(explain_hook *explain, struct path_translation *at,
                                    const struct path *parent)
{
    const struct path *step = at->step;

    at->steps[0] = (struct path){.parent = parent, .name = step->name, .index = step->index};
    if (!step->stored || node_kind(step->stored) != SERCAT_RECORD)
        return at->steps;
    struct cursor cursor = cursor_start_at(step->stored, step->index);
    if (!cursor_next(&cursor))
        return parent;
    sercat_trail trail = path_trail(&at->container, cursor.item, step->index);
    if (path_explain(explain, &trail).flags & SERCAT_NO_STEP)
        return parent;
    struct member_position member = {
        .label = cursor.label,
        .is_in_list = path_explain(explain, &at->container).flags & SERCAT_AS_LIST,
    };
    count_namesakes(step->stored, step->index, &member);
    return path_to_member(parent, member, at->steps);
}

const struct path *path_in_view(sercat_context *context, explain_hook *explain,
                                const struct path *path)
{
    const struct path *translated = NULL;
    bool has_stored_step = false;
    size_t depth = 0;

    for (const struct path *step = path; step; step = step->parent, depth++)
        has_stored_step |= step->stored != NULL;
    if (!has_stored_step)
        return path;
    struct path_translation *levels = sercat_allocate(context, depth * sizeof *levels);
    for (size_t level = depth; path; path = path->parent)
        levels[--level].step = path;
    for (size_t level = 0; level < depth; level++) {
        struct path_translation *at = &levels[level];
        const struct path *above = at->step->parent;
        if (at->step->stored) {
            at->container = path_trail(above && above->stored ? &at[-1].container : NULL,
                                       at->step->stored, above ? above->index : 0);
            at->container.depth = level;
        }
        translated = translate(explain, at, translated);
    }
    return translated;
}

void path_format(const struct path *path, struct buffer *text)
{
    struct buffer steps = {0};

    put_steps(&steps, path);
    if (buffer_string(&steps)[0] != '.')
        buffer_append_string(text, ".");
    buffer_append(text, steps.bytes, steps.nbytes);
    buffer_free(&steps);
}

void path_format_step(const struct path *step, struct buffer *text)
{
    struct path alone = *step;

    alone.parent = NULL;
    if (text->nbytes == 0)
        path_format(&alone, text);
    else
        put_steps(text, &alone);
}

const char *path_string(sercat_context *context, const struct path *path)
{
    struct buffer text = {0};

    path_format(path_in_view(context, context->explain, path), &text);
    return context_take(context, &text);
}

bool path_report(sercat_context *context, enum sercat_problem problem, const void *position,
                 const struct path *path, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;

    if (!context_wants(context, problem))
        return true;
    path_format(path_in_view(context, context->explain, path), &text);
    va_start(arguments, format);
    bool may_go_on = context_vreport(context, problem, position, text.bytes, format, arguments);
    va_end(arguments);
    buffer_free(&text);
    return may_go_on;
}

bool path_report_mismatch(sercat_context *context, const sercat_node *value, const char *expected,
                          const struct path *path)
{
    return path_report(context, SERCAT_INVALID, node_source(value), path, "expected %s, found %s",
                       expected, node_description(context, value));
}

void path_prefix_problems(sercat_context *context, size_t first, const struct path *root)
{
    if (root && first < context->nproblems)
        path_prefix_problems_with(context, first, path_string(context, root));
}

void path_prefix_problems_with(sercat_context *context, size_t first, const char *root)
{
    for (size_t i = first; root && strcmp(root, ".") != 0 && i < context->nproblems; i++) {
        const char *rest = context->problems[i].path;
        if (!rest || context->problems[i].has_full_path)
            continue;
        if (strcmp(rest, ".") == 0 || strncmp(rest, ".[", 2) == 0)
            rest++;
        context->problems[i].path = context_printf(context, "%s%s", root, rest);
    }
}

const struct path *path_keep_step(sercat_context *context, const struct path *step)
{
    return step ? context_copy(context, step, sizeof *step) : NULL;
}

const struct path *path_keep(sercat_context *context, const struct path *path)
{
    if (!path)
        return NULL;
    struct path step = *path;
    step.parent = path_keep(context, path->parent);
    return path_keep_step(context, &step);
}
