/* What the files that parse a declaration share. */
#ifndef SERCAT_DECLARATION_PARSER_H
#define SERCAT_DECLARATION_PARSER_H

#include "base/suggest.h"
#include "declaration/declaration.h"

/* ---- builtin.c: the names that the language defines ---- */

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

/* ---- type_parser.c: type expressions, such as map[string,vector[Point]] ---- */

/* Where an expression stands. */
struct scope {
    sercat_context *context;
    const struct declaration *declaration;
    struct type *record; /* whose next member it describes, or NULL; a repeat marks its factors */
    const void *position;
    const struct path *path;
};

/* The type, not yet measured. Custom types need only have their names by now. */
struct type *type_parse(const struct scope *scope, struct text expression);

/* Whether an expression could refer to a custom type of this name. */
bool type_name_is_free(struct text name, bool is_binsparse);

/* ---- measure.c ---- */

/*
 * Measures every type and sets dependency_order. Reports types that contain themselves, and
 * abstract ones that are held by value. path is that of custom_types.
 */
bool measure_declaration(sercat_context *context, struct declaration *declaration,
                         const struct path *path);

/* The same for one more expression, which is at path. */
bool measure_expression(sercat_context *context, const struct declaration *declaration,
                        struct type *type, const struct path *path);

#endif
