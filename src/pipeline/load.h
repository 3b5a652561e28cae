/* What the files of the pipeline share. */
#ifndef SERCAT_PIPELINE_LOAD_H
#define SERCAT_PIPELINE_LOAD_H

#include "pipeline/archive.h"

/* ---- decode.c: from bytes to the stored tree ---- */

/* The encoding that --from or --to names; an error if there is none. */
const struct encoding *decode_encoding_named(sercat_context *context, const char *name,
                                             const char *option);

/* Reads the open input with one encoding, and sets encoding and stored. May be tried again. */
bool decode_with(struct archive *archive, const struct encoding *encoding);

/* Calls the reader of the archive's encoding, and sets outcome. */
sercat_node *decode_document(struct archive *archive, const sercat_input *input);

/* Whether an encoding reads by a declaration. operations may be NULL. */
static inline bool decode_takes_declaration(const sercat_encoding *operations)
{
    return operations && operations->model == SERCAT_MODEL_TYPED && operations->read_with;
}

/* ---- detect.c: choosing how to read an input ---- */

/* One way of reading the input, and what came of it. */
struct attempt {
    struct archive archive; /* a copy, as that reader left it */
    bool fits;
    bool may_fit_by_chance; /* then it does not count as a fit */
    struct problem error;   /* if it does not fit */
};

struct auction {
    struct archive *archive;
    bool is_settled; /* an encoding that leaves no doubt has read the archive, or failed to */
    struct attempt *attempts;
    size_t nattempts;
    size_t capacity;
    size_t nfits;
};

/* As archive_decode(), but false without a report if nothing claims the input. */
bool detect_if_known(struct archive *archive);
/* The same for an input that can only be a binary, of the declaration or of the catalogue. */
bool detect_binary(struct archive *archive);

/* ---- evidence.c ---- */

/*
 * Whether a stored tree has a matrix or a string, whose length is stored before it. Zeros and small
 * numbers fit many classes by chance, but such data seldom do. fault is where the reading stopped.
 * It is NULL if the whole input fits, and then a list counts too.
 */
bool evidence_has_counted_data(const sercat_node *node, const char *fault);
/* Rules out the catalogue's fits that may be by chance, or that take floats for integers. */
void evidence_weigh(struct auction *auction);

/* ---- refusal.c: what to say if the auction has no winner. Reports return false. ---- */

bool refusal_report(const struct auction *auction);
bool refusal_report_rivals(const struct auction *auction);
/* names lists the layouts that fit. */
bool refusal_report_layouts(sercat_context *context, const char *names);
/* Replaces the archive's errors by the name of its format, if that is one which is not read. */
bool refusal_name_foreign_format(const struct archive *archive);

/* Whether an input that nothing fits is to be read by --guess or by its twin. */
bool refusal_leaves_a_guess(const struct archive *archive);
/* Whether the first bytes have no control character, so that damaged text is no binary. */
bool refusal_looks_like_text(struct text content);

/* ---- wrappers.c: archives inside archives ---- */

/*
 * Puts the view of each wrapped archive in the place of its wrapper (tree/decoding.h). If the root
 * wraps a binary that is declared or in the catalogue, the result is that binary's typed tree.
 */
sercat_node *wrappers_open(struct archive *archive, sercat_node *stored);

/* ---- many.c: several documents in one file ---- */

/* A list of the stored trees that the archive's encoding finds in its input. */
sercat_node *many_read(struct archive *archive);
/* Makes that a list of their views, each with its own types, schema and pointers. */
bool many_raise(struct archive *archive);
/* For a view that becomes the part of another at root: makes its references follow it. */
void many_prefix_references(sercat_context *context, sercat_node *node, const struct path *root);

/* ---- load.c ---- */

/* Makes the typed tree of a text archive, or of a plain view, edited or from a container. */
bool load_apply_types(struct archive *archive);
/*
 * Deferred lists of text are typed on a quick path, which may give up on sound input. This forgets
 * all problems but the first nproblems, and reads the text again. False if none was deferred.
 */
bool load_read_whole(struct archive *archive, size_t nproblems);

/* ---- recognise.c ---- */

/* Sets the declaration to the one of reading.library that fits the stored tree. */
bool recognise_tree(struct archive *archive);

/* ---- inferred.c ---- */

/* Reads the open input as a binary, with the declaration of reading.inferred. */
bool inferred_read(struct archive *archive);

#endif
