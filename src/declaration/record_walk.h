/* What apply_record.c and apply_member.c share. */
#ifndef SERCAT_DECLARATION_RECORD_WALK_H
#define SERCAT_DECLARATION_RECORD_WALK_H

#include "declaration/walker.h"

/* The work on a record whose members are not simply the declared ones in order. */
struct record_walk {
    struct walker *walker;
    const struct type *record;
    const sercat_node *node;
    const struct path *path;
    struct picker *given; /* the record's, a turn's or, for a merged base, the derived class's */
    struct picker output;
    struct hash_table declared_names; /* these two are filled when they are first needed */
    struct hash_table conditional_names;
    struct member_iterator iterator;
    int64_t nstand_ins; /* named members that were taken for unnamed ones, less the reverse */
    bool is_uncounted;  /* a repeat's count is unknown, so spare members are not reported */
};

/* The name that the current member's value index is expected under. */
name_id record_given_name(const struct record_walk *walk, uint64_t index);

/* Takes the current member's values from those given, types them, and adds them to the output. */
bool record_walk_values(struct record_walk *walk);

/* Reports that the current member has only nfound values, and returns false. */
bool record_report_missing(struct record_walk *walk, uint64_t nfound);

/* Reports the members that were given and not taken. */
bool record_check_all_taken(struct record_walk *walk);

#endif
