/* Changing some values of an archive, and nothing else. */
#ifndef SERCAT_SET_SET_H
#define SERCAT_SET_SET_H

#include "pipeline/archive.h"

struct assignment {
    const struct selector *selector;
    const sercat_node *value;
};

struct assignments {
    const struct assignment *items;
    size_t nitems;
};

/*
 * Makes the assignments in order, in an archive that was loaded with keep_stored, and leaves it
 * ready to be saved. saving tells how that will be done, and may get the bytes to be written.
 */
bool set_values(struct archive *archive, struct assignments assignments, struct saving *saving);

/* ---- assignment.c ---- */

/*
 * The steps of a path in a view, from the root on. One more follows them, so the parent of the
 * first is always the path so far.
 */
struct steps {
    struct path *items;
    size_t nitems;
};

static inline struct steps steps_after(struct steps steps, size_t nsteps)
{
    return (struct steps){steps.items + nsteps, steps.nitems - nsteps};
}

/* What takes the new values. old is NULL for a new member. */
struct sink {
    bool (*put)(void *state, const sercat_node *old, struct steps steps, const sercat_node *value);
    void *state;
    bool divides_lists; /* it takes a list of the old length item by item, as it does a record */
};

/* Gives the sink a value for each match in a view. Stops and fails if the sink does. */
bool assignment_apply(sercat_context *context, struct assignment assignment,
                      const sercat_node *view, const struct sink *sink);

/* ---- links.c ---- */

/* Steps that are being collected. The caller frees items. */
struct route {
    struct path *items;
    size_t nitems;
    size_t capacity;
};

void route_add(struct route *route, struct path step);

/*
 * The child that a step leads to. The step's index is only a hint for a member, and is corrected.
 * NULL if there is no such child, or if it cannot hold a name or a reference.
 */
const sercat_node *route_child(const sercat_node *node, struct path *step);

/* Changes a route so that it reaches its place without going through a link of a container. */
void links_follow(sercat_context *context, const sercat_node *view, struct route *route);
/* Gives each link of an edited view the values of its target. */
void links_refresh(sercat_context *context, sercat_node *view);

/* ---- replace.c: changing a view or a stored tree ---- */

struct editor {
    sercat_context *context;
    sercat_node *tree;
    explain_hook *explain;    /* if the tree is a stored one; NULL for a view */
    bool keeps_types;         /* otherwise a declaration will give them */
    const sercat_node *value; /* that is being put */
    bool may_add;             /* it is a new member */
    struct hash_table nedits; /* of each array that has been edited, by the address of its packed */
};

/* The put of a sink whose state is an editor. */
bool editor_put(void *state, const sercat_node *old, struct steps steps, const sercat_node *value);

/* ---- replace_items.c ---- */

/* The same below a typed array, which becomes another that shares the rest of its items. */
bool editor_replace_items(struct editor *editor, sercat_node *array, struct steps steps,
                          const sercat_node *value);

/* ---- patch.c ---- */

/*
 * The quick way for a declared binary: sets saving->bytes to its own, with those of the new values
 * in their places. False, without a report, unless each value is made of numbers, booleans and
 * strings, and has no say in how the rest is read.
 */
bool patch_binary(struct archive *archive, struct assignments assignments, struct saving *saving);

#endif
