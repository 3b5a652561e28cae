/*
 * Paths as users type them, for --path and --ignore: .a.b[2], ."two words", .["x"], .[-1], .w[0:3].
 * A path may match many values: [] is every item or member, .. is any depth, and * in a name is any
 * text, unless the record has a member of exactly that name.
 *
 * A path goes through references (references.h), and reaches joined names (names.h) where no
 * nested member has the name.
 */
#ifndef SERCAT_TREE_SELECTOR_H
#define SERCAT_TREE_SELECTOR_H

#include "tree/path.h"

enum selector_step_kind {
    SELECTOR_MEMBER,
    SELECTOR_PATTERN, /* a name with * */
    SELECTOR_INDEX,
    SELECTOR_SLICE,
    SELECTOR_EVERY,
    SELECTOR_DESCENT /* .. */
};

struct selector_bound {
    uint64_t distance;
    bool is_from_end;
};

struct selector_step {
    enum selector_step_kind kind;
    name_id name;
    struct selector_bound first; /* of an index or a slice */
    struct selector_bound end;
};

struct selector {
    const struct selector_step *steps;
    size_t nsteps;
};

/* What follows the first step. */
static inline struct selector selector_rest(struct selector selector)
{
    return (struct selector){selector.steps + 1, selector.nsteps - 1};
}

const struct selector *selector_parse(sercat_context *context, const char *text);

/* Takes one step from the start of a path, into a zeroed struct. False if there is none. */
bool selector_parse_step(struct text *rest, struct selector_step *step);

/* ---- selector.c. Each match is a view of its own, as excerpt.h describes. ---- */

/* Returns whether to go on. The match and its path are valid only until it returns. */
typedef bool selector_visitor(const sercat_node *match, const struct path *path, void *state);

/*
 * Visits the matches in a view. Below a wildcard, a value that lacks the rest of the path is passed
 * over. It is an error if nothing matches, unless that is only because lists are empty.
 */
bool selector_each(sercat_context *context, const struct selector *selector,
                   const sercat_node *view, selector_visitor *visit, void *state);

/*
 * What a selector matches, as one tree that lives as long as the context, with its *path. With a
 * wildcard, that is the view without all that does not match, and *path is the root. An item that
 * is left out before one that is kept becomes a gap, which is null. For spares_containers, see
 * struct excerpt.
 */
const sercat_node *selector_apply(sercat_context *context, const struct selector *selector,
                                  const sercat_node *view, bool spares_containers,
                                  const struct path **path);
bool selector_is_gap(const sercat_node *node);

/* Reports it, as selector_each() would, if nothing matches. */
bool selector_matches(sercat_context *context, const struct selector *selector,
                      const sercat_node *view);
/* Reports it if the view lacks what the selector names before its first wildcard. */
bool selector_check(sercat_context *context, const struct selector *selector,
                    const sercat_node *view);

/* ---- selector_block.c ---- */

/*
 * What a selector takes along the axes of one array, as nested lists without gaps. *path is that of
 * the array. NULL, without a report, if the selector is of another kind or does not fit.
 */
const sercat_node *selector_take_block(sercat_context *context, const struct selector *selector,
                                       const sercat_node *view, const struct path **path);

/* ---- selection.c: one step. To walk a tree with a selector, see matcher.h. ---- */

/*
 * Whether the next step is the exact name of a member. Then it is no pattern, and does not reach
 * joined names. A member does not count if it lacks the name that the step after asks for.
 */
bool selector_names_member(struct selector selector, const sercat_node *record);

enum selection_kind {
    SELECTION_NOTHING,
    SELECTION_ONE,
    SELECTION_EACH,
    SELECTION_SLICE /* the items together, as a list; the selector ends here */
};

/* The children of one list or record that the start of a selector takes. */
struct selection {
    enum selection_kind kind;
    name_id name; /* of the member, or a pattern for each; NAME_NONE for all */
    uint64_t first;
    uint64_t end;
    struct selector rest;
};

/* For a node of a kind, which has nitems children. Except for a list, selector must have a step. */
struct selection selection_make(struct selector selector, enum sercat_kind kind, uint64_t nitems);
/* Whether it takes that item of a list. */
bool selection_has(const struct selection *selection, uint64_t index);
/* The child or the slice that it takes, which lives as long as the context; NULL if none. */
const sercat_node *selection_take(sercat_context *context, const struct selection *selection,
                                  const sercat_node *container);
/* The step to that. */
struct path selection_step(const struct path *parent, const struct selection *selection);

#endif
