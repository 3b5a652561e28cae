/* What the files of this directory share while they walk two views. */
#ifndef SERCAT_DIFF_COMPARISON_H
#define SERCAT_DIFF_COMPARISON_H

#include "diff/diff.h"
#include "diff/pairing.h"
#include "tensor/tensor.h"

/* The steps of an ignored path that have yet to match. */
struct ignored_path {
    struct selector rest;
    bool is_exact; /* the next step has a *, but a member has just that name */
};

struct comparison {
    struct archive *old_archive;
    struct archive *new_archive;
    const sercat_node *old_view; /* with its names joined or nested as the new view has them */
    const struct diff_rules *rules;
    diff_listener *listener;
    void *state;
    bool is_over; /* the listener asked to stop, or there was a problem */
    bool has_failed;
    bool has_matched; /* the selector has led somewhere */
    bool seeks_nonfinite;
    struct buffer selected; /* under --strict: the paths that it led to, each ended by NUL */

    /* A stack, of which each location has a range. */
    struct ignored_path *ignored;
    size_t ignored_capacity;

    /* See references.c. */
    bool is_out_of_step; /* some record or map has had its children in another order */
    uint64_t nold_references;
    uint64_t nnew_references;
    struct hash_table visited; /* pairs of lists or records that have been compared */
    struct hash_table origins; /* from the new address of a list or record to its old one */
    struct hash_table targets; /* the members of records that references lead through */
    struct hash_table moves;   /* from an old address to the new one of the same value */
};

/* Where the walk is. A location points into itself and its parents, and must not outlive them. */
struct location {
    const struct path *path;
    struct path step;
    size_t depth;
    uint64_t old_address; /* see references.c */
    uint64_t new_address;
    struct selector selector; /* the steps of --path that are still ahead */
    bool is_match;            /* or inside one */
    bool is_one_of_many;      /* below a [] or * of it, where a side may lack what the other has */
    uint64_t nitems_around_slice; /* if step is a slice */
    size_t first_ignored;         /* the ignored paths that lead further down from here */
    size_t nignored;
    const sercat_node *map_entry; /* the innermost, or NULL */
    struct text node_name;
    bool is_logarithmic;
    bool is_in_piece; /* of a deferred list, whose nodes do not last */
    bool is_group;    /* of a container, where "w@unit" belongs to "w" */
    bool lacks_names; /* further up, one side's members had no names */
    bool is_storage;  /* inside a tensor's descriptor, where a change is one of type */
};

/* ---- location.c ---- */

/* The location of a path from the root; false if it is ignored. Invalidates other locations. */
bool location_start(struct comparison *comparison, const struct path *path,
                    struct location *location);
/* Prepares for the steps to the members of two records. */
void location_open(struct comparison *comparison, struct location *location,
                   const sercat_node *old_value, const sercat_node *new_value);
/* As selection_has(). A path that ends at a dataset also takes its attributes. */
bool location_selects(const struct location *location, const struct selection *selection,
                      name_id label, uint64_t index);
/* Notes the label of the value at a location, if it has one. */
void location_label(const struct comparison *comparison, struct location *location,
                    const sercat_node *value);
/* Steps to a member, or else to item index of nitems. False if that is ignored. */
bool location_enter(struct comparison *comparison, const struct location *parent, name_id label,
                    uint64_t index, uint64_t nitems, struct location *child);
/* Completes a finding with its path, key and node name, and tells the listener. */
void location_report(struct comparison *comparison, const struct location *location,
                     struct finding finding);

/* ---- diff.c ---- */

/* Either value may be NULL, if only the other side has one. */
void compare_values(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value);
void compare_children(struct comparison *comparison, const struct location *location,
                      enum pairing_rule rule, const sercat_node *old_value,
                      const sercat_node *new_value);
/* Whether two values have children that can be paired. */
bool compare_can_pair(const struct location *location, const sercat_node *old_value,
                      const sercat_node *new_value);
/* The current items of a pairing. nitems counts the children of the side that gives its index. */
void compare_pair(struct comparison *comparison, const struct location *location,
                  const struct pairing *pairing, uint64_t nitems);
/* Under --strict, whether two equal values are untyped XML text that is spelt differently. */
bool compare_spellings(const struct comparison *comparison, sercat_node *old_value,
                       sercat_node *new_value);
/* Whether two scalars or packed arrays are known to be stored differently. Then says how. */
bool compare_types(const sercat_node *old_value, const sercat_node *new_value,
                   struct finding *finding);
/* Ends the walk, after a problem has been reported. */
void comparison_fail(struct comparison *comparison);

static inline bool comparison_has_references(const struct comparison *comparison)
{
    return comparison->nold_references > 0 || comparison->nnew_references > 0;
}

/* ---- Special values. Each does nothing and returns false for values of another kind ---- */

bool compare_arrays(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value);
/* Likewise for two deferred lists. */
bool compare_long_lists(struct comparison *comparison, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value);
bool compare_tensors(struct comparison *comparison, const struct location *location,
                     const sercat_node *old_item, const sercat_node *new_item);
bool compare_references(struct comparison *comparison, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value);
/* Compares what the stored trees hold and the views leave out, under the selected paths. */
void compare_bookkeeping(struct comparison *comparison);
/* Reports elements that differ in meaning. False if a value was not read. Either may be NULL. */
bool compare_storages(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value);
/* Follows the location's selector. Either value may be NULL. */
void compare_selected(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value);

/* The first number that is not finite in the new value, but was in the old, which may be NULL. */
bool nonfinite_search(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value,
                      struct nonfinite *found);

/* ---- blocks.c ---- */

/* Whether two nodes are packed vectors of one element type that hold equal bytes. */
bool blocks_are_identical(const struct comparison *comparison, const sercat_node *old_value,
                          const sercat_node *new_value);

/* Whether blocks_compare() takes two lists whose items have one shape. */
bool blocks_can_compare(const sercat_node *old_value, const sercat_node *new_value);

/* Tallies the differences in the items that both have. Their indexes start at first_index. */
void blocks_compare(const struct comparison *comparison, const struct diff_rules *rules,
                    const sercat_node *old_value, const sercat_node *new_value,
                    uint64_t first_index, struct tally *tally);

/* ---- entries.c ---- */

/* If any position differs, reports finding with a tally. */
void compare_entries(struct comparison *comparison, const struct location *location,
                     const struct tensor *old_tensor, const struct tensor *new_tensor,
                     struct finding finding);

/* ---- references.c ---- */

uint64_t references_count(const sercat_node *view);
uint64_t references_address(const struct path *path);
/* Advances a child's addresses, copied from its parent, to the pairing's items. */
void references_follow(struct comparison *comparison, const struct pairing *pairing,
                       struct location *child);
/*
 * Whether two lists or records have already been compared, through a reference. If the new one was
 * compared with a different old one, it has become shared, and that is reported.
 */
bool references_have_visited(struct comparison *comparison, const struct location *location,
                             const sercat_node *old_value, const sercat_node *new_value);

#endif
