#include "parallel/parallel.h"

#include "parallel/thread.h"

#include <stdatomic.h>
#include <stddef.h>

#define MAX_THREADS 16

struct job {
    parallel_work *work;
    void *state;
    uint64_t nitems;
    uint64_t slice_nitems;
    atomic_uint_fast64_t nitems_taken;
};

static void take_slices(void *state)
{
    struct job *job = state;
    uint64_t first;

    while ((first = atomic_fetch_add(&job->nitems_taken, job->slice_nitems)) < job->nitems) {
        bool is_last = job->nitems - first <= job->slice_nitems;
        job->work(job->state, first, is_last ? job->nitems : first + job->slice_nitems);
    }
}

void parallel_run(unsigned nthreads, uint64_t nitems, uint64_t slice_nitems, parallel_work *work,
                  void *state)
{
    struct job job = {work, state, nitems, slice_nitems, 0};
    struct thread *helpers[MAX_THREADS];
    size_t nhelpers = 0;

    while (nhelpers + 1 < nthreads && nhelpers + 1 < MAX_THREADS &&
           (nhelpers + 1) * slice_nitems < nitems)
        helpers[nhelpers++] = thread_start(take_slices, &job);
    take_slices(&job);
    while (nhelpers > 0)
        thread_join(helpers[--nhelpers]);
}
