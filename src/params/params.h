/* Moving the values of one archive into the structure of another. */
#ifndef SERCAT_PARAMS_PARAMS_H
#define SERCAT_PARAMS_PARAMS_H

#include "pipeline/archive.h"

/*
 * Gives a loaded target the values of a loaded source, or of the part that its selector names, and
 * leaves the target ready to be saved. It then borrows from the source. Both must have been read
 * with keep_stored. A problem is left in the context of either.
 */
bool params_load(struct archive *target, struct archive *source);

/* ---- Its parts ---- */

/* Values on their way from a source to the same positions in a target. */
struct transfer {
    sercat_context *context; /* the target's, whose paths the messages give */
    const char *source_file;
    bool is_stored;               /* the target is a stored tree, and no view */
    explain_hook *explain_target; /* NULL for a view */
    explain_hook *explain_source;
};

/* A tree with the names, types and bookkeeping of target, and the values of source. */
sercat_node *params_transfer(const struct transfer *transfer, const sercat_node *target,
                             const sercat_node *source, const struct path *path);

/* The same where the target is a tensor. Its layout and user attributes stay. */
bool params_transfer_tensor(const struct transfer *transfer, const sercat_node *target,
                            const sercat_node *source, const struct path *path,
                            sercat_node *result);

/* Reports that the target has one thing at a path and the source another. Returns false. */
bool params_report_mismatch(const struct transfer *transfer, const sercat_node *target,
                            const struct path *path, const char *here, const char *there);

#endif
