/* Paths as users type them, for --path and --ignore: .a.b[2], ."two words", .["x"], .[-1]. */
#ifndef SERCAT_TREE_SELECTOR_H
#define SERCAT_TREE_SELECTOR_H

#include "tree/path.h"

enum selector_step_kind {
    SELECTOR_MEMBER,
    SELECTOR_INDEX,
    SELECTOR_INDEX_FROM_END, /* [-index] */
    SELECTOR_EVERY           /* [], which selector_apply() refuses */
};

struct selector_step {
    enum selector_step_kind kind;
    name_id name;
    uint64_t index;
};

struct selector {
    const struct selector_step *steps;
    size_t nsteps;
};

const struct selector *selector_parse(sercat_context *context, const char *text);

/*
 * The node that a selector names in a view; an error if there is none. *path becomes its path,
 * which lives as long as the context.
 */
const sercat_node *selector_apply(sercat_context *context, const struct selector *selector,
                                  const sercat_node *view, const struct path **path);

#endif
