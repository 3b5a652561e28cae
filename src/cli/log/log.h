/* sercat log: what is found out about a snapshot, and the line that says it. */
#ifndef SERCAT_CLI_LOG_LOG_H
#define SERCAT_CLI_LOG_LOG_H

#include "cli/report/diff.h"

#include <sys/stat.h>

/* How many of the paths that changed a line names. */
#define LOG_MAX_NAMED 3

/* It borrows from the snapshot's archive. */
struct log_entry {
    const struct snapshot *snapshot;
    sercat_context *context;
    bool has_status;
    struct stat status;
    const char *error;
    const sercat_node *value;  /* what --path matches, or the whole view; NULL after an error */
    struct statistics numbers; /* in a list or record that --path matches */

    bool was_compared;
    bool has_unread; /* so there may be more changes */
    uint64_t nchanges;
    const char *paths[LOG_MAX_NAMED];
    const char *names[LOG_MAX_NAMED]; /* for people: the label if there is one, or else the path */

    /* The path of each is NULL if there is none. */
    struct nonfinite first;
    struct nonfinite became;
};

struct log_layout {
    const struct session *session;
    int number_width;
    int file_width; /* 0 if the number tells which file it is */
};

void log_write_text(const struct log_layout *layout, const struct log_entry *entry);
void log_write_json(const struct session *session, const struct log_entry *entry);

#endif
