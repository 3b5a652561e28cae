/* Threads whose stacks hold a recursion MAX_DEPTH deep, and do not count against "ulimit -d". */
#ifndef SERCAT_PARALLEL_THREAD_H
#define SERCAT_PARALLEL_THREAD_H

#include <stdbool.h>

struct thread;

/*
 * Hands the program, and its signals, over to work on such a thread. work must end the program, so
 * this returns only if the thread could not be started.
 */
void thread_hand_over(void (*work)(void *), void *state);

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
