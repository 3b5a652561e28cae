#include "encodings/json/writer.h"

#include "encodings/json/scalars.h"
#include "tree/slices.h"

#define MAX_INDENT 4
#define USUAL_NSPACES 32
#define MAX_SEPARATOR_NBYTES (2 + MAX_INDENT * MAX_INDENT_DEPTH)

/* Consecutive children of one container: all of them, or a run. */
struct stretch {
    const struct json_dialect *dialect;
    const sercat_node *node;
    size_t depth;  /* of the children */
    bool is_first; /* nothing precedes it in its container */
    bool has_names;
    name_id name;    /* that a run's members share, or NAME_NONE if they count up */
    uint64_t number; /* from this */
};

static void write_container(sercat_output *output, const sercat_node *node,
                            const struct json_dialect *dialect, size_t depth);

static inline void write_value(sercat_output *output, const sercat_node *node,
                               const struct json_dialect *dialect, size_t depth)
{
    if (node_is_container(node))
        write_container(output, node, dialect, depth);
    else
        json_write_scalar(output, node, dialect);
}

static inline char *put_line_break(char *next, const struct json_dialect *dialect, size_t depth)
{
    size_t nspaces = dialect->indent * (depth < MAX_INDENT_DEPTH ? depth : MAX_INDENT_DEPTH);

    if (dialect->indent == 0)
        return next;
    *next++ = '\n';
    /* A fixed size takes no call. */
    if (nspaces <= USUAL_NSPACES)
        memset(next, ' ', USUAL_NSPACES);
    else
        memset(next, ' ', nspaces);
    return next + nspaces;
}

/* Writes what stands before child index, and leaves room for two short things after it. */
static inline void begin_child(sercat_output *output, const struct stretch *stretch, uint64_t index)
{
    const struct json_dialect *dialect = stretch->dialect;
    char *next = output_reserve(output, MAX_SEPARATOR_NBYTES + 2 * JSON_SHORT_NBYTES);

    if (index > 0 || !stretch->is_first) {
        *next++ = ',';
        if (dialect->indent == 0 && !dialect->is_tight)
            *next++ = ' ';
    }
    output->next = put_line_break(next, dialect, stretch->depth);
}

static inline void write_run_name(sercat_output *output, const struct stretch *stretch,
                                  uint64_t index)
{
    if (stretch->name != NAME_NONE)
        json_write_name(output, stretch->name, stretch->dialect);
    else
        output->next =
            json_format_numbered_name(output->next, stretch->number + index, stretch->dialect);
}

static void write_vector_slice(sercat_output *output, uint64_t first, uint64_t end,
                               const void *state)
{
    const struct stretch *stretch = state;

    for (uint64_t i = first; i < end; i++) {
        sercat_node item = array_vector_item(stretch->node, i);
        begin_child(output, stretch, i);
        if (stretch->has_names)
            write_run_name(output, stretch, i);
        output->next =
            json_format_number(output_reserve(output, JSON_SHORT_NBYTES), &item, stretch->dialect);
    }
}

static void write_slice(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct stretch *stretch = state;
    struct cursor cursor = cursor_start_at(stretch->node, first);

    for (uint64_t i = first; i < end && output->error_number == 0 && cursor_next(&cursor); i++) {
        begin_child(output, stretch, i);
        if (node_kind(stretch->node) == SERCAT_RECORD)
            json_write_name(output, cursor.label, stretch->dialect);
        else if (stretch->has_names)
            write_run_name(output, stretch, i);
        write_value(output, cursor.item, stretch->dialect, stretch->depth);
    }
}

static void write_stretch(sercat_output *output, const struct stretch *stretch)
{
    output_slice_writer *writer = array_as_vector(stretch->node) ? write_vector_slice : write_slice;

    slices_write(output, stretch->node, writer, stretch);
}

/* Children that are nodes, which may be runs, one after another. */
static void write_nodes(sercat_output *output, const struct stretch *whole)
{
    const sercat_node *container = whole->node;
    struct stretch stretch = *whole;
    uint64_t nunnamed = 0;

    for (uint32_t i = 0; i < node_length(container); i++) {
        const sercat_node *child = &node_parts(container)[i];
        bool is_numbered = name_is_numbered(node_name(child));
        stretch.node = child;
        stretch.name = is_numbered ? NAME_NONE : node_name(child);
        stretch.number = is_numbered ? node_name(child) - NAME_VALUE0 : nunnamed;
        if (node_has(child, NODE_RUN)) {
            write_stretch(output, &stretch);
        } else {
            begin_child(output, &stretch, 0);
            if (stretch.has_names)
                write_run_name(output, &stretch, 0);
            write_value(output, child, stretch.dialect, stretch.depth);
        }
        nunnamed += node_name(child) == NAME_NONE ? node_width(child) : 0;
        stretch.is_first &= node_width(child) == 0;
    }
}

static void write_container(sercat_output *output, const sercat_node *node,
                            const struct json_dialect *dialect, size_t depth)
{
    bool is_record = node_kind(node) == SERCAT_RECORD;
    struct stretch stretch = {dialect, node, depth + 1, .is_first = true, .has_names = is_record};

    output_byte(output, is_record ? '{' : '[');
    if (node_has(node, NODE_PACKED) || slices_can_divide(node))
        write_stretch(output, &stretch);
    else
        write_nodes(output, &stretch);
    if (node_count(node) > 0)
        output->next = put_line_break(output_reserve(output, MAX_SEPARATOR_NBYTES), dialect, depth);
    output_byte(output, is_record ? '}' : ']');
}

void json_write(const sercat_node *tree, const struct json_dialect *dialect, sercat_output *output)
{
    write_value(output, tree, dialect, 0);
}
