/* The progress of long work. Lower layers report it, and cli/ decides whether to show it. */
#ifndef SERCAT_BASE_PROGRESS_H
#define SERCAT_BASE_PROGRESS_H

#include <stdint.h>

/* total is 0 if unknown; activity is NULL for a pause. */
typedef void progress_listener(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total);

void progress_listen(progress_listener *listener);

/*
 * Call this about once a megabyte. activity is a literal such as "reading". After a call with a
 * total, the program counts as busy until the next call or a pause.
 */
void progress_tell(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total);

/* Says that something is about to be written that may reach the terminal. */
void progress_pause(void);

#endif
