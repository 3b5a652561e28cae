/*
 * Paths as users type them, for --path and --ignore: .a.b[2], ."two words", .["x"], .[-1], .w[0:3].
 * A path may match many values: [] is every item or member, and * in a name is any text, unless
 * the record has a member of exactly that name.
 */
#ifndef SERCAT_TREE_SELECTOR_H
#define SERCAT_TREE_SELECTOR_H

#include "tree/path.h"

enum selector_step_kind {
    SELECTOR_MEMBER,
    SELECTOR_PATTERN, /* a name with * */
    SELECTOR_INDEX,
    SELECTOR_SLICE,
    SELECTOR_EVERY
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

const struct selector *selector_parse(sercat_context *context, const char *text);

/* Returns whether to go on. The match and its path are valid only until it returns. */
typedef bool selector_visitor(const sercat_node *match, const struct path *path, void *state);

/*
 * Visits the matches in a view. Below [] or *, a value that lacks the rest of the path is passed
 * over. It is an error if nothing matches, unless that is only because lists are empty.
 */
bool selector_each(sercat_context *context, const struct selector *selector,
                   const sercat_node *view, selector_visitor *visit, void *state);

/*
 * What a selector matches, as one tree that lives as long as the context, with its *path. With
 * [] or *, that is the view without all that does not match, and *path is the root. An
 * item that is left out before one that is kept becomes a gap, which is null.
 */
const sercat_node *selector_apply(sercat_context *context, const struct selector *selector,
                                  const sercat_node *view, const struct path **path);
bool selector_is_gap(const sercat_node *node);

/* ---- For those that walk a tree themselves ---- */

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
/* Narrows a pattern to the member of exactly that name, if the record has one. */
void selection_prefer_exact(struct selection *selection, const sercat_node *record);
bool selection_has_name(const struct selection *selection, struct text name);
/* label is NAME_NONE for an item of a list. */
bool selection_has(const struct selection *selection, name_id label, uint64_t index);
/* The child or the slice that it takes, which lives as long as the context; NULL if none. */
const sercat_node *selection_take(sercat_context *context, const struct selection *selection,
                                  const sercat_node *container);
/* The step to that. */
struct path selection_step(const struct path *parent, const struct selection *selection);

#endif
