/*
 * Taking a record's members by name, each once, in the order that the caller wants, and perhaps
 * putting the record together again in that order. Runs stay whole where they can.
 */
#ifndef SERCAT_TREE_MATCH_H
#define SERCAT_TREE_MATCH_H

#include "base/hash_table.h"
#include "tree/path.h"

/* One member of the record or, if it is spread, a run or list whose items count as members. */
struct match_piece {
    sercat_node node;
    name_id label; /* of the next member to be taken */
    bool is_spread;
    bool counts_up; /* its members are valueN, value(N + 1), ... */
    uint64_t nitems;
    uint64_t ntaken;
};

/* With only its context set, it has no pieces and serves to put a record together. */
struct match {
    sercat_context *context;
    struct match_piece *pieces;
    size_t npieces;
    sercat_node *kept;
    size_t nkept;

    /* Private. */
    size_t next;
    bool has_counting; /* some pieces count up, so their labels change */
    struct hash_table by_label;
    struct cursor cursor;
    size_t kept_capacity;
    uint64_t nunnamed;
};

/* The items of a list count as members without names. End the match unless this fails. */
bool match_begin(struct match *match, sercat_context *context, sercat_node *container);
/* If the record is not NULL, it becomes the members that were kept. */
void match_end(struct match *match, sercat_node *record);

/* The piece after the member that was taken last, or NULL. */
struct match_piece *match_next(const struct match *match);
/* That one if it has the label, or else any other that has, or NULL. */
struct match_piece *match_find(struct match *match, name_id label);

/* Treats a list as several members of its name. Fails if another piece has that name too. */
bool match_spread(struct match *match, struct match_piece *piece);

/* The next member of a piece. */
sercat_node match_take(struct match *match, struct match_piece *piece);
/* Several members of a spread piece, as a typed run. They are taken even if that fails. */
bool match_take_run(struct match *match, struct match_piece *piece, uint64_t nitems,
                    enum sercat_type type, const struct path *path, sercat_node *run);

/* Appends a member to the record that match_end() makes. */
void match_keep(struct match *match, name_id label, sercat_node value);

#endif
