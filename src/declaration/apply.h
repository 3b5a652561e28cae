/*
 * Checking a tree that was read from text against a declaration. It is changed in place into the
 * typed stored tree: members in the declared order, and every value with its stored type.
 */
#ifndef SERCAT_DECLARATION_APPLY_H
#define SERCAT_DECLARATION_APPLY_H

#include "declaration/declaration.h"

struct application {
    const struct declaration *declaration; /* which has a root */
    bool is_xml;  /* then a list may look like a record, and an empty one like a string */
    bool is_view; /* the tree has no bookkeeping, and may have the shapes of the plain view */
    bool needs_versions;       /* otherwise a view stays without class versions */
    const sercat_node *sample; /* a stored tree that has the class versions for a view, or NULL */
};

/* Whether a tree has pointer wrappers or class versions, and so is no view. */
bool apply_finds_bookkeeping(const sercat_node *tree);

/* Reports every fault when validating. */
bool apply_declaration(sercat_context *context, const struct application *application,
                       sercat_node *tree);

#endif
