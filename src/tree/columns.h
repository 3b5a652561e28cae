/*
 * The values of a deferred list, column by column. Code that does not care which item a value
 * belongs to, as statistics do not, gets them so without a node being made.
 */
#ifndef SERCAT_TREE_COLUMNS_H
#define SERCAT_TREE_COLUMNS_H

#include "tree/pieces.h"

/* The values that stand at one place in a stretch of items. */
struct column {
    name_id name; /* if they are members of records */
    uint64_t nvalues;

    /* Values of a fixed size lie side by side. */
    const sercat_element *element; /* NULL for any others */
    char *data;

    enum sercat_kind kind; /* of the others: records, lists or strings */
    struct column *parts;  /* one for each member of the records, or one for the lists' items */
    size_t nparts;
    uint64_t min_length; /* of the lists */
    uint64_t max_length;
    sercat_node first; /* of the strings */
};

typedef void column_visitor(const struct column *items, void *state);

/*
 * Visits the items of a deferred list in stretches, as list_visit() does. Returns false, and does
 * nothing, if the list has no columns.
 */
bool columns_visit(const sercat_node *list, column_visitor *visitor, void *state);

#endif
