/* What a command starts with: its options, its plugins, --types and --like, and an output. */
#ifndef SERCAT_CLI_SESSION_H
#define SERCAT_CLI_SESSION_H

#include "cli/command.h"
#include "cli/terminal.h"
#include "io/output.h"
#include "pipeline/archive.h"

struct session {
    struct options options;
    sercat_context *context; /* for work that belongs to no archive; its problems are shown last */
    struct reading reading;  /* for archive_init(); a command may change it first */
    struct saving saving;    /* for session_save(); likewise */
    bool has_found;          /* a difference or a fault, for the exit status */
    sercat_output *output;   /* standard output, which is flushed and checked at the end */
    struct archive types;    /* the file of --types, read but not checked as an archive */
    struct archive sample;   /* of --like */
    struct inferred inferred;
    struct destination *destination; /* of output */
};

/* Fills in the session from session->options. End the session whatever happens. */
bool session_start(struct session *session);
/* Shows the remaining problems. False if there was an error. */
bool session_end(struct session *session);

static inline bool session_has(const struct session *session, enum option_id option)
{
    return session->options.given[option] != NULL;
}

/* What the catalogue has under a name that no file has; otherwise NULL. */
const struct library *session_find_library(struct session *session, const char *operand);

/* Prints a context's warnings and its first error, after the output so far, and forgets them. */
void session_show_problems(struct session *session, sercat_context *context);

/* Shows an archive's problems and closes it. */
void session_close(struct session *session, struct archive *archive);

/* Saves an archive as session->saving says, and prints the name if {} made one. */
bool session_save(struct session *session, struct archive *archive);

/*
 * Calls visit with each operand (standard input if there is none), initialised but not yet loaded,
 * and closes it. False if any visit failed.
 */
bool session_each_archive(struct session *session,
                          bool (*visit)(struct session *, struct archive *));

#endif
