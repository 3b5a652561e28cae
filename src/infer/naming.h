/* Readable, distinct names for classes. */
#ifndef SERCAT_INFER_NAMING_H
#define SERCAT_INFER_NAMING_H

#include "infer/model.h"

/* Where a class is first used. */
struct site {
    const char *owner; /* the class that has the member; NULL for the root */
    name_id member;
    size_t position;
    bool is_item; /* of a list, so that the member's name is a plural */
};

/*
 * A new name, from the class's own if that is known. taken has those given so far, each with the
 * last number that was appended to it.
 */
const char *naming_choose(struct model *model, struct hash_table *taken, const struct shape *shape,
                          const struct site *site);

#endif
