/* What the files of this directory share while they walk two views. */
#ifndef SERCAT_DIFF_COMPARISON_H
#define SERCAT_DIFF_COMPARISON_H

#include "diff/diff.h"
#include "diff/pairing.h"
#include "tensor/tensor.h"
#include "tree/matcher.h"
#include "tree/pieces.h"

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
    bool has_nonfinite;    /* one has been found, so only a NaN is still sought */
    struct buffer matches; /* under --strict: the paths that it led to, each ended by NUL */
    struct matcher selected;
    struct matcher ignored;
    struct pairing_keys keys;

    /* See shared.c. */
    bool has_references;
    struct references old_references;
    struct references new_references;
    struct pointer_table partners; /* from the address of a shared object to its pair */
    struct hash_table visited;     /* pairs of shared objects that have been compared */
};

/* Where the walk is. A location points into itself and its parents, and must not outlive them. */
struct location {
    const struct path *path;
    struct path step;
    size_t depth;
    uint64_t old_address; /* if there are references */
    uint64_t new_address;
    struct match selected; /* complete at a match of --path, and inside one */
    struct match ignored;
    uint64_t nitems_around_slice; /* if step is a slice */
    const sercat_node *key;       /* of the innermost item that is paired by one, or NULL */
    struct text node_name;
    bool is_logarithmic;
    bool lacks_names; /* further up, one side's members had no names */
    bool is_storage;  /* inside a tensor's descriptor, where a change is one of type */
};

/* A list that is gone through with piece_item(). */
struct list_side {
    const sercat_node *list;
    struct piece piece;
    struct cursor cursor;
};

/* Whether the rest of an array need not be compared. */
static inline bool has_seen_enough(const struct diff_rules *rules, const struct tally *tally)
{
    return rules->stops_at_first && tally->count > 0;
}

/* ---- location.c ---- */

/* The location of a path from the root; false if it is ignored. Invalidates other locations. */
bool location_start(struct comparison *comparison, const struct path *path,
                    struct location *location);
/* Prepares for the steps to the members of two records. */
void location_open(struct comparison *comparison, struct location *location,
                   const sercat_node *old_value, const sercat_node *new_value);
/* Forgets the paths that cannot lead into two arrays of numbers. Either value may be NULL. */
void location_narrow(struct comparison *comparison, struct location *location,
                     const sercat_node *old_value, const sercat_node *new_value);
/* Notes the label of the value at a location, if it has one. */
void location_label(const struct comparison *comparison, struct location *location,
                    const sercat_node *value);
/* Steps to a member, or else to item index of nitems. False if that is not to be compared. */
bool location_enter(struct comparison *comparison, const struct location *parent, name_id label,
                    uint64_t index, uint64_t nitems, struct location *child);
/*
 * Completes a finding with its path, key and node name, and tells the listener. A FINDING_CHANGED
 * that lacks one of its values becomes FINDING_ADDED or FINDING_REMOVED.
 */
void location_report(struct comparison *comparison, const struct location *location,
                     struct finding finding);

/* ---- diff.c ---- */

/* Either value may be NULL, if only the other side has one. */
void compare_values(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value);
void compare_children(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value);
/* Whether two values have children that can be paired. */
bool compare_can_pair(const struct location *location, const sercat_node *old_value,
                      const sercat_node *new_value);
/* Starts to pair the children of two values, by the rule that suits them. */
void comparison_pair(const struct comparison *comparison, struct pairing *pairing,
                     const sercat_node *old_value, const sercat_node *new_value);
/* The first compares the current items of a pairing. The second compares all, and ends it. */
void compare_pair(struct comparison *comparison, const struct location *location,
                  const struct pairing *pairing);
void compare_pairs(struct comparison *comparison, const struct location *location,
                   struct pairing *pairing);
/* Under --strict, whether two equal values are untyped XML text that is spelt differently. */
bool compare_spellings(const struct comparison *comparison, sercat_node *old_value,
                       sercat_node *new_value);
/* Whether two scalars or packed arrays are known to be stored differently. Then says how. */
bool compare_types(const sercat_node *old_value, const sercat_node *new_value,
                   struct finding *finding);
/* Ends the walk, after a problem has been reported. */
void comparison_fail(struct comparison *comparison);

/* ---- Special values. Each does nothing and returns false for values of another kind ---- */

bool compare_arrays(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value);
/* Compares the shapes of two arrays or tensors, and perhaps their types, but no item. */
bool compare_shapes(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value, bool with_types);
/* For two deferred lists. */
bool compare_long_lists(struct comparison *comparison, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value);
bool compare_tensors(struct comparison *comparison, const struct location *location,
                     const sercat_node *old_item, const sercat_node *new_item);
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

/* ---- shared.c ---- */

/* Before the walk: finds the references of both views, and pairs their shared objects. */
void shared_prepare(struct comparison *comparison, struct location *root);
/*
 * Replaces references by their objects, and gives the location their addresses. False if there is
 * no more to do here: the two have been compared before, or have been reported as different
 * objects. Either value may be NULL.
 */
bool shared_enter(struct comparison *comparison, struct location *location,
                  const sercat_node **old_value, const sercat_node **new_value);

#endif
