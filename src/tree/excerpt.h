/*
 * Making a view of some parts of another. Its references lead from its own root, and a shared
 * object that it would lack is shown in place of the first reference to it.
 */
#ifndef SERCAT_TREE_EXCERPT_H
#define SERCAT_TREE_EXCERPT_H

#include "tree/matcher.h"

/* Set the first two members, and zero the rest. */
struct excerpt {
    struct references *references; /* of the whole view */
    bool spares_containers;        /* references in attributes and datasets stay as they are */

    /* Private. */
    struct matcher ignored;
    struct pointer_table homes; /* from the address of a shared object to its new place */
    bool is_ignoring;
    bool has_failed;
};

/*
 * Notes that the value at old_path and address has path in the excerpt. It may become a reference.
 * The address of a slice is that of its list.
 */
void excerpt_keep(struct excerpt *excerpt, sercat_node *value, uint64_t address,
                  const struct path *old_path, const struct path *path);
/* Mends the references in the tree of all that was kept, and frees the excerpt. */
bool excerpt_finish(struct excerpt *excerpt, sercat_node *root);

/* These two do both steps. The first makes an excerpt of one value. */
bool excerpt_of(struct excerpt excerpt, sercat_node *value, uint64_t address,
                const struct path *old_path);
/* The whole view without what the selectors match. */
const sercat_node *excerpt_without(struct excerpt excerpt, const struct selector *ignored,
                                   size_t nignored);

#endif
