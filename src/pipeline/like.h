/* The way back: what a document takes from the archive of --like, which it is an edit of. */
#ifndef SERCAT_PIPELINE_LIKE_H
#define SERCAT_PIPELINE_LIKE_H

#include "pipeline/archive.h"

/*
 * The plain view and jq 1.6 blur some values: they round long integers and long doubles, drop the
 * bits of a NaN, and replace bytes that are not UTF-8. This gives a document of text that has just
 * been read the sample's own value wherever it has the blurred one.
 */
bool like_restore_values(struct archive *archive, const struct archive *sample);

/* Fails if a $ref is as the sample has it, while the object that it named has moved or is gone. */
bool like_check_references(struct archive *archive, const struct archive *sample);

/*
 * Gives a value, in place, the stored types and the storage that a model has under the same names.
 * Lengths may differ, and what the model lacks stays as it is.
 */
bool like_conform(sercat_context *context, sercat_node *value, const sercat_node *model,
                  const struct path *path);

/* Makes a new member such as "w@unit" an attribute of the dataset w, if the group has that. */
void like_find_owner(sercat_context *context, sercat_node *member, const sercat_node *group);

/* Checks a tensor in its text form, which may have been edited, and types its arrays again. */
bool like_check_tensor(sercat_context *context, sercat_node *tensor, const struct path *path);

/* The view of a sample, which was loaded with keep_stored. NULL after a report to context. */
const sercat_node *like_view(sercat_context *context, const struct archive *sample);

#endif
