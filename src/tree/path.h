/*
 * Where a value is, as a jq path into the plain view. A walker keeps one step on its stack for each
 * level, and pays for text only when it has something to say. NULL is the root.
 */
#ifndef SERCAT_TREE_PATH_H
#define SERCAT_TREE_PATH_H

#include "tree/cursor.h"

struct path {
    const struct path *parent;
    name_id name; /* NAME_NONE for an index */
    uint64_t index;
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
 * The step to child index (runs counted in full) of a container in a stored tree. It prints as the
 * view will have it: without pointer wrappers, and with an index where members become a list.
 */
static inline struct path path_stored(const struct path *parent, const sercat_node *container,
                                      uint64_t index)
{
    return (struct path){.parent = parent, .index = index, .stored = container};
}

/* Whether a member of a stored record is a step that the view leaves out. */
bool path_is_bookkeeping(name_id record, name_id member);

/* Appends ".a[2]", ".[\"two words\"]" or ".". Safe for a terminal. */
void path_format(const struct path *path, struct buffer *text);
/* The same, owned by the context. */
const char *path_string(sercat_context *context, const struct path *path);

/* As sercat_report(), which see for the result. position is usually a node's source. */
bool path_report(sercat_context *context, enum sercat_problem problem, const void *position,
                 const struct path *path, const char *format, ...) SERCAT_PRINTF(5, 6);

/* Puts root before the paths of the problems from first on, whose reporter saw only that part. */
void path_prefix_problems(sercat_context *context, size_t first, const struct path *root);

#endif
