/* What the files of this directory share while they walk two views. */
#ifndef SERCAT_DIFF_COMPARISON_H
#define SERCAT_DIFF_COMPARISON_H

#include "diff/diff.h"
#include "diff/pairing.h"

struct comparison {
    struct archive *old_archive;
    struct archive *new_archive;
    const struct diff_rules *rules;
    diff_listener *listener;
    void *state;
    bool is_over; /* the listener has had enough, or there was a problem */
    bool has_failed;
    bool names_nodes; /* either archive is an SPN */

    /* A stack of what is left of the ignored paths: each place has a range of it. */
    struct selector *ignored;
    size_t ignored_capacity;

    /* See references.c. */
    bool is_out_of_step;
    uint64_t nold_references;
    uint64_t nnew_references;
    struct hash_table visited;
    struct hash_table origins; /* from the new address of a list or record to its old one */
    struct hash_table moves;   /* from an old address to the new one of the same value */
};

/* Where the walk is. A place points into itself and its parents, so it is not copied. */
struct place {
    const struct path *path;
    struct path step;
    size_t depth;
    uint64_t old_address; /* see references.c */
    uint64_t new_address;
    size_t first_ignored; /* the paths that lead further down from here */
    size_t nignored;
    const sercat_node *map_entry; /* the innermost, or NULL */
    struct text node_name;
    bool lacks_names; /* one side had none further up */
    bool is_storage;  /* the values here say how others are stored */
};

/* ---- place.c ---- */

/* The place of a path from the root. False if it is ignored. Any other place is lost. */
bool place_start(struct comparison *comparison, const struct path *path, struct place *place);
/* Steps to a member, or else to item index of nitems. False if that is ignored. */
bool place_enter(struct comparison *comparison, const struct place *parent, name_id label,
                 uint64_t index, uint64_t nitems, struct place *child);
/* Completes a finding with what its place knows, and tells the listener. */
void place_report(struct comparison *comparison, const struct place *place, struct finding finding);

/* ---- diff.c ---- */

/* Either value may be NULL, if only the other side has one. */
void compare_values(struct comparison *comparison, const struct place *place,
                    const sercat_node *old_value, const sercat_node *new_value);
void compare_children(struct comparison *comparison, const struct place *place,
                      enum pairing_rule rule, const sercat_node *old_value,
                      const sercat_node *new_value);
/* Whether two scalars or packed arrays are known to be stored differently. Then says how. */
bool compare_types(const sercat_node *old_value, const sercat_node *new_value,
                   struct finding *finding);
/* After a problem has been reported. */
void comparison_fail(struct comparison *comparison);

static inline bool comparison_has_schema(const struct archive *archive, const char *name)
{
    return archive->schema && strcmp(archive->schema->name, name) == 0;
}

static inline bool comparison_has_references(const struct comparison *comparison)
{
    return comparison->nold_references > 0 || comparison->nnew_references > 0;
}

/* ---- One file each. Those that return false did nothing, as the values are not their kind. ----
 */

bool compare_arrays(struct comparison *comparison, const struct place *place,
                    const sercat_node *old_value, const sercat_node *new_value);
bool compare_tensors(struct comparison *comparison, const struct place *place,
                     const sercat_node *old_value, const sercat_node *new_value);
bool compare_references(struct comparison *comparison, const struct place *place,
                        const sercat_node *old_value, const sercat_node *new_value);
/* Of the stored trees, as far as it lies under a path of the view. */
void compare_bookkeeping(struct comparison *comparison, const struct path *selected);

/* ---- references.c ---- */

uint64_t references_count(const sercat_node *view);
uint64_t references_address(const struct path *path);
/* Takes a child's addresses, which were its parent's, on to the pairing's items. */
void references_follow(struct comparison *comparison, const struct pairing *pairing,
                       struct place *child);
/*
 * Whether two lists or records have been compared before, by another way to them. It is a finding
 * if the new one was compared with another.
 */
bool references_have_visited(struct comparison *comparison, const struct place *place,
                             const sercat_node *old_value, const sercat_node *new_value);

#endif
