/*
 * Snapshot paths: "model{}" stands for model1, model2, ... A name without an extension also
 * stands for itself with default_extension. Strings returned here belong to the context.
 */
#ifndef SERCAT_IO_SNAPSHOT_H
#define SERCAT_IO_SNAPSHOT_H

#include "base/context.h"

struct snapshot {
    uint64_t number;
    const char *file;
};

struct snapshot_list {
    const struct snapshot *items; /* in rising order */
    size_t nitems;
};

/* A pattern taken apart, with "~" expanded and doubled braces made single. */
struct snapshot_pattern {
    const char *head;              /* before the field; the whole name if there is none */
    const char *tail;              /* after the field, to the end of that component */
    const char *rest;              /* the components after that one, from their slash on, or "" */
    const char *default_extension; /* with its dot */
    bool has_field;
    int width;     /* 4 in {:04} */
    uint64_t back; /* 1 in {-1} */
};

bool snapshot_parse(sercat_context *context, const char *pattern, const char *default_extension,
                    struct snapshot_pattern *parsed);
/* The same, and refuses to count back. */
bool snapshot_parse_output(sercat_context *context, const char *pattern,
                           const char *default_extension, struct snapshot_pattern *parsed);

/* The name with that number, up to the end of the field's component. */
char *snapshot_fill(sercat_context *context, const struct snapshot_pattern *pattern,
                    uint64_t number);

/* The largest number in use plus one. Another writer may claim it first. */
bool snapshot_next_number(sercat_context *context, const struct snapshot_pattern *pattern,
                          uint64_t *number);

bool snapshot_has_field(const char *pattern);

/*
 * The file that an operand names for reading: "~" expanded, the field filled in, and the default
 * extension tried. "-" stays as it is.
 */
const char *snapshot_resolve(sercat_context *context, const char *pattern,
                             const char *default_extension);

/* Every existing snapshot of a pattern that has a field, and perhaps *. There may be none. */
bool snapshot_list(sercat_context *context, const char *pattern, const char *default_extension,
                   struct snapshot_list *list);

/* The last component's extension with its dot, or an empty text. A field is no extension. */
struct text snapshot_extension(struct text pattern);

/*
 * What an output's pattern means when no format is named: itself if it has an extension, or is "-",
 * a device or a pipe, and otherwise itself with the default extension.
 */
const char *snapshot_with_extension(sercat_context *context, const char *pattern,
                                    const char *default_extension);

#endif
