/* Moving the values of one archive into the structure of another. */
#ifndef SERCAT_PARAMS_PARAMS_H
#define SERCAT_PARAMS_PARAMS_H

#include "pipeline/archive.h"

/* --by and --partial. */
enum params_rule {
    PARAMS_CHOOSE, /* by name if the names agree, and by position if there is evidence for it */
    PARAMS_BY_POSITION,
    PARAMS_BY_NAME,
    PARAMS_BY_NAME_PARTIAL
};

/*
 * Gives a loaded target the values of a loaded source, or of the part that its selector names, and
 * leaves the target ready to be saved. It then borrows from the source. Both must have been read
 * with keep_stored. A problem is left in the context of either.
 */
bool params_load(struct archive *target, struct archive *source, enum params_rule rule);

/* ---- Its parts ---- */

/* Values on their way from a source to the same positions in a target. */
struct transfer {
    sercat_context *context; /* the target's, whose paths the messages give */
    const char *source_file;
    bool is_stored;               /* the target is a stored tree, and no view */
    explain_hook *explain_target; /* NULL for a view */
    explain_hook *explain_source;
    bool is_partial;
    enum order_check {
        ORDER_IGNORED,
        ORDER_MEANINGFUL, /* in both formats, so names may differ unless they contradict it */
        ORDER_ARBITRARY   /* members that have names on both sides must have the same */
    } order_check;
    const char *name_advice; /* added to the report of a name that the source lacks; or NULL */
};

/*
 * A tree of the target's shape with the source's values of the same names. With is_partial it has
 * the target's own values where the source has none, and warns of all that is unpaired.
 */
const sercat_node *params_arrange_by_name(const struct transfer *transfer,
                                          const sercat_node *target, const sercat_node *source);

/* Steps to the next child that is not bookkeeping which the target keeps. */
bool params_next_value(explain_hook *explain, const sercat_trail *parent, struct cursor *cursor);
/* Does the transfer's order_check on two values that are paired by position. */
bool params_check_order(const struct transfer *transfer, const sercat_trail *target,
                        const sercat_trail *source, const struct path *path);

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

/*
 * The source's value in the target's unit, or with the numbers that the target has for its enum
 * labels. That is the source itself if there is nothing to translate, and NULL on failure.
 */
const sercat_node *params_translate(const struct transfer *transfer, const sercat_node *target,
                                    const sercat_node *source, const struct path *path);

#endif
