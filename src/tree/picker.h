/*
 * Taking a record's members by name, each once, in the order that the caller wants, and perhaps
 * putting the record together again in that order. Runs stay whole where they can.
 */
#ifndef SERCAT_TREE_PICKER_H
#define SERCAT_TREE_PICKER_H

#include "base/hash_table.h"
#include "tree/path.h"

/* One member of the record or, if it is spread, a run or list whose items count as members. */
struct picker_part {
    sercat_node node;
    name_id label; /* of the next member to be taken */
    bool is_spread;
    bool counts_up; /* its members are valueN, value(N + 1), ... */
    uint64_t nitems;
    uint64_t ntaken;
};

/* With only its context set, it has no parts and serves to put a record together. */
struct picker {
    sercat_context *context;
    struct picker_part *parts;
    size_t nparts;
    sercat_node *kept;
    size_t nkept;

    /* Private. */
    size_t next;
    bool has_counting; /* some parts count up, so their labels change */
    struct hash_table by_label;
    struct cursor cursor;
    size_t kept_capacity;
    uint64_t nunnamed;
};

/* The items of a list count as members without names. End the picker unless this fails. */
bool picker_begin(struct picker *picker, sercat_context *context, sercat_node *container);
/* If the record is not NULL, it becomes the members that were kept. */
void picker_end(struct picker *picker, sercat_node *record);

/* The part after the member that was taken last, or NULL. */
struct picker_part *picker_next(const struct picker *picker);
/* Finds the part whose next member has this label, trying that one first. NULL if there is none. */
struct picker_part *picker_find(struct picker *picker, name_id label);

/* Treats a list as several members of its name. Fails if another part has that name too. */
bool picker_spread(struct picker *picker, struct picker_part *part);

/* The next member of a part. */
sercat_node picker_take(struct picker *picker, struct picker_part *part);
/* Several members of a spread part, as a typed run. They are taken even if that fails. */
bool picker_take_run(struct picker *picker, struct picker_part *part, uint64_t nitems,
                     enum sercat_type type, const struct path *path, sercat_node *run);

/* Appends a member to the record that picker_end() makes. */
void picker_keep(struct picker *picker, name_id label, sercat_node value);

#endif
