/*
 * Threads, and two ways to share work among them. Their stacks hold a recursion MAX_DEPTH deep, and
 * do not count against "ulimit -d".
 */
#ifndef SERCAT_PARALLEL_PARALLEL_H
#define SERCAT_PARALLEL_PARALLEL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct thread;

/*
 * Hands the program, and its signals, over to work on a new thread. work must end the program, so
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

/* ---- A loop that is shared among threads ---- */

/* Does items first to end - 1. It may not report or allocate nodes. */
typedef void parallel_work(void *state, uint64_t first, uint64_t end);

/*
 * Does nitems in slices, on at most nthreads, the caller's included, and waits for them all. A
 * thread takes the next slice when it is free, so a core that is busy elsewhere holds nobody up.
 */
void parallel_run(unsigned nthreads, uint64_t nitems, uint64_t slice_nitems, parallel_work *work,
                  void *state);

/* Lets the slices of such a loop do their last step one at a time, in order. Each must pass. */
struct turns {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    uint64_t due;
};

#define TURNS_START                                            \
    {                                                          \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 \
    }

/* Waits until all slices before that one have passed. */
void turns_wait(struct turns *turns, uint64_t slice);
void turns_pass(struct turns *turns);

/*
 * Two stages of one job, side by side: a producer fills batches and a consumer empties them, in
 * order. The consumer runs on the calling thread, so it alone may build and report. With one thread
 * the producer calls it in passing, and the result is the same.
 */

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

/* Hands the batch over, and returns the next one with stale contents. After NULL, pass no more. */
void *queue_pass(struct queue *queue);

#endif
