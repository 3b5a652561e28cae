/* Spelling a shape as a type expression, which names classes and notes doubts on the way. */
#ifndef SERCAT_INFER_SPELL_H
#define SERCAT_INFER_SPELL_H

#include "infer/model.h"

#define MAX_LISTED_DOUBTS 8

/* Where a class is first used. */
struct first_use {
    const char *owner; /* the class that has the member; NULL for the root */
    name_id member;
    size_t position;
    bool is_item; /* of a list, so that the member's name is a plural */
};

struct doubts {
    struct buffer places;
    size_t nplaces;
    uint64_t last_member;
};

struct emitter {
    struct model *model;
    struct shape **classes; /* those that have a name, in the order of their first use */
    size_t nclasses;
    size_t class_capacity;
    struct hash_table taken;
    struct shape *unknown; /* the one empty class that stands for all that no sample shows */
    struct shape *empty;   /* for an element of XML that turned out to be no list */

    /* The member that is being spelled. */
    struct first_use site;
    uint64_t nmembers;
    struct buffer text;
    struct doubts doubts[DOUBT_COUNT];
};

/* Appends to the emitter's text. */
void spell(struct emitter *emitter, struct shape *shape);

/* A class's name. One that had none joins the emitter's classes. */
const char *spell_class(struct emitter *emitter, struct shape *shape);

/*
 * A new name, from the class's own if that is known. taken has those given so far, each with the
 * last number that was appended to it.
 */
const char *naming_choose(struct model *model, struct hash_table *taken, const struct shape *shape,
                          const struct first_use *site);

#endif
