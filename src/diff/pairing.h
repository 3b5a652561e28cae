/*
 * The children of two lists or records, side by side, in linear time:
 *
 *     struct pairing pairing;
 *     for (pairing_start(&pairing, ...); pairing_next(&pairing);)
 *         use(pairing.old_item, pairing.new_item);
 *     pairing_end(&pairing);
 */
#ifndef SERCAT_DIFF_PAIRING_H
#define SERCAT_DIFF_PAIRING_H

#include "tree/references.h"
#include "tree/selector.h"

/* --key: the members by which the items of lists are paired. */
struct pairing_keys {
    const name_id *names;
    size_t nnames;
    struct references *old_references; /* to look through items that are pointers; may be NULL */
    struct references *new_references;
};

/* Names and keys that repeat are paired in order. */
struct pairing_rule {
    enum {
        PAIR_BY_POSITION,
        PAIR_BY_NAME,
        PAIR_BY_KEY
    } kind;
    name_id key;                     /* the member of each item that is its key */
    const struct pairing_keys *keys; /* that it is one of; NULL for a map's {"key", "value"} */
};

extern const struct pairing_rule pairing_by_position;
extern const struct pairing_rule pairing_by_name;

struct pairing {
    const sercat_node *old_item; /* either may be NULL */
    const sercat_node *new_item;
    name_id label;        /* a name if either has one; NAME_NONE in a list */
    uint64_t index;       /* of the new item if there is one */
    uint64_t nitems;      /* the children of the side that gives the index */
    struct path old_step; /* to each item from its own container, if there are both */
    struct path new_step;
    struct pairing_rule rule;

    /* Private. */
    sercat_context *context;
    bool is_out_of_step; /* items have had to be looked up among the candidates */
    unsigned hashing;    /* of keys: enum equal_hashing */
    uint64_t nold;
    uint64_t nnew;
    uint64_t old_end;
    uint64_t new_end;
    struct cursor old_cursor;
    struct cursor new_cursor;
    struct candidate *candidates;
    size_t ncandidates;
    size_t next_added;
    struct hash_table by_hash;
};

/* Whether a list or record has children, and none has a name. */
bool pairing_lacks_names(const sercat_node *container);

/* The rule that suits two lists or records. */
struct pairing_rule pairing_choose(const struct pairing_keys *keys, const sercat_node *old_value,
                                   const sercat_node *new_value);

/* context is the new value's. */
void pairing_start(struct pairing *pairing, sercat_context *context, struct pairing_rule rule,
                   const sercat_node *old_value, const sercat_node *new_value);
/* Before the first step: leaves out the items of two lists that are not selected. */
void pairing_narrow(struct pairing *pairing, const sercat_node *old_list,
                    const struct selection *old_items, const sercat_node *new_list,
                    const struct selection *new_items);
bool pairing_next(struct pairing *pairing);
void pairing_end(struct pairing *pairing);

/* Whether the items that a caller has set may be a pair under the rule, which it has set too. */
bool pairing_is_right(sercat_context *context, const struct pairing *pairing);

/* Under PAIR_BY_KEY, the key of the current items. It may live in scratch. */
const sercat_node *pairing_key(const struct pairing *pairing, struct cursor *scratch);

#endif
