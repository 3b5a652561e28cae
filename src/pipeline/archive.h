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

#include "io/folder.h"
#include "pipeline/catalogue.h"
#include "pipeline/edits.h"
#include "registry/registry.h"
#include "tree/decoding.h"

struct archive;

/* ---- built_in.c ---- */

/* What a file name without an extension stands for. */
extern const char archive_default_extension[];
/* The encoding that a pipe gets if no other is named. */
extern const char archive_default_encoding[];
/* The encoding that has shards. */
extern const char archive_sharded_encoding[];
/* The encoding that declarations are written in. */
extern const char archive_declaration_encoding[];
/* The name of the schema for a tree that none bids on. */
const char *archive_default_schema(enum sercat_model model);
/* The form in which a long list is kept once it has declared types. */
extern const struct binary_form *const archive_binary_form;

/* The framings (infer.h) that a --from allows, which may be NULL; 0 if it names another format. */
unsigned archive_framings(const char *from);
/* The --from of the first of them. */
const char *archive_framing_name(unsigned framings);

/* Whether a loaded archive is a big-endian portable binary. */
bool archive_is_big_endian(const struct archive *archive);

/*
 * transformers knows PyTorch's weights by a marker, which is bookkeeping. The first function drops
 * it unless the path asks for it, and the second if the target would take it for one of its arrays.
 */
const sercat_node *archive_drop_marker(const struct archive *archive, const sercat_node *view);
const sercat_node *archive_fit_marker(sercat_context *context, const sercat_node *view,
                                      const sercat_encoding *target);

/* ---- Loading ---- */

/*
 * A declaration that is worked out from the first binary that nothing else reads. Later ones are
 * read with it too; if it is a guess and does not fit one, that gets a guess of its own.
 */
struct inferred {
    sercat_context *context; /* owns the results, and outlives the archives */
    const sercat_node *twin; /* the stored tree of the binary's text twin, or NULL to guess */

    const sercat_node *document;
    const struct declaration *declaration;
    const char *from;
    bool has_two_framings; /* the twin fits both, so it does not tell how to read other binaries */
    const char *warning;   /* for each archive that is read with it, or NULL */
};

/* How to read. What it points to must outlive the archive. */
struct reading {
    struct settings settings;
    const char *from;                      /* an encoding's name, or NULL */
    const char *schema;                    /* a schema's name, or NULL */
    const struct declaration *declaration; /* --types, or what a typed --like sample gives */
    struct catalogue_entry *entry;         /* where the declaration comes from, or NULL */
    const struct library *library;         /* --types, if that leaves a choice of entries */
    const struct archive *like;            /* --like */
    const struct archive *sample;          /* the same, if a view can be lowered by it */
    struct inferred *inferred;             /* --guess, or --like with a twin; or NULL */
    const struct selector *selector;       /* --path */
    struct edits edits;
    bool many;         /* --many: stored is then a list of documents */
    bool keep_stored;  /* without it, archive_view() may use up the stored tree to save memory */
    bool will_save;    /* archive_save() needs this or keep_stored, for the class versions */
    bool drops_marker; /* see archive_drop_marker(); a path may still ask for it */

    /* For the files of a directory or a ZIP archive (files.h). */
    const struct selector *wanted; /* all that the command will use of the view, or NULL */
    bool leaves_files;             /* the view has $files only if the path asks for them */
    unsigned nfolders;             /* that the input lies in */
    unsigned nzips;                /* how many of those are ZIP archives */
};

struct archive {
    sercat_context *context; /* owns all the rest; its file is the name after {} is filled in */
    struct reading reading;
    const sercat_input *input;
    const struct encoding *encoding;
    struct decoding outcome;     /* what its reader was given, and gave back */
    struct leftovers leftovers;  /* what its reader did not account for */
    struct inner_archive *inner; /* under keep_stored: those of them that are archives */
    const struct schema *schema;
    sercat_schema hooks; /* the schema's, and those that it leaves to the default schema */
    sercat_node *stored;
    bool expects_types; /* a declaration will be applied, so long lists of text may wait for it */
    bool is_typed;      /* every value has a stored type, so that binary can be written */
    bool is_declared;   /* stored has been checked against the declaration */
    bool is_edited;     /* its view has values from another archive */
    bool keeps_storage; /* it is saved to a container, which has references of its own */
    bool wants_array;   /* it is saved to a format that holds one array */
    unsigned parted_details; /* a set of enum sercat_detail that edits have left behind */
    const sercat_node *view; /* after archive_view(): what the selector names */
    const struct path *path; /* of that view */
};

struct inner_archive {
    struct archive archive;
    const struct path *path; /* in the outer view */
    struct inner_archive *next;
};

/* Prepares an archive and reads nothing yet. Close it whatever happens next. */
void archive_init(struct archive *archive, const struct reading *reading, const char *operand);
void archive_close(struct archive *archive);

/* Finds the operand's file, reads it, gives it its types and checks its schema's rules. */
bool archive_load(struct archive *archive);
/* The steps of archive_load(). archive_read() opens and decodes, which sets stored. */
bool archive_open(struct archive *archive);
bool archive_decode(struct archive *archive);
bool archive_read(struct archive *archive);
bool archive_check(struct archive *archive);

/*
 * Between reading and checking: gives a text archive the declaration that another archive was
 * recognised by, if that fits.
 */
void archive_read_like(struct archive *archive, const struct archive *other);
/* Loads two archives that will be compared, each read like the other. */
bool archive_load_pair(struct archive *first, struct archive *second);

/* Stores a loaded archive again, with each class at the current version of its declaration. */
bool archive_upgrade(struct archive *archive);

/* The plain view of a loaded archive, after its edits. */
const sercat_node *archive_view(struct archive *archive);

/* Whether an archive is saved from its view, or from a stored tree that is just like it. */
bool archive_is_saved_as_view(const struct archive *archive);
/*
 * Makes an edit of its view the content of an archive that was loaded with keep_stored. It must be
 * declared, have a schema that lowers, or be saved as its view.
 */
bool archive_take_view(struct archive *archive, const sercat_node *view);

/* The path of all that will be used of the view. It has no steps if that is everything. */
static inline struct selector archive_wanted(const struct archive *archive)
{
    const struct reading *reading = &archive->reading;
    const struct selector *selector = reading->selector ? reading->selector : reading->wanted;

    return selector ? *selector : (struct selector){0};
}

/* Whether the archive's schema has a label for a node of its view. */
static inline bool archive_label(const struct archive *archive, const sercat_node *node,
                                 sercat_label *label)
{
    return archive->hooks.label && node_kind(node) == SERCAT_RECORD &&
           archive->hooks.label(node, label);
}

/* Whether the stored tree is groups and datasets, which mean nothing to other encodings. */
static inline bool archive_is_container(const struct archive *archive)
{
    enum sercat_model model = archive->encoding->operations->model;

    return (model == SERCAT_MODEL_GROUPS || model == SERCAT_MODEL_GROUP) && !archive->is_typed;
}

/* Whether a declaration gives the view other shapes than the stored tree has. */
bool archive_has_declared_views(const struct archive *archive);

/* ---- Saving ---- */

struct saving {
    const char *operand;     /* a snapshot path, or "-" */
    const char *to;          /* an encoding's name, or NULL */
    const char *layout;      /* a Binsparse format, or NULL */
    bool to_terminal;        /* whether standard output is one */
    bool prefers_own_format; /* over what the operand's extension says, unless that is a new one */

    const struct text *bytes; /* if not NULL, these parts are the output, in the archive's format */
    size_t nparts;
};

/* Whether an archive would be saved in the format that it has. */
bool archive_keeps_format(const struct archive *archive, const struct saving *saving);

/* Writes a loaded archive. *numbered_name is as for destination_commit(). */
bool archive_save(struct archive *archive, const struct saving *saving, const char **numbered_name);

#endif
