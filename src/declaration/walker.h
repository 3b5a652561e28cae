/* What the parts of apply_declaration() share. Each walk function checks and types one node in
 * place. */
#ifndef SERCAT_DECLARATION_WALKER_H
#define SERCAT_DECLARATION_WALKER_H

#include "declaration/cereal.h"
#include "declaration/walk.h"

struct walker {
    sercat_context *context;
    struct application application;
    const struct cereal_names *names;
    struct history history;
    size_t depth;              /* of the stored tree */
    struct lowering *lowering; /* for a view */
    bool has_lowered;          /* something was found that only a view has */
};

/* ---- apply.c ---- */

struct walker walker_start(sercat_context *context, const struct application *application);
bool walker_value(struct walker *walker, const struct type *type, sercat_node *node,
                  const struct path *path);
/* Reports that a node is not what was expected, and returns false. */
bool walker_mismatch(const struct walker *walker, const char *expected, const sercat_node *node,
                     const struct path *path);

/* ---- apply_record.c ---- */

/* is_derived: it is the target of a pointer that names its class. */
bool walker_record(struct walker *walker, const struct type *record, sercat_node *node,
                   const struct path *path, bool is_derived);

/* ---- apply_wrapper.c ---- */

bool walker_optional(struct walker *walker, const struct type *optional, sercat_node *node,
                     const struct path *path);
bool walker_variant(struct walker *walker, const struct type *variant, sercat_node *node,
                    const struct path *path);
bool walker_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                    const struct path *path);

/* ---- lower.c: the bookkeeping that a view lacks ---- */

struct lowering *lower_start(sercat_context *context);
void lower_end(struct lowering *lowering);
bool lower_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                   const struct path *path);
/* The sample's version of a class, of which node is the first value. */
bool lower_version(struct walker *walker, const struct type *record, const sercat_node *node,
                   const struct path *path, sercat_node *version);

#endif
