/* One piece of work shared among threads. */
#ifndef SERCAT_BASE_PARALLEL_H
#define SERCAT_BASE_PARALLEL_H

#include <stdint.h>

#define PARALLEL_MAX_THREADS 16

/* Does items first to end - 1. It may not report, intern or allocate nodes. */
typedef void parallel_work(void *state, uint64_t first, uint64_t end);

/* Divides nitems evenly among at most nthreads, the caller's included, and waits for them all. */
void parallel_run(unsigned nthreads, uint64_t nitems, parallel_work *work, void *state);

#endif
