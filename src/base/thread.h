/* Threads whose stacks hold a recursion MAX_DEPTH deep, and do not count against "ulimit -d". */
#ifndef SERCAT_BASE_THREAD_H
#define SERCAT_BASE_THREAD_H

#include <stdbool.h>

struct thread;

/* Calls work and waits for it. Signals go to it meanwhile. False if it could not be started. */
bool thread_run_on_large_stack(void (*work)(void *), void *state);

/*
 * Starts a worker, which takes no signals from outside. NULL if the system has no room for one: the
 * caller then does with fewer.
 */
struct thread *thread_start(void (*work)(void *), void *state);
/* Waits for the thread and frees it. NULL is harmless. */
void thread_join(struct thread *thread);

/* How many cores this process may use: at least 1. */
unsigned thread_count_cores(void);

#endif
