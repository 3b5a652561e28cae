/* cereal's binary encodings, and its schema: pointers, class versions and unnamed members. */
#ifndef SERCAT_FAMILIES_CEREAL_CEREAL_H
#define SERCAT_FAMILIES_CEREAL_CEREAL_H

#include "declaration/cereal.h"
#include "tree/path.h"

/* Factories. Without a declaration, a binary is read as Shogun's. */
const void *binary_encoding(void);
const void *binary_portable_encoding(void);
const void *cereal_schema(void);

extern const struct binary_form cereal_binary_form;

/* The hook explain of that schema. */
sercat_meaning cereal_explain(const sercat_trail *value);

/*
 * ---- pointers.c ----
 *
 * The first smart pointer to a shared target holds it, and later ones hold its id; the name of a
 * derived class is likewise given once. The view may visit them in another order than the file, so
 * uses are collected, and resolved when all definitions are known.
 */

/* A step of a path on the stack, which can be kept beyond the walk without copying all of it. */
struct path_step {
    struct path path;
    struct path_step *parent;
    struct kept_step *kept;
};

/* The definitions and uses of one kind of id. */
struct id_table {
    struct mention *mentions;
    size_t nmentions;
    size_t capacity;
};

/* Zeroed apart from the context, it is ready. */
struct pointers {
    sercat_context *context;
    struct id_table targets;
    struct id_table classes;
};

/*
 * Replaces the node of a pointer by null, by {"$ref": path}, or by its target, which is still as
 * stored. For a derived class, *class_id becomes the node of its polymorphic id, and otherwise
 * NULL.
 */
bool pointers_follow(struct pointers *pointers, const struct cereal_pointer *pointer,
                     sercat_node *node, struct path_step *step, const sercat_node **class_id);

/* Has pointers_resolve() make *name the string that a polymorphic id stands for. */
void pointers_use_class(struct pointers *pointers, const sercat_node *class_id,
                        struct path_step *step, sercat_node *name);

/* Fills in every path and class name, or reports the ids that lack a definition. */
bool pointers_resolve(struct pointers *pointers);
void pointers_free(struct pointers *pointers);

#endif
