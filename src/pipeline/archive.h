/*
 * The pipeline, in one place:
 *
 *     bytes --encoding--> stored tree --types--> typed tree --schema--> view
 *     bytes <--encoding-- stored tree <-----------------------schema-- view
 *
 * Problems are left in the archive's context for the caller to show.
 */
#ifndef SERCAT_PIPELINE_ARCHIVE_H
#define SERCAT_PIPELINE_ARCHIVE_H

#include "io/input.h"
#include "registry/registry.h"
#include "tree/selector.h"

struct archive;

/* What a file name without an extension stands for. */
extern const char archive_default_extension[];

/* How to read. What it points to must outlive the archive. */
struct reading {
    struct settings settings;
    const char *from;                      /* an encoding's name, or NULL */
    const struct declaration *declaration; /* --types, or what a typed --like sample gives */
    const struct archive *sample;          /* --like */
    const struct selector *selector;       /* --path */
    bool keep_stored; /* without it, archive_view() may use up the stored tree to save memory */
    bool will_save;   /* archive_save() needs this or keep_stored, for the class versions */
};

struct archive {
    sercat_context *context; /* owns all the rest; its file is the name after {} is filled in */
    struct reading reading;
    const sercat_input *input;
    const struct encoding *encoding;
    const struct schema *schema;
    sercat_node *stored;
    bool is_typed;           /* every value has a stored type, so that binary can be written */
    const sercat_node *view; /* after archive_view(): what the selector names */
    const struct path *path; /* of that view */
};

/* Prepares an archive and reads nothing yet. Close it whatever happens next. */
void archive_init(struct archive *archive, const struct reading *reading, const char *operand);
void archive_close(struct archive *archive);

/* Finds the operand's file, reads it, gives it its types and checks its schema's rules. */
bool archive_load(struct archive *archive);
/* Only the first step of that: afterwards stored is what the encoding read. */
bool archive_read(struct archive *archive);
/* The rest of archive_load(). */
bool archive_check(struct archive *archive);

/* The plain view of a loaded archive, narrowed by the selector. */
const sercat_node *archive_view(struct archive *archive);

struct saving {
    const char *operand; /* a snapshot path, or "-" */
    const char *to;      /* an encoding's name, or NULL */
    const char *layout;  /* a Binsparse format, or NULL */
    bool to_terminal;    /* whether standard output is one */
};

/* Writes a loaded archive. *numbered_name is as for destination_commit(). */
bool archive_save(struct archive *archive, const struct saving *saving, const char **numbered_name);

#endif
