/*
 * The one stage between a view and its user. In this order it takes a part (--path), renames
 * values, leaves some out and casts floats. No step reads an array.
 */
#ifndef SERCAT_PIPELINE_EDITS_H
#define SERCAT_PIPELINE_EDITS_H

#include "tree/rename.h"
#include "tree/selector.h"

struct archive;

/* What follows the archive's selector. */
struct edits {
    struct renames renames;
    const struct selector *ignored;
    size_t nignored;
    enum sercat_type dtype; /* or SERCAT_TYPE_NONE */
};

/* Whether an archive is read with a selector or any other edit, and so is not its stored tree. */
bool edits_exist(const struct archive *archive);

/* Does them all, for archive_view(), and sets the archive's path. */
const sercat_node *edits_apply(struct archive *archive, const sercat_node *view);

/*
 * An ignored path as it leads from the part that a selector takes, which may be NULL. It leads from
 * the root if it begins with the selector's steps, and otherwise from that part already.
 */
struct selector edits_ignored_in(const struct selector *part, struct selector ignored);

/*
 * Renames the views of two archives that will be compared: the old one, or else the new one or
 * both, if more of their names then pair.
 */
bool edits_rename_pair(struct archive *old_archive, struct archive *new_archive,
                       struct renames renames);

/* ---- dtype.c: --dtype, which gives every array of floats one type ---- */

/* The type that --dtype may be given by that name, or SERCAT_TYPE_NONE. */
enum sercat_type dtype_named(const char *name);

/* A view whose arrays are cast when they are read. NULL on failure. */
const sercat_node *dtype_apply(const struct archive *archive, const sercat_node *view);

#endif
