/* How far long work has come. Lower layers tell; the command line decides whether to show it. */
#ifndef SERCAT_BASE_PROGRESS_H
#define SERCAT_BASE_PROGRESS_H

#include <stdint.h>

/* total is 0 if unknown; activity is NULL for a pause. */
typedef void progress_listener(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total);

void progress_listen(progress_listener *listener);

/*
 * Cheap, but meant for once a megabyte or so. activity is a literal such as "reading". Whatever
 * follows a figure with a total is taken for work too, until the next figure or a pause.
 */
void progress_tell(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total);

/* Says that something is about to be written that may reach the terminal. */
void progress_pause(void);

#endif
