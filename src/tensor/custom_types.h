/* The custom types of a view's tensors, for sercat types and for a declaration without a root. */
#ifndef SERCAT_TENSOR_CUSTOM_TYPES_H
#define SERCAT_TENSOR_CUSTOM_TYPES_H

#include "declaration/declaration.h"

struct custom_types {
    const sercat_node *node; /* as a descriptor has them */
    const struct declaration *declaration;
    const sercat_element **stored; /* as layout_write_offsets() takes it */
};

/* Whether a checked tree has a descriptor anywhere, with or without arrays. */
bool custom_types_have_descriptor(const sercat_node *tree);

/*
 * Those that all descriptors in a view have in common. If there are none, they are derived from the
 * view's arrays of records. Reports if there are several to choose from, or none at all.
 */
bool custom_types_find(sercat_context *context, const sercat_node *view,
                       struct custom_types *types);

/* Reports where a descriptor in a checked tree disagrees with a declared type of the same name. */
bool custom_types_check(sercat_context *context, const sercat_node *tree,
                        const struct declaration *declaration);

#endif
