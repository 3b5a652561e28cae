/* One piece of work shared among threads. */
#ifndef SERCAT_PARALLEL_PARALLEL_H
#define SERCAT_PARALLEL_PARALLEL_H

#include <stdint.h>

/* Does items first to end - 1. It may not report, intern or allocate nodes. */
typedef void parallel_work(void *state, uint64_t first, uint64_t end);

/*
 * Does nitems in slices, on at most nthreads, the caller's included, and waits for them all. A
 * thread takes the next slice when it is free, so a core that is busy elsewhere holds nobody up.
 */
void parallel_run(unsigned nthreads, uint64_t nitems, uint64_t slice_nitems, parallel_work *work,
                  void *state);

#endif
