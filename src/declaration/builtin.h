/* The built-in names of the declaration language. */
#ifndef SERCAT_DECLARATION_BUILTIN_H
#define SERCAT_DECLARATION_BUILTIN_H

#include "base/suggest.h"
#include "declaration/declaration.h"

/* What stands in the brackets after a name. */
enum arguments {
    ARGUMENTS_NONE,
    ARGUMENTS_SIZE,       /* [N] */
    ARGUMENTS_ITEM,       /* [T] */
    ARGUMENTS_ITEM_SIZE,  /* [T,N] */
    ARGUMENTS_ITEM_COUNT, /* [T,COUNT] */
    ARGUMENTS_PARTS,      /* [T], the type of both parts */
    ARGUMENTS_TWO,        /* [A,B] */
    ARGUMENTS_MANY        /* [T,...] */
};

struct builtin {
    const char *name;
    enum type_kind kind;
    enum sercat_type scalar;
    enum arguments arguments;
    bool is_in_binsparse;
    const char *parts[2]; /* cereal's names for the two members */
};

/* NULL if there is none. */
const struct builtin *builtin_named(struct text name);

/* Offers the names that a declaration may use, and knows what C++ calls some of them. */
void builtin_suggest(struct suggestion *suggestion, bool is_binsparse);

/* "[T,N]", for messages. */
const char *builtin_usage(const struct builtin *builtin);

#endif
