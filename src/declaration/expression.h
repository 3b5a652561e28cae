/* Type expressions, such as map[string,vector[Point]], for declaration.c. */
#ifndef SERCAT_DECLARATION_EXPRESSION_H
#define SERCAT_DECLARATION_EXPRESSION_H

#include "declaration/declaration.h"

/* Where an expression stands. */
struct scope {
    sercat_context *context;
    const struct declaration *declaration;
    struct type *record; /* whose next member it describes, or NULL; a repeat marks its factors */
    const void *position;
    const struct path *path;
};

/* The type, not yet measured. Custom types need only have their names by now. */
struct type *expression_parse(const struct scope *scope, struct text expression);

/* Whether an expression could refer to a custom type of this name. */
bool expression_name_is_free(struct text name, bool is_binsparse);

#endif
