/*
 * The inside of the scout (see protocol.h). It ends at its first problem, so nothing here returns
 * an error, or releases anything after one.
 */
#ifndef SERCAT_PLUGINS_HDF5_SCOUT_H
#define SERCAT_PLUGINS_HDF5_SCOUT_H

#include "protocol.h"

/* An open object or attribute, and the way to it. */
struct place {
    const struct place *parent;
    const char *name;
    hid_t id;
    bool is_attribute;
};

struct scout {
    sercat_context *context;
    FILE *pipe;
    size_t file_nbytes;
};

void send_number(const struct scout *scout, uint64_t number);
void send_text(const struct scout *scout, const void *bytes, size_t nbytes);

/* Sends "PLACE: message" and ends the process. */
_Noreturn void scout_fail(const struct scout *scout, const struct place *place,
                          enum sercat_problem problem, const char *format, ...) SERCAT_PRINTF(4, 5);
/* Returns the result of a call into libhdf5, unless it is negative. */
int64_t scout_check(const struct scout *scout, const struct place *place, int64_t result);

/* Grants the processor time for a step that yields nbytes. Past it, the system ends the scout. */
void scout_allow_time(const struct scout *scout, uint64_t nbytes);

/* Sends the value of a dataset or an attribute. */
void send_value(const struct scout *scout, const struct place *place);

#endif
