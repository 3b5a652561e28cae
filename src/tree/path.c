#include "tree/path.h"

#include "tree/cereal_names.h"

#include <ctype.h>
#include <inttypes.h>

bool path_is_bookkeeping(name_id record, name_id member)
{
    const struct cereal_names *names = cereal_names();

    return record == names->ptr_wrapper || member == names->ptr_wrapper ||
           member == names->locked_ptr || member == names->polymorphic_id ||
           member == names->polymorphic_name || member == names->class_version;
}

static bool is_identifier(struct text name)
{
    for (size_t i = 0; i < name.nbytes; i++) {
        uint8_t byte = (uint8_t)name.bytes[i];
        if (byte != '_' && !(i == 0 ? isalpha(byte) : isalnum(byte)))
            return false;
    }
    return name.nbytes > 0;
}

static void put_index(struct buffer *steps, uint64_t index)
{
    buffer_printf(steps, "[%" PRIu64 "]", index);
}

static void put_member(struct buffer *steps, name_id name)
{
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);

    if (is_identifier(text)) {
        buffer_printf(steps, ".%s", text.bytes);
        return;
    }
    buffer_append_string(steps, "[");
    buffer_append_quoted(steps, text);
    buffer_append_string(steps, "]");
}

/* How the members of a stored record stand to one of them. */
struct census {
    uint64_t nnamesakes; /* itself included */
    uint64_t nearlier;   /* namesakes before it */
    bool any_named;
    uint64_t nunnamed;
};

static struct census take_census(const sercat_node *record, name_id label, uint64_t index)
{
    struct census census = {0};
    uint64_t start = 0;

    for (uint32_t i = 0; i < node_length(record); i++) {
        const sercat_node *child = &node_parts(record)[i];
        uint64_t width = node_width(child);
        name_id first =
            node_name(child) ? node_name(child) : NAME_VALUE0 | (name_id)census.nunnamed;
        uint64_t nmatches = first == label ? width : 0;
        if (name_is_numbered(first))
            nmatches = label >= first && label - first < width;
        census.nnamesakes += nmatches;
        if (start + width <= index)
            census.nearlier += nmatches;
        else if (start <= index && !name_is_numbered(first))
            census.nearlier += index - start;
        census.nunnamed += node_name(child) ? 0 : width;
        census.any_named |= node_name(child) && node_name(child) != cereal_names()->class_version;
        start += width;
    }
    return census;
}

/* The root stays a record, and so does the data of a derived class, which gets a "$type". */
static bool may_become_list(const struct path *step)
{
    uint64_t id;

    if (!step->parent)
        return false;
    const struct path *pointer = step->parent->parent;
    return node_name(step->stored) != cereal_names()->data || !pointer ||
           !node_get_unsigned(node_member(pointer->stored, "polymorphic_id"), &id) ||
           id == CEREAL_DECLARED_CLASS_ID;
}

static void put_stored_member(struct buffer *steps, const struct path *step)
{
    const sercat_node *record = step->stored;
    struct cursor cursor = cursor_start_at(record, step->index);

    if (!cursor_next(&cursor) || path_is_bookkeeping(node_name(record), cursor.label))
        return;
    struct census census = {.any_named = node_name(cursor.item) != NAME_NONE};
    if (node_has_nodes(record))
        census = take_census(record, cursor.label, step->index);
    if (!census.any_named && may_become_list(step)) {
        put_index(steps, cursor.label - NAME_VALUE0);
        return;
    }
    put_member(steps, cursor.label);
    if (census.nnamesakes > 1)
        put_index(steps, census.nearlier);
}

static void put_steps(struct buffer *steps, const struct path *path)
{
    if (!path)
        return;
    put_steps(steps, path->parent);
    if (path->stored && node_kind(path->stored) == SERCAT_RECORD)
        put_stored_member(steps, path);
    else if (path->name != NAME_NONE)
        put_member(steps, path->name);
    else
        put_index(steps, path->index);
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

const char *path_string(sercat_context *context, const struct path *path)
{
    struct buffer text = {0};

    path_format(path, &text);
    return context_take(context, &text);
}

bool path_report(sercat_context *context, enum sercat_problem problem, const void *position,
                 const struct path *path, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;

    if (!context_wants(context, problem))
        return true;
    path_format(path, &text);
    va_start(arguments, format);
    bool may_go_on = context_vreport(context, problem, position, text.bytes, format, arguments);
    va_end(arguments);
    buffer_free(&text);
    return may_go_on;
}

void path_prefix_problems(sercat_context *context, size_t first, const struct path *root)
{
    for (size_t i = first; root && i < context->nproblems; i++) {
        const char *rest = context->problems[i].path;
        if (!rest)
            continue;
        if (strcmp(rest, ".") == 0 || strncmp(rest, ".[", 2) == 0)
            rest++;
        context->problems[i].path =
            context_printf(context, "%s%s", path_string(context, root), rest);
    }
}
