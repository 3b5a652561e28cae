/* From a descriptor and its arrays, wherever they were found, to a checked tensor. */
#ifndef SERCAT_FAMILIES_BINSPARSE_ASSEMBLE_H
#define SERCAT_FAMILIES_BINSPARSE_ASSEMBLE_H

#include "tensor/collection.h"
#include "tensor/descriptor.h"

struct parts {
    const struct path *path; /* of the tensor */
    const sercat_node *descriptor;
    const sercat_node *arrays; /* a record; what the format has no use for becomes a child */
    bool is_text;              /* the arrays are lists, and not datasets */
    struct collection attributes;
    struct collection children;
};

struct parts parts_start(sercat_context *context, const struct path *path);

/* Takes the descriptor and the attributes from a record, which may be a bare descriptor. */
void parts_set_document(struct parts *parts, const sercat_node *document);

/* Makes one list of the members that share a name, at any depth of a user's data, in place. */
bool assemble_merge_namesakes(sercat_context *context, sercat_node *node);

/* Checks all that needs no arrays. */
bool assemble_check_descriptor(const struct parts *parts);

/* Checks every rule, and makes the tensor's node. */
bool assemble_tensor(struct parts *parts, sercat_node *node);

#endif
