/*
 * Loops. The body is first tried until all places that it writes are known. Each of those is
 * unknown at the start of a turn, unless every turn adds the same number to it: such a counter is
 * expressed by the number of the turn. Then the body is followed once more, for its entries.
 */
#ifndef SERCAT_CLANG_LOOP_H
#define SERCAT_CLANG_LOOP_H

#include "walk.h"

/* A place that the loop writes. */
struct change {
    const struct place *place;
    const struct term *before; /* its value before the loop, if it may be a counter */
    const struct term *token;  /* what stands for its value during a trial */
    wide step;
    bool is_counter;
};

struct loop {
    CXCursor variable; /* of the condition, or of a range */
    CXCursor condition;
    CXCursor increment;
    CXCursor body;
    bool tests_last;
    struct operand range;
    const struct term *range_size;

    struct path start;
    struct entry *entry;
    const struct term *turn;
    struct change *changes;
    size_t nchanges;

    /* What the latest turn did. */
    const struct term *holds; /* the condition */
    struct entry *test;
    struct places writes;
    bool test_has_effects;
    struct jump breaks;
    struct jump returns;
};

/* ---- loops.c ---- */

/* Follows the condition, the body and the increment once, from the current path. */
void loop_follow_turn(struct walk *walk, struct loop *loop);

/* ---- loop_changes.c ---- */

/* False if the trials do not settle. starts_true is set if the first test cannot fail. */
bool loop_find_changes(struct walk *walk, struct loop *loop, bool *starts_true);
/*
 * Replaces the changes by the writes of the latest turn, which was followed with the counters set.
 * Returns false if none of them is to the turn's own item, since nothing is gained then.
 */
bool loop_refine_changes(struct walk *walk, struct loop *loop);
/*
 * Goes back to the path before the loop, with all that its turns write unknown. turns is
 * TERM_EARLIER_TURNS at the start of a turn, or else TERM_UNKNOWN for any.
 */
void loop_forget_changes(struct walk *walk, struct loop *loop, enum term_kind turns);
/* Gives the counters their values after a number of turns. */
void loop_set_counters(struct walk *walk, const struct loop *loop, const struct term *nturns);

/* ---- loop_unroll.c. Both return false for any other loop. ---- */

/* For a loop such as for (auto *each : {&a, &b}). */
bool loop_unroll_list(struct walk *walk, CXCursor statement);
/* For a short loop whose condition is a constant in each turn. */
bool loop_unroll(struct walk *walk, const struct loop *loop);

#endif
