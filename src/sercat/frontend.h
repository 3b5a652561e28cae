/* Front ends: they make a declaration from a program's source. See sercat-plugin(7). */
#ifndef SERCAT_FRONTEND_H
#define SERCAT_FRONTEND_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sercat_frontend_request {
    const char *file;         /* which can be read */
    const char *const *roots; /* the arguments of --root */
    size_t nroots;            /* at least 1 */
    const char *flags;        /* the argument of --cflags, or "" */
} sercat_frontend_request;

/* sercat types uses the export that is called "c++". */
typedef struct sercat_frontend {
    const char *description;
    /*
     * Returns a declaration as sercat-types(5) describes it, or NULL. It may report several errors,
     * each of which names its own file and line, and still return a declaration with holes.
     */
    sercat_node *(*declare)(sercat_context *context, const sercat_frontend_request *request);
} sercat_frontend;

#ifdef __cplusplus
}
#endif

#endif
