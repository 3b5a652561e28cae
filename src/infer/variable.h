/* The unknowns of a pair of twins: for each shape, one option that must suit all its values. */
#ifndef SERCAT_INFER_VARIABLE_H
#define SERCAT_INFER_VARIABLE_H

#include "infer/model.h"

/*
 * An option is a number of bytes for a bitset, and otherwise some storages that differ only in
 * sign; the likelier come first. A shape that is no variable has ONLY_OPTION.
 */
#define NO_OPTION 0
#define ONLY_OPTION 1

/* A set of options has a bit for each of the first 32. */
#define OPTION_SET_SIZE 32

/* The same member of records that look alike: what suited one is tried first for the others. */
struct family {
    unsigned option;
    bool is_certain;
};

struct variable {
    struct family *family;
    uint32_t likely; /* the set of options that the values next to it leave */
    unsigned option;
    size_t level; /* how many choices the search had once it made this one; 0 before */
    unsigned solution;
};

/* Gives a variable to every shape whose storage is not settled. */
void variable_add_all(struct model *model);

/* One more than the last option. */
unsigned variable_noptions(const struct shape *shape);
/* Whether the text alone leaves an option possible. */
bool variable_allows(const struct shape *shape, unsigned option);

/* Of a scalar, or of a list's count. */
uint32_t variable_storages(const struct shape *shape, unsigned option);

/* Steps past a value if the binary has it next under an option. */
bool variable_match(struct reader *reader, const struct shape *shape, unsigned option,
                    const sercat_node *value);

/* Whether a value is zero bytes at any width. */
bool variable_is_zero(const sercat_node *value);

#endif
