/* Collecting the children of a small list or record, in a context's memory. */
#ifndef SERCAT_TREE_COLLECTION_H
#define SERCAT_TREE_COLLECTION_H

#include "tree/path.h"

/* Set the context and zero the rest. */
struct collection {
    sercat_context *context;
    sercat_node *nodes;
    size_t nnodes;
    size_t capacity;
};

/* The node may be a cursor's item. */
void collection_add(struct collection *collection, name_id name, sercat_node node);
void collection_add_string(struct collection *collection, const char *name, const char *string);
/* Adds every member of a record, under its label. */
void collection_add_all(struct collection *collection, const sercat_node *record);

/* Renames members that repeat a name. It warns, unless a group or dataset follows an attribute. */
void collection_rename_repeats(struct collection *collection, const struct path *path);

sercat_node collection_record(const struct collection *collection);
sercat_node collection_list(const struct collection *collection);
/* A list or record of the collection that keeps the name, source and role of the original. */
sercat_node collection_like(const struct collection *collection, const sercat_node *original,
                            enum sercat_kind kind);

#endif
