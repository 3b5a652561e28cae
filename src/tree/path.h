/*
 * Where a value is, as a jq path into the plain view. A walker keeps one step on its stack for each
 * level, and pays for text only when it has something to say. NULL is the root.
 */
#ifndef SERCAT_TREE_PATH_H
#define SERCAT_TREE_PATH_H

#include "tree/cursor.h"

struct path {
    const struct path *parent;
    name_id name;  /* NAME_NONE for an index */
    bool is_slice; /* of the items from index to end - 1 */
    uint64_t index;
    uint64_t end;
    const sercat_node *stored; /* see path_stored() */
};

static inline struct path path_member(const struct path *parent, name_id name)
{
    return (struct path){.parent = parent, .name = name};
}

static inline struct path path_index(const struct path *parent, uint64_t index)
{
    return (struct path){.parent = parent, .index = index};
}

/* The step to a cursor's item in a view. */
static inline struct path path_item(const struct path *parent, const struct cursor *cursor)
{
    return (struct path){.parent = parent, .name = cursor->label, .index = cursor->index};
}

/*
 * The step to child index (runs counted in full) of a container in a stored tree. Only when a
 * message needs it is it turned into steps of the view, by the context's explain hook.
 */
static inline struct path path_stored(const struct path *parent, const sercat_node *container,
                                      uint64_t index)
{
    return (struct path){.parent = parent, .index = index, .stored = container};
}

/* How a member of a stored record stands among the others. */
struct member_position {
    name_id label;
    bool is_in_list;     /* the view shows the record as a list */
    bool has_namesakes;  /* then the view shows them as one list under their name */
    uint64_t occurrence; /* among its namesakes */
};

/* The view's path to such a member. It is made of steps. */
static inline const struct path *path_to_member(const struct path *parent,
                                                struct member_position member, struct path steps[2])
{
    /* Filled in where it lies: copying a struct that was just made stalls the processor. */
    steps[0] = (struct path){.parent = parent};
    if (member.is_in_list)
        steps[0].index = member.label - NAME_VALUE0;
    else
        steps[0].name = member.label;
    if (member.is_in_list || !member.has_namesakes)
        return &steps[0];
    steps[1] = path_index(&steps[0], member.occurrence);
    return &steps[1];
}

/* Copies that last as long as the context: of a path, or of a step whose parents already do. */
const struct path *path_keep(sercat_context *context, const struct path *path);
const struct path *path_keep_step(sercat_context *context, const struct path *step);

/* Appends one step to the text of its parent's path, which is empty for the root. */
void path_format_step(const struct path *step, struct buffer *text);

/* The trail to a child. parent is NULL for the root. */
sercat_trail path_trail(const sercat_trail *parent, const sercat_node *node, uint64_t index);

/* Without a hook, every value is ordinary data. */
static inline sercat_meaning path_explain(explain_hook *explain, const sercat_trail *value)
{
    return explain ? explain(value) : (sercat_meaning){0};
}

/* The path with its stored steps turned into steps of the view. The context owns new steps. */
const struct path *path_in_view(sercat_context *context, explain_hook *explain,
                                const struct path *path);

/* Appends ".a[2]", ".[\"two words\"]" or ".". Safe for a terminal. Not for stored steps. */
void path_format(const struct path *path, struct buffer *text);
/* The same for any path, owned by the context. */
const char *path_string(sercat_context *context, const struct path *path);

/* As sercat_report(), which see for the result. position is usually a node's source. */
bool path_report(sercat_context *context, enum sercat_problem problem, const void *position,
                 const struct path *path, const char *format, ...) SERCAT_PRINTF(5, 6);
/* Reports "expected EXPECTED, found VALUE" as SERCAT_INVALID, and returns false. */
bool path_report_mismatch(sercat_context *context, const sercat_node *value, const char *expected,
                          const struct path *path);

/* Puts root before the paths of the problems from first on, whose reporter saw only that part. */
void path_prefix_problems(sercat_context *context, size_t first, const struct path *root);
/* The same for a path that is already text, or NULL. */
void path_prefix_problems_with(sercat_context *context, size_t first, const char *root);

#endif
