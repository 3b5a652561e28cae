/* Finding the storages under which a binary holds just the values that its text twin shows. */
#ifndef SERCAT_INFER_SOLVE_H
#define SERCAT_INFER_SOLVE_H

#include "infer/model.h"

/* Where the twins differ, under the reading of the binary that got furthest. */
struct mismatch {
    size_t event; /* the one that was not found; model->nevents if bytes are left over */
    sercat_node value;
    size_t offset; /* in the joined twins */
    bool is_portable;
    bool is_count; /* the value is the length of a list */
    bool gave_up;  /* the search was cut short, so a solution may exist */
};

/* Several twins are solved as one binary, with this uint64 between them in either byte order. */
#define TWIN_SEPARATOR UINT64_C(0xA5A5A5A5A5A5A5A5)

/*
 * Returns the framings that fit, and narrows the shapes to the solution of the first. If none fits,
 * fills in mismatch.
 */
unsigned solve(struct model *model, const struct text_samples *samples, struct mismatch *mismatch);

/* Where a mismatch is in the twin of one sample. */
size_t solve_offset(const struct text_samples *samples, size_t sample,
                    const struct mismatch *mismatch);

/* ---- Variables: for each shape, one option that must suit all its values ---- */

/*
 * An option is a number of bytes for a bitset, and otherwise some storages that differ only in
 * sign; the likelier come first. A shape that is no variable has ONLY_OPTION.
 */
#define NO_OPTION 0
#define ONLY_OPTION 1

/* A set of options has a bit for each of the first 32. */
#define OPTION_SET_SIZE 32

/* Shared by the same member of records that look alike: the option to try first. */
struct preference {
    unsigned option;
    bool is_certain;
};

struct variable {
    struct preference *preference;
    uint32_t likely; /* the set of options that the values next to it leave */
    unsigned option;
    size_t level; /* how many choices the search had once it made this one; 0 before */
    unsigned solution;
};

/* One more than the last option. */
unsigned variable_noptions(const struct shape *shape);
/* Whether the text alone leaves an option possible. */
bool variable_allows(const struct shape *shape, unsigned option);

/* Of a scalar, or of a list's count. */
uint32_t variable_storages(const struct shape *shape, unsigned option);

/* Steps past a value if the binary has it next under an option. */
bool variable_match(struct twin_reader *reader, const struct shape *shape, unsigned option,
                    const sercat_node *value);

/* Whether a value is zero bytes at any width. */
bool variable_is_zero(const sercat_node *value);

/* ---- Searching ---- */

/* Sets every variable's likely options. If the twins cannot be lined up, none is ruled out. */
void prune_options(struct model *model, struct twin_reader reader);

enum search_mode {
    SEARCH_QUICK,   /* likely options only, and zeros count by their total width alone */
    SEARCH_THOROUGH /* misses no solution, unless it gives up */
};

/*
 * Leaves a solution in the variables' options, or else, if thorough, updates mismatch. Either
 * mode says there whether it gave up. The reader is past the mark if mismatch->is_portable.
 */
bool search_run(const struct model *model, enum search_mode mode, struct twin_reader reader,
                struct mismatch *mismatch);

#endif
