/*
 * The code that an archive asks its loader to import or to call, as a pickle does. sercat runs none
 * of it, but keeps notes in the context, so that info, validate and diff can tell of it.
 */
#ifndef SERCAT_TREE_CODE_H
#define SERCAT_TREE_CODE_H

#include "tree/node.h"

enum code_kind {
    CODE_WEIGHTS_GLOBAL = 1, /* a class or function that a loader of weights alone accepts */
    CODE_OTHER_GLOBAL = 2,
    CODE_HIDDEN = 4, /* a call or a global that the view does not show, and that makes no data */
    CODE_ANY_GLOBAL = CODE_WEIGHTS_GLOBAL | CODE_OTHER_GLOBAL
};

struct code_note {
    const struct code_note *previous;
    enum code_kind kind;
    sercat_node value; /* of a global: its name, "module.name" */
    const char *file;
};

/* What the value borrows must live as long as the context. */
void code_note(sercat_context *context, enum code_kind kind, sercat_node value);

/* The globals, sorted by name and each only once, with NULL after the last. */
const struct code_note **code_globals(sercat_context *context);

/* Makes each global that is not CODE_WEIGHTS_GLOBAL a fault of the file that names it. */
void code_report_other_globals(sercat_context *context);

#endif
