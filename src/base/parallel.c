#include "base/parallel.h"

#include "base/thread.h"

#include <stddef.h>

struct share {
    parallel_work *work;
    void *state;
    uint64_t first;
    uint64_t end;
    struct thread *thread;
};

static void do_share(void *state)
{
    const struct share *share = state;

    share->work(share->state, share->first, share->end);
}

void parallel_run(unsigned nthreads, uint64_t nitems, parallel_work *work, void *state)
{
    struct share shares[PARALLEL_MAX_THREADS];
    size_t nshares = nthreads < PARALLEL_MAX_THREADS ? nthreads : PARALLEL_MAX_THREADS;
    uint64_t first = 0;

    if (nshares > nitems)
        nshares = (size_t)nitems;
    for (size_t i = 0; i < nshares; i++) {
        uint64_t end = first + (nitems - first) / (nshares - i);
        shares[i] = (struct share){work, state, first, end, NULL};
        if (i > 0)
            shares[i].thread = thread_start(do_share, &shares[i]);
        first = end;
    }
    for (size_t i = 0; i < nshares; i++) {
        if (!shares[i].thread)
            do_share(&shares[i]);
    }
    for (size_t i = 0; i < nshares; i++)
        thread_join(shares[i].thread);
}
