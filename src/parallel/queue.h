/*
 * Two stages of one job, side by side: a producer fills batches and a consumer empties them, in
 * order. The consumer runs on the calling thread, so it alone may build and report. With one thread
 * the producer calls it in passing, and the result is the same.
 */
#ifndef SERCAT_PARALLEL_QUEUE_H
#define SERCAT_PARALLEL_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

struct queue;

struct queue_job {
    size_t batch_nbytes;
    bool in_parallel;
    /* Fills the batch that it is given, and those that queue_pass() returns. */
    void (*produce)(struct queue *queue, void *batch, void *state);
    /* False stops the job. */
    bool (*consume)(const void *batch, void *state);
    void *producer_state;
    void *consumer_state;
};

/* Returns whether the consumer took every batch. */
bool queue_run(const struct queue_job *job);

/* Hands the current batch over. Returns the next, with stale contents, or NULL: then stop. */
void *queue_pass(struct queue *queue);

#endif
