#include "base/relay.h"

#include "base/memory.h"
#include "base/thread.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define NBATCHES 8

struct relay {
    const struct relay_job *job;
    char *batches;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* at most one side waits at a time */
    uint64_t nproduced;
    uint64_t nconsumed;
    bool producer_is_done;
    bool consumer_has_stopped;
};

static void *batch_at(const struct relay *relay, uint64_t number)
{
    return relay->batches + number % NBATCHES * relay->job->batch_nbytes;
}

void *relay_pass(struct relay *relay)
{
    if (!relay->has_thread) {
        relay->consumer_has_stopped =
            !relay->job->consume(relay->batches, relay->job->consumer_state);
        return relay->consumer_has_stopped ? NULL : relay->batches;
    }
    pthread_mutex_lock(&relay->lock);
    relay->nproduced++;
    pthread_cond_signal(&relay->changed);
    while (relay->nproduced - relay->nconsumed == NBATCHES && !relay->consumer_has_stopped)
        pthread_cond_wait(&relay->changed, &relay->lock);
    void *batch = relay->consumer_has_stopped ? NULL : batch_at(relay, relay->nproduced);
    pthread_mutex_unlock(&relay->lock);
    return batch;
}

static void run_producer(void *state)
{
    struct relay *relay = state;

    relay->job->produce(relay, relay->batches, relay->job->producer_state);
    pthread_mutex_lock(&relay->lock);
    relay->producer_is_done = true;
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
}

static void run_consumer(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    while (!relay->consumer_has_stopped) {
        while (relay->nconsumed == relay->nproduced && !relay->producer_is_done)
            pthread_cond_wait(&relay->changed, &relay->lock);
        if (relay->nconsumed == relay->nproduced)
            break;
        pthread_mutex_unlock(&relay->lock);
        bool ok =
            relay->job->consume(batch_at(relay, relay->nconsumed), relay->job->consumer_state);
        pthread_mutex_lock(&relay->lock);
        relay->nconsumed++;
        relay->consumer_has_stopped = !ok;
        pthread_cond_signal(&relay->changed);
    }
    pthread_mutex_unlock(&relay->lock);
}

bool relay_run(const struct relay_job *job)
{
    struct relay relay = {
        .job = job,
        .batches = memory_resize(NULL, job->in_parallel ? NBATCHES : 1, job->batch_nbytes),
        .has_thread = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    struct thread *producer = job->in_parallel ? thread_start(run_producer, &relay) : NULL;

    if (producer) {
        run_consumer(&relay);
        thread_join(producer);
    } else {
        relay.has_thread = false;
        run_producer(&relay);
    }
    free(relay.batches);
    return !relay.consumer_has_stopped;
}
