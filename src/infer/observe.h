/* Walking a stored tree, to give every place in it a shape and to list what its twin must hold. */
#ifndef SERCAT_INFER_OBSERVE_H
#define SERCAT_INFER_OBSERVE_H

#include "infer/model.h"

/* Fails if a value does not fit what the shape held before. A run counts as each of its items. */
bool observe(struct model *model, struct shape *shape, const sercat_node *node,
             const struct path *path);

/* The same, for a node that is known to be a record or a pointer. */
bool observe_record(struct model *model, struct shape *shape, const sercat_node *node,
                    const struct path *path);
bool observe_pointer(struct model *model, struct shape *shape, const sercat_node *node,
                     const struct path *path);

bool observe_is_pointer(const sercat_node *node);

/* Fills in an unknown shape from a C++ type's name. That of a class only gets the name. */
void observe_type_name(struct model *model, struct shape *shape, name_id type_name);

/*
 * Members that a loop saved, and the earlier members that may give their count. A product is a set
 * of factors: bit k is the k-th latest integer member, and the bit after those is the literal 2,
 * for complex numbers. A set of products has bit p for product p.
 */

#define MAX_FACTORS 5

/* Consecutive members of a record, some of which may be runs. */
struct member_span {
    const sercat_node *nodes;
    size_t nnodes;
};

/* The latest integer members of a record, latest first. */
struct factors {
    size_t nfactors;
    name_id names[MAX_FACTORS];
    uint64_t values[MAX_FACTORS]; /* UINT64_MAX for what is no count */
};

/* The leading members that have this name. */
struct member_span repeats_group(struct member_span members, name_id name);
uint64_t repeats_count(struct member_span members);
/* Whether they could have one type, judging by their kinds alone. */
bool repeats_are_alike(struct member_span members);

/* Whether a member could be a factor. */
bool repeats_may_count(const sercat_node *member);
/* value is NULL if only the name matters. Of unnamed members, only the first can be a factor. */
void repeats_add_factor(struct factors *factors, name_id name, const sercat_node *value);

/* Those of some products that equal count. */
uint64_t repeats_narrow(uint64_t products, const struct factors *factors, uint64_t count);

/* Whether one of the products has only factors that are named like sizes. */
bool repeats_are_announced(uint64_t products, const struct factors *factors);

/* Appends the count of the repeat at a position in a record: "n_rows*n_cols", or a number. */
void repeats_spell_count(const struct shape *record, size_t position, struct buffer *text);

#endif
