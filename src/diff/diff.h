/*
 * Comparing two archives by meaning. Differences are handed to a listener as they are found, in the
 * order of the old archive, with what the new one added after the rest of each list or record.
 */
#ifndef SERCAT_DIFF_DIFF_H
#define SERCAT_DIFF_DIFF_H

#include "diff/tally.h"
#include "pipeline/archive.h"

struct diff_rules {
    struct tolerance tolerance;
    bool strict;         /* both archives must have been read with keep_stored */
    bool stops_at_first; /* also within an array, whose tally is then incomplete */
    bool measures;       /* give findings their change */
    bool shapes_only;    /* compare names, types and shapes, but no values */
    bool has_norm_rtol;  /* accept an array that changes by at most norm_rtol; needs measures */
    double norm_rtol;
    bool seeks_nonfinite;
    bool *has_skipped_unread;        /* if this is NULL, what could not be read is a problem */
    size_t max_listed;               /* differences to keep of each array */
    const struct selector *selector; /* the part to compare, or NULL */
    const struct selector *ignored;  /* paths from the root, whatever the selector */
    size_t nignored;
    const name_id *keys; /* members by which the items of lists are paired */
    size_t nkeys;
};

/* A NaN or an infinity. -Infinity among logarithms does not count. */
struct nonfinite {
    double value;
    const char *path;      /* owned by the new archive's context */
    struct text node_name; /* of the labelled record around it; bytes is NULL if there is none */
};

enum finding_kind {
    FINDING_CHANGED,
    FINDING_ADDED,
    FINDING_REMOVED,
    FINDING_SHAPE,
    FINDING_TYPE,
    FINDING_NKINDS
};

/* One difference. It, and all that it points to, is valid only until the listener returns. */
struct finding {
    enum finding_kind kind;
    const struct path *path; /* in the new view; the last step to a removed value is the old one */
    const sercat_node *old_value; /* NULL if it was added */
    const sercat_node *new_value; /* NULL if it was removed */

    const sercat_node *key;  /* of the innermost map entry or --key item around it, or NULL */
    struct text node_name;   /* of the labelled record around it; bytes is NULL if there is none */
    const char *bookkeeping; /* what the values are, if the view leaves them out; or NULL */

    /* FINDING_TYPE: how the values are stored, or NULL if the values themselves show it. */
    const char *old_type;
    const char *new_type;

    /* FINDING_SHAPE. With a tally only the first extent differs, and the values are lists. */
    const struct array_shape *old_shape;
    const struct array_shape *new_shape;

    const struct tally *tally;   /* of the positions that two arrays or tensors share, or NULL */
    const struct change *change; /* of those positions or of two numbers, or NULL */
    /* In the first finding where a number became one, and the first where it became NaN. */
    const struct nonfinite *nonfinite;
};

/* Returns whether to go on. */
typedef bool diff_listener(const struct finding *finding, void *state);

/*
 * Compares two archives after archive_view() without a selector. One may stand for no file at all:
 * it has a view and an encoding, but no schema. False after a problem, which is
 * left in the context of the archive that has it.
 */
bool diff_archives(struct archive *old_archive, struct archive *new_archive,
                   const struct diff_rules *rules, diff_listener *listener, void *state);

/* The first NaN, or else the first infinity, in what the rules select of an archive's view. */
bool diff_find_nonfinite(struct archive *archive, const struct diff_rules *rules,
                         struct nonfinite *found);

#endif
