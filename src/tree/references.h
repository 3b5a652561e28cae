/*
 * A view shows a shared object once, and has {"$ref": PATH} wherever else it is used.
 *
 * A walker tells places apart by their address, which is a hash of the path from the root. It
 * starts with references_root(), and takes address_after() at each step.
 */
#ifndef SERCAT_TREE_REFERENCES_H
#define SERCAT_TREE_REFERENCES_H

#include "base/hash_table.h"
#include "tree/path.h"

#define REFERENCE_NAME "$ref"

/* The string in a reference, or NULL if the node is none. */
const sercat_node *reference_path(const sercat_node *node);
/* A reference that borrows its path. */
sercat_node reference_to(sercat_context *context, const char *path);
/* Whether there is any in a tree. */
bool references_exist(const sercat_node *node);

/* What is known about the references of one view. Set the first two members, and zero the rest. */
struct references {
    sercat_context *context;
    const sercat_node *root;

    /* Private. */
    struct pointer_table objects; /* from the text of a path to where it leads */
    struct hash_table members;    /* of the records that paths have led through */
    struct hash_table marks;      /* from an address to what the scan found there */
    bool is_scanned;
};

void references_free(struct references *references);

/* No two views have the same addresses. */
static inline uint64_t references_root(const struct references *references)
{
    return hash_mix(0, (uintptr_t)references->root);
}

static inline uint64_t address_after(uint64_t address, const struct path *step)
{
    return hash_mix(hash_mix(address, step->name), step->name == NAME_NONE ? step->index : 0);
}

/* If *node is a reference that leads to an object, gives that and its address, and returns true. */
bool references_follow(struct references *references, const sercat_node **node, uint64_t *address);

/* Finds all references, once, and returns whether there are any. The next two need it. */
bool references_scan(struct references *references);
/* Whether a reference leads to this place. */
bool references_lead_to(const struct references *references, uint64_t address);
/* Whether there is a reference, or an object that one leads to, somewhere inside this place. */
bool references_lie_below(const struct references *references, uint64_t address);

#endif
