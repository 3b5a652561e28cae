/* Memory for input whose length shows only at its end. A zeroed struct intake is empty and ready.
 */
#ifndef SERCAT_BASE_INTAKE_H
#define SERCAT_BASE_INTAKE_H

#include "base/context.h"

struct intake {
    char *bytes; /* from malloc() */
    size_t nbytes;
    size_t capacity;
};

/* Makes room for at least one more byte. Fails once what is held passes --max-size. */
bool intake_make_room(sercat_context *context, struct intake *intake);

/* Hands the bytes over to the context, and leaves the intake empty. */
struct text intake_finish(sercat_context *context, struct intake *intake);

#endif
