/*
 * Following selectors along a walk, one step at a time. A walker has one matcher, and a match for
 * each level, which holds what is left of the selectors there:
 *
 *     struct match match = matcher_start(&matcher, selectors, nselectors);
 *     matcher_open(&matcher, &match, container);
 *     struct match inner = matcher_step(&matcher, &match, label, index, nitems);
 *
 * Matches form a stack: making one ends all that were made after its parent.
 */
#ifndef SERCAT_TREE_MATCHER_H
#define SERCAT_TREE_MATCHER_H

#include "tree/references.h"
#include "tree/selector.h"

/* A zeroed matcher is ready. */
struct matcher {
    bool takes_attributes; /* in a container's group, what matches "w" also matches "w@unit" */

    /* Private. */
    struct match_rest *rests;
    size_t capacity;
    struct pointer_table shared; /* see matcher_share() */
};

struct match {
    bool is_complete; /* a selector ends at this value */
    size_t nrests;    /* how many lead further down */

    /* Private. */
    size_t first;
    bool is_group;
};

struct match matcher_start(struct matcher *matcher, const struct selector *selectors,
                           size_t nselectors);
void matcher_free(struct matcher *matcher);

/* Prepares for the steps to a value's children. It may be called for two values that are paired. */
void matcher_open(struct matcher *matcher, struct match *match, const sercat_node *value);
/* The match of a member, or else of item index of nitems. */
struct match matcher_step(struct matcher *matcher, const struct match *parent, name_id label,
                          uint64_t index, uint64_t nitems);

/* The range of a value's children outside which none can match. A slice matches as a whole. */
struct selection matcher_range(const struct matcher *matcher, const struct match *match,
                               const sercat_node *value);
/* Whether the next step of any selector is that name. */
bool matcher_seeks(const struct matcher *matcher, const struct match *match, const char *name);
/* Equal for two matches that have the same steps left. */
uint64_t matcher_hash(const struct matcher *matcher, const struct match *match);

/* Whether a value is an array of numbers, in which no name can match. */
bool matcher_finds_no_names(const sercat_node *value);
/* Forgets the selectors that still need a name. */
void matcher_drop_names(struct matcher *matcher, struct match *match);

/*
 * What a selector matches inside a shared object is matched however the object is reached. The
 * first function works that out from the match of the root, after references_scan(). The second
 * adds it to the match of a place.
 */
void matcher_share(struct matcher *matcher, const struct match *root,
                   struct references *references);
void matcher_arrive(struct matcher *matcher, struct match *match, uint64_t address);

#endif
