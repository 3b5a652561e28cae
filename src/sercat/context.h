/* Problems, options and memory: what a context is for. A part of sercat/plugin.h. */
#ifndef SERCAT_CONTEXT_H
#define SERCAT_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SERCAT_API __attribute__((visibility("default")))
#define SERCAT_PRINTF(position, first) __attribute__((format(printf, position, first)))

typedef struct sercat_context sercat_context;

/* ---- Errors and warnings ---- */

enum sercat_problem {
    SERCAT_INVALID,     /* the input breaks a rule of its format */
    SERCAT_UNSUPPORTED, /* the input or the request may be sound, but cannot be handled */
    SERCAT_LIMIT,       /* nesting or --max-size */
    SERCAT_SYSTEM,      /* reading, writing or loading failed */
    SERCAT_LOSS,        /* the target cannot hold a value: an error, or a warning under --lossy */
    SERCAT_WARNING,     /* always shown, never fatal */
    SERCAT_DEPARTURE    /* irregular, but its meaning is certain: shown by validate only */
};

/*
 * Records a problem. position points into the input's bytes, and is shown as a line and column or
 * as an offset. path is a jq path into the plain view. Either may be NULL. Returns true if the work
 * may go on as if nothing were wrong: after a warning, a departure, or a loss that --lossy allows.
 */
SERCAT_API bool sercat_report(sercat_context *context, enum sercat_problem problem,
                              const void *position, const char *path, const char *format, ...)
    SERCAT_PRINTF(5, 6);

/* The path of a member, with its name quoted as jq needs it. parent is a path, or NULL. */
SERCAT_API const char *sercat_member_path(sercat_context *context, const char *parent,
                                          const char *name, size_t nbytes);

/* ---- Options, limits and memory ---- */

enum sercat_option {
    SERCAT_OPTION_VALIDATING, /* 1 if every fault is wanted, 0 if the first is enough */
    SERCAT_OPTION_COMPRESS,   /* --compress: 0 to 9, or -1 if it was not given */
    SERCAT_OPTION_THREADS,    /* at least 1 */
    SERCAT_OPTION_MAX_SIZE,   /* bytes that the input may still expand to */
    SERCAT_OPTION_MAX_DEPTH   /* levels of nesting */
};

SERCAT_API int64_t sercat_option(const sercat_context *context, enum sercat_option option);

/* Zeroed memory whose size is bounded by the input's. Never returns NULL. */
SERCAT_API void *sercat_allocate(sercat_context *context, size_t nbytes);

/* Zeroed memory whose size a file claims. Fails if the product passes --max-size. */
SERCAT_API void *sercat_allocate_array(sercat_context *context, uint64_t nitems,
                                       size_t item_nbytes);

/* Has release(resource) called when the context is freed, latest first. */
SERCAT_API void sercat_on_close(sercat_context *context, void (*release)(void *), void *resource);

/* Calls work for each index below count, on all threads. It may call none of these functions. */
SERCAT_API void sercat_in_parallel(sercat_context *context, uint64_t count,
                                   void (*work)(void *state, uint64_t index), void *state);

/*
 * For a process that a plugin has forked, to run a library that may crash. It can then open no
 * file, it ends when sercat does, and it crashes without a message or a core file.
 */
SERCAT_API void sercat_confine_child(void);

#ifdef __cplusplus
}
#endif

#endif
