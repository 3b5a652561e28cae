/*
 * Going through the members of one value of a record type, for the binary reader and for apply.c:
 * how many values each stands for, what they are called, and where the view shows them.
 *
 *     for (struct roster roster = roster_start(...); roster_next(&roster);)
 */
#ifndef SERCAT_DECLARATION_ROSTER_H
#define SERCAT_DECLARATION_ROSTER_H

#include "declaration/declaration.h"

struct roster {
    const struct declared_member *member;
    const struct type *type; /* of its values: a repeat's item */
    uint64_t count;          /* of its values, after roster_count() */
    bool is_list;            /* the view shows the record as one */

    /* Private. */
    sercat_context *context;
    const struct type *record;
    const struct path *parent;
    uint64_t nunnamed;
    sercat_node *factors;
    struct path steps[2];
};

/* is_derived: the view gives the record a "$type", so it is no list there. */
struct roster roster_start(sercat_context *context, const struct type *record,
                           const struct path *path, bool is_derived);
bool roster_next(struct roster *roster);

/* Works out count. Reports a negative or huge one; is silent if a factor was never noted. */
bool roster_count(struct roster *roster);

/* Keeps the value of the current member, if a repeat counts by it. */
static inline void roster_note(struct roster *roster, const sercat_node *value)
{
    if (roster->member->is_factor)
        roster->factors[roster->member - roster->record->members] = *value;
}

/* The label of the current member's value index. */
name_id roster_label(const struct roster *roster, uint64_t index);

/* Its path, and that of all the values together. Each lasts until the next call. */
const struct path *roster_path(struct roster *roster, uint64_t index);
const struct path *roster_whole_path(struct roster *roster);

#endif
