/* How the files of this folder turn a descriptor and its arrays into a checked tensor. */
#ifndef SERCAT_FAMILIES_BINSPARSE_PARTS_H
#define SERCAT_FAMILIES_BINSPARSE_PARTS_H

#include "tensor/descriptor.h"
#include "tree/collection.h"

/* ---- The types that a descriptor declares for its arrays ---- */

struct data_types {
    const sercat_element *value; /* under C's rules */
    size_t narrays;
    struct array_slot slots[DESCRIPTOR_MAX_ARRAYS];
    const sercat_element *elements[DESCRIPTOR_MAX_ARRAYS];
};

/*
 * Checks data_types and custom_types in the record that a descriptor was parsed from, and gives the
 * descriptor's value type its usual spelling.
 */
bool data_types_parse(sercat_context *context, const sercat_node *node,
                      struct descriptor *descriptor, const struct path *path,
                      struct data_types *types);

/* The position of an array's slot; narrays if there is none. */
size_t data_types_find(const struct data_types *types, name_id name);

/* ---- Arrays ---- */

/*
 * These two give an array its declared type, as a vector of adjacent items in which complex values
 * are interleaved floats and records follow C's rules. A dataset must be stored with that type.
 */
bool arrays_from_dataset(sercat_context *context, const sercat_node *dataset,
                         const sercat_element *declared, const struct path *path,
                         sercat_node *vector);

/* From the text form, where the declared type says how to read each item. */
bool arrays_from_list(sercat_context *context, const sercat_node *list,
                      const sercat_element *declared, const struct path *path, sercat_node *vector);

/* ---- Tensors ---- */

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

/* Checks all that needs no arrays. */
bool assemble_check_descriptor(const struct parts *parts);

/* Checks every rule, and makes the tensor's node. */
bool assemble_tensor(struct parts *parts, sercat_node *node);

/* ---- Containers ---- */

/* The attribute that makes a group of the view a tensor, or NULL. */
const sercat_node *group_descriptor(const sercat_node *node);
/* Replaces a group that has one with its checked form. */
bool group_check_tensor(sercat_context *context, sercat_node *group, const struct path *path);

#endif
