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

/* ---- many.c: several documents in one file ---- */

/* A list of the stored trees that the archive's encoding finds in its input. */
sercat_node *many_read(struct archive *archive);
/* Makes that a list of their views, each with its own types, schema and pointers. */
bool many_raise(struct archive *archive);

/* Reads with the encoding that bids, or by the catalogue. False, unreported, if neither fits. */
bool decode_if_known(struct archive *archive);

/* ---- load.c ---- */

/* Makes the typed tree of a text archive, or of a plain view, edited or from a container. */
bool load_apply_types(struct archive *archive);
/*
 * Deferred lists of text are typed on a quick path, which may give up on sound input. This forgets
 * all problems but the first nproblems, and reads the text again. False if none was deferred.
 */
bool load_read_whole(struct archive *archive, size_t nproblems);

/* ---- recognise.c: choosing among the entries of reading.library, or else of the catalogue ---- */

/*
 * Reads the open input as the one binary that it fits. If it fits none, nothing is reported, and
 * *near_miss is the start of a message about the class that it begins like, or "".
 */
bool recognise_binary(struct archive *archive, const char **near_miss);
/* Sets the declaration to the one that fits the stored tree. There must be a library. */
bool recognise_tree(struct archive *archive);

/* ---- declared.c: choosing the encoding with a declaration ---- */

/*
 * Sets encoding and stored from the open input, when no --from says what it is: text or a container
 * if it is one, and otherwise whichever binary encoding the declaration fits.
 */
bool declared_read(struct archive *archive);

/* Whether an encoding reads by a declaration. operations may be NULL. */
static inline bool declared_is_binary(const sercat_encoding *operations)
{
    return operations && operations->model == SERCAT_MODEL_TYPED && operations->read_with;
}

/* Whether the first bytes have no control character, so that damaged text is no binary. */
bool declared_looks_like_text(struct text content);

/* What to say of lines of text that no encoding claims. NULL if the input may be a binary. */
const char *declared_describe_text(sercat_context *context, struct text content);

/* ---- inferred.c ---- */

/* Reads the open input as a binary, with the declaration of reading.inferred. */
bool inferred_read(struct archive *archive);

#endif
