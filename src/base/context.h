/* What the work on one archive shares: its memory, its options and the problems found in it. */
#ifndef SERCAT_BASE_CONTEXT_H
#define SERCAT_BASE_CONTEXT_H

#include "base/memory.h"
#include "base/text.h"

#define MAX_DEPTH 10000
#define MAX_INDENT_DEPTH 100

/* What becomes of entries of a sparse matrix that have the same coordinates. */
enum duplicates {
    DUPLICATES_REFUSED,
    DUPLICATES_SUM,
    DUPLICATES_LAST
};

struct settings {
    uint64_t max_size;
    uint64_t shard_size; /* 0 if not given */
    unsigned threads;
    int compress; /* -1 if not given */
    enum duplicates duplicates;
    bool lossy;
    bool validating;
    bool outlives_damage; /* deferred rows that cannot be read are an error, and read as zeros */
    bool big_endian;      /* the byte order of a portable binary that is written */
    bool keeps_shards;    /* a model's directory is written with the files that it had */
    bool compact;         /* the plain view on one line */
    bool quote_big;       /* the plain view with integers past 2^53 as strings */
    bool colour;          /* the plain view in colour */
    bool only_shows;      /* nothing is written or compared, so a short version stays short */
};

struct problem {
    enum sercat_problem kind;
    bool is_error;
    const char *file;
    bool has_offset;
    uint64_t offset;
    uint64_t line; /* from 1; 0 in a binary */
    uint64_t column;
    const char *path;   /* or NULL */
    bool has_full_path; /* it leads from the root, whichever part is being worked on */
    const char *message;
};

/* The last offset whose line was found, so that the source is not scanned anew for each problem. */
struct line_cache {
    size_t offset;
    size_t nlines;
    size_t line_start;
};

typedef sercat_meaning explain_hook(const sercat_trail *value);

struct sercat_context {
    struct arena arena;
    struct settings settings;
    uint64_t nbytes_charged;

    const char *file;   /* named in messages */
    struct text source; /* what positions point into */
    bool source_is_text;
    struct line_cache line_cache;
    explain_hook *explain; /* how messages name a place in the tree at hand: see path_stored() */

    sercat_output *compressed; /* what sercat_compress() last made, or NULL */
    bool has_pytorch_tensors;  /* a file of torch.save has been read */

    const struct shards_layout *shards; /* the files of a model that has been read, or NULL */
    const struct code_note *code;       /* the latest, or NULL: see tree/code.h */

    struct problem *problems;
    size_t nproblems;
    size_t problem_capacity;
    uint64_t nlosses; /* that --lossy allowed */
    bool is_damaged;  /* see outlives_damage; this stays if the problem is forgotten */
};

/* Copies settings and file. */
sercat_context *context_new(const struct settings *settings, const char *file);
void context_free(sercat_context *context);
/* Keeps a scratch context until its parent is freed, and counts its memory there. */
void context_adopt(sercat_context *parent, sercat_context *scratch);
/* A context for passing work on the same file, which may be done on another thread. */
sercat_context *context_new_scratch(const sercat_context *parent);

/* Counts items against --max-size although they take no memory, such as empty records. */
bool context_charge(sercat_context *context, uint64_t nitems, size_t item_nbytes);
/* Fails if what has been allocated, plus nbytes, passes --max-size. */
bool context_has_room(sercat_context *context, uint64_t nbytes);

/* A copy that lives as long as the context. */
void *context_copy(sercat_context *context, const void *bytes, size_t nbytes);
/* A string that lives as long as the context. */
char *context_printf(sercat_context *context, const char *format, ...) SERCAT_PRINTF(2, 3);
char *context_vprintf(sercat_context *context, const char *format, va_list arguments)
    SERCAT_PRINTF(2, 0);
/* The same from a buffer, which is freed. */
char *context_take(sercat_context *context, struct buffer *buffer);

/* As sercat_report(). */
bool context_vreport(sercat_context *context, enum sercat_problem kind, const void *position,
                     const char *path, const char *format, va_list arguments) SERCAT_PRINTF(5, 0);
/*
 * Whether a problem of this kind would be recorded. Departures are not unless validating, nor are
 * allowed losses after the first few.
 */
bool context_wants(const sercat_context *context, enum sercat_problem kind);
/* Reports "FILE: message", whichever file the context is about, and returns false. */
bool context_report_about(sercat_context *context, const char *file, const char *message);
/* Reports "FILE: cannot ACTION: strerror(error_number)" and returns false. */
bool context_report_errno(sercat_context *context, const char *file, const char *action,
                          int error_number);
/* Reports that MAX_DEPTH was passed and returns false. */
bool context_report_too_deep(sercat_context *context, const void *position);

/* Sets a problem's offset, and in text its line and column, if position is in the source. */
void context_locate(sercat_context *context, const void *position, struct problem *problem);

/* The first error recorded, or NULL. */
const struct problem *context_first_error(const sercat_context *context);
/* Records the problems of a scratch context again in its parent. */
void context_copy_problems(sercat_context *parent, const sercat_context *scratch);
/* Forgets all problems but the first nproblems, after an attempt that was allowed to fail. */
void context_forget(sercat_context *context, size_t nproblems);

/* Says in the problems from first_problem on which part of the file they and their paths are of. */
void context_name_part(sercat_context *context, size_t first_problem, const char *part);

/* For loops that find all faults when validating: for (...; context_goes_on(context, ok); ...) */
static inline bool context_goes_on(const sercat_context *context, bool ok)
{
    return ok || context->settings.validating;
}

/* "FILE:LINE:COLUMN: [warning: ]message (at PATH)" or "FILE: offset N: ...", escaped. */
const char *problem_describe(sercat_context *context, const struct problem *problem);

#endif
