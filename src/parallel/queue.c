#include "base/memory.h"
#include "parallel/parallel.h"

#include <pthread.h>
#include <stdlib.h>

#define NBATCHES 8

struct queue {
    const struct queue_job *job;
    char *batches;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* at most one side waits at a time */
    uint64_t nproduced;
    uint64_t nconsumed;
    bool producer_is_done;
    bool consumer_has_stopped;
};

static void *batch_at(const struct queue *queue, uint64_t number)
{
    return queue->batches + number % NBATCHES * queue->job->batch_nbytes;
}

void *queue_pass(struct queue *queue)
{
    if (!queue->has_thread) {
        queue->consumer_has_stopped =
            !queue->job->consume(queue->batches, queue->job->consumer_state);
        return queue->consumer_has_stopped ? NULL : queue->batches;
    }
    pthread_mutex_lock(&queue->lock);
    queue->nproduced++;
    pthread_cond_signal(&queue->changed);
    while (queue->nproduced - queue->nconsumed == NBATCHES && !queue->consumer_has_stopped)
        pthread_cond_wait(&queue->changed, &queue->lock);
    void *batch = queue->consumer_has_stopped ? NULL : batch_at(queue, queue->nproduced);
    pthread_mutex_unlock(&queue->lock);
    return batch;
}

static void run_producer(void *state)
{
    struct queue *queue = state;

    queue->job->produce(queue, queue->batches, queue->job->producer_state);
    pthread_mutex_lock(&queue->lock);
    queue->producer_is_done = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static void run_consumer(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->consumer_has_stopped) {
        while (queue->nconsumed == queue->nproduced && !queue->producer_is_done)
            pthread_cond_wait(&queue->changed, &queue->lock);
        if (queue->nconsumed == queue->nproduced)
            break;
        pthread_mutex_unlock(&queue->lock);
        bool ok =
            queue->job->consume(batch_at(queue, queue->nconsumed), queue->job->consumer_state);
        pthread_mutex_lock(&queue->lock);
        queue->nconsumed++;
        queue->consumer_has_stopped = !ok;
        pthread_cond_signal(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
}

bool queue_run(const struct queue_job *job)
{
    struct queue queue = {
        .job = job,
        .batches = memory_resize(NULL, job->in_parallel ? NBATCHES : 1, job->batch_nbytes),
        .has_thread = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    struct thread *producer = job->in_parallel ? thread_start(run_producer, &queue) : NULL;

    if (producer) {
        run_consumer(&queue);
        thread_join(producer);
    } else {
        queue.has_thread = false;
        run_producer(&queue);
    }
    free(queue.batches);
    return !queue.consumer_has_stopped;
}
