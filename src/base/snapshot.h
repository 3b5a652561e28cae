/*
 * Snapshot paths: "model{}" stands for model1, model2, ... Strings returned here belong to the
 * context.
 */
#ifndef SERCAT_BASE_SNAPSHOT_H
#define SERCAT_BASE_SNAPSHOT_H

#include "base/context.h"

/* What a name without an extension stands for. */
#define SNAPSHOT_DEFAULT_EXTENSION ".spn"

struct snapshot {
    uint64_t number;
    const char *file;
};

struct snapshot_list {
    const struct snapshot *items; /* in rising order */
    size_t nitems;
};

bool snapshot_has_field(const char *pattern);

/*
 * The file that an operand names for reading: "~" expanded, the field filled in, and the default
 * extension tried. "-" stays as it is.
 */
const char *snapshot_resolve(sercat_context *context, const char *pattern);

/* Every existing snapshot of a pattern that has a field. The list may be empty. */
bool snapshot_list(sercat_context *context, const char *pattern, struct snapshot_list *list);

/* The last component's extension with its dot, or an empty text. A field is no extension. */
struct text snapshot_extension(struct text pattern);

#endif
