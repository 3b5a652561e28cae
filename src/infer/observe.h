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

/* As cereal_find_pointer(), for one whose ids are in range and whose wrapper has nothing more. */
bool observe_find_pointer(const sercat_node *node, struct cereal_pointer *pointer);

/* ---- The members of a record ---- */

/* More alike members in a row than these surely come from a loop. */
#define MAX_SEPARATE_MEMBERS 4096
/* The value of any factor below zero: too large to be a count. */
#define NEGATIVE_FACTOR (UINT64_MAX - 1)

/* Consecutive members of a record, some of which may be runs. */
struct member_span {
    const sercat_node *nodes;
    size_t nnodes;
};

/* A part of a shape, and the members that it stands for in one instance. */
struct slot {
    struct shape_part part;
    struct member_span members;
    uint64_t earlier_count; /* the part's count before this instance */
    uint64_t value;         /* of a factor */
};

/* One record of a sample. Set rest and leave all else zero; free slots afterwards. */
struct sample_record {
    struct member_span rest; /* the members that have no slot yet */
    struct slot *slots;
    size_t nslots;
    size_t capacity;
};

/* Gives every member a slot, and adjusts the shape's parts. False if no rule explains a count. */
bool members_share(struct model *model, struct shape *shape, struct sample_record *instance);

/* Whether they have one name and could have one type, judging by their kinds alone. */
bool members_are_alike(struct member_span members);

/* ---- Rules: what decides how often the part after an instance's slots occurs ---- */

/* Those that give count now and earlier_count, unless LENGTH_UNKNOWN, in all earlier instances. */
struct rules rules_find(struct model *model, const struct sample_record *instance, uint64_t count,
                        uint64_t earlier_count);
/* Whether one of the rules gives count. */
bool rules_allow(struct rules rules, const struct sample_record *instance, uint64_t count);
/* Those that do. */
struct rules rules_narrow(struct model *model, struct rules rules,
                          const struct sample_record *instance, uint64_t count);
struct rules rules_intersect(struct model *model, struct rules rules, struct rules others);

/* Whether one of the rules is a product of factors that are all named like sizes. */
bool rules_are_announced(struct rules rules);

/* Sets the rule of each part. False if a count varies and no rule for it can be declared. */
bool rules_choose(struct shape *record);

/* The part that a name in the rule of a later part refers to, or NULL. */
const struct shape_part *rule_factor(const struct shape *record, const struct shape_part *part,
                                     name_id name);
bool rule_same(const struct rule *left, const struct rule *right);
/* Appends an expression such as "n_rows*n_cols" or "!hasParent". */
void rule_spell(const struct rule *rule, bool is_of_flag, struct buffer *text);

#endif
