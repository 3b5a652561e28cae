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

/* ---- replace.c: changing a tree at a path of the view ---- */

struct editor {
    sercat_context *context;
    explain_hook *explain;    /* if the tree is a stored one; NULL for a view */
    bool keeps_types;         /* otherwise a declaration will give them */
    struct hash_table nedits; /* of each array that has been edited, by the address of its packed */
};

/*
 * The steps of a path from the root on, without slices. One more follows them, so the parent of the
 * first is always the path so far. Those that steps_of() returns are the caller's to free.
 */
struct steps {
    struct path *items;
    size_t nitems;
};

struct steps steps_of(const struct path *path);

/* Replaces the value at a path. If its last step names no member, that is added. */
bool editor_replace(struct editor *editor, sercat_node *root, const struct path *path,
                    const sercat_node *value);

/* ---- replace_items.c ---- */

/* The same below a typed array, which becomes another that shares the rest of its items. */
bool editor_replace_items(struct editor *editor, sercat_node *array, struct steps steps,
                          const sercat_node *value);

/* ---- patch.c ---- */

/*
 * The quick way for a declared binary: sets saving->bytes to its own, with those of the new values
 * in their places. False, without a report, unless each value is a number, a boolean or a string
 * that has no say in how the rest is read.
 */
bool patch_binary(struct archive *archive, struct assignments assignments, struct saving *saving);

#endif
