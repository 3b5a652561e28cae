/*
 * Workers take slices in order and format each into a buffer of their own. Only the worker whose
 * slice is due may touch the joined output, so one writes while the others format.
 */
#include "io/output.h"
#include "parallel/parallel.h"

#include <stdatomic.h>

#define WORKER_CAPACITY ((size_t)1 << 20)

struct output_job {
    sercat_output *joined;
    uint64_t nitems;
    uint64_t slice_nitems;
    uint64_t nslices;
    output_slice_writer *writer;
    const void *state;

    struct turns turns;
    atomic_uint_least64_t nslices_taken;
    atomic_bool has_failed;
};

struct worker {
    struct output_job *job;
    uint64_t slice;
};

static bool take_slice(struct worker *worker)
{
    struct output_job *job = worker->job;

    if (job->has_failed)
        return false;
    worker->slice = job->nslices_taken++;
    return worker->slice < job->nslices;
}

static int drain_in_turn(void *sink, const char *bytes, size_t nbytes)
{
    const struct worker *worker = sink;

    turns_wait(&worker->job->turns, worker->slice);
    sercat_write(worker->job->joined, bytes, nbytes);
    return worker->job->joined->error_number;
}

/* One worker. It takes its slices itself, so that it can keep one buffer for all of them. */
static void work(void *state, uint64_t first_worker, uint64_t end_worker)
{
    struct output_job *job = state;
    struct worker worker = {.job = job};
    sercat_output output;

    (void)first_worker;
    (void)end_worker;
    output_init(&output, drain_in_turn, &worker);
    output_set_capacity(&output, WORKER_CAPACITY);
    while (take_slice(&worker)) {
        uint64_t first = worker.slice * job->slice_nitems;
        uint64_t end = worker.slice + 1 < job->nslices ? first + job->slice_nitems : job->nitems;

        job->writer(&output, first, end, job->state);
        turns_wait(&job->turns, worker.slice);
        output_flush(&output);
        job->has_failed = job->joined->error_number != 0;
        turns_pass(&job->turns);
    }
    output_free(&output);
}

void output_in_parallel(sercat_output *output, uint64_t nitems, uint64_t slice_nitems,
                        output_slice_writer *writer, const void *state)
{
    if (slice_nitems == 0)
        slice_nitems = 1;
    if (output->threads <= 1 || nitems <= slice_nitems) {
        for (uint64_t first = 0, end; first < nitems && output->error_number == 0; first = end) {
            end = nitems - first > slice_nitems ? first + slice_nitems : nitems;
            writer(output, first, end, state);
        }
        return;
    }

    struct output_job job = {
        .joined = output,
        .nitems = nitems,
        .slice_nitems = slice_nitems,
        .nslices = (nitems - 1) / slice_nitems + 1,
        .writer = writer,
        .state = state,
        .turns = TURNS_START,
        .has_failed = output->error_number != 0,
    };
    uint64_t nworkers = job.nslices < output->threads ? job.nslices : output->threads;
    parallel_run(output->threads, nworkers, 1, work, &job);
}
