#include "parallel/parallel.h"

#include "base/clock.h"
#include "base/context.h"
#include "base/system.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define MAX_THREADS 16
#define STACK_NBYTES ((size_t)64 << 20)
#define QUEUE_NBATCHES 8
#define MAX_POLL_NANOSECONDS 100000

/* ---- Threads ---- */

struct event {
    sem_t semaphore;
    atomic_int core; /* on which it was last posted */
};

/* Starting a thread is costly, so one that has been joined waits for more work. */
struct thread {
    pthread_t id;
    void *stack;
    void (*work)(void *);
    void *state;
    sigset_t blocked;
    struct event has_work;
    struct event is_done;
    struct thread *next_idle;
};

static atomic_uint nstarted;
static struct thread *idle;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void event_post(struct event *event)
{
    event->core = system_current_core();
    sem_post(&event->semaphore);
}

/* Most waits are over sooner than a thread could sleep and be woken, unless it shares its core. */
static void event_wait(struct event *event)
{
    uint64_t deadline = clock_nanoseconds() + MAX_POLL_NANOSECONDS;

    while (event->core != system_current_core() && clock_nanoseconds() < deadline) {
        if (sem_trywait(&event->semaphore) == 0)
            return;
    }
    wait_for(&event->semaphore);
}

static _Noreturn void *enter(void *argument)
{
    struct thread *thread = argument;

    pthread_sigmask(SIG_SETMASK, &thread->blocked, NULL);
    for (;;) {
        thread->work(thread->state);
        event_post(&thread->is_done);
        event_wait(&thread->has_work);
    }
}

static bool create(struct thread *thread)
{
    pthread_attr_t attributes;

    if (pthread_attr_init(&attributes) != 0)
        return false;
    bool ok = pthread_attr_setstack(&attributes, thread->stack, STACK_NBYTES) == 0 &&
              pthread_create(&thread->id, &attributes, enter, thread) == 0;
    pthread_attr_destroy(&attributes);
    return ok;
}

static struct thread *start(void (*work)(void *), void *state, const sigset_t *blocked)
{
    struct thread *thread = memory_allocate(1, sizeof *thread);

    *thread = (struct thread){.work = work, .state = state, .blocked = *blocked};
    sem_init(&thread->has_work.semaphore, 0, 0);
    sem_init(&thread->is_done.semaphore, 0, 0);
    thread->stack = system_map_stack(STACK_NBYTES);
    if (thread->stack) {
        if (create(thread)) {
            nstarted++;
            return thread;
        }
        munmap(thread->stack, STACK_NBYTES);
    }
    free(thread);
    return NULL;
}

/* All signals but those that a thread brings on itself. */
static void fill_with_outside_signals(sigset_t *signals)
{
    static const int own[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGPROF, SIGSEGV};

    sigfillset(signals);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(signals, own[i]);
}

/* Under "ulimit -v", stacks leave three quarters of the address space to the data. */
static bool has_room_for_stack(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_AS, &limit) != 0 || nstarted < limit.rlim_cur / 4 / STACK_NBYTES;
}

struct thread *thread_start(void (*work)(void *), void *state)
{
    sigset_t outside;

    pthread_mutex_lock(&idle_lock);
    struct thread *thread = idle;
    idle = thread ? thread->next_idle : NULL;
    pthread_mutex_unlock(&idle_lock);
    if (thread) {
        thread->work = work;
        thread->state = state;
        event_post(&thread->has_work);
        return thread;
    }
    fill_with_outside_signals(&outside);
    return has_room_for_stack() ? start(work, state, &outside) : NULL;
}

void thread_join(struct thread *thread)
{
    if (!thread)
        return;
    event_wait(&thread->is_done);
    pthread_mutex_lock(&idle_lock);
    thread->next_idle = idle;
    idle = thread;
    pthread_mutex_unlock(&idle_lock);
}

/* A child process has none of its parent's threads. */
static void forget_idle_threads(void)
{
    idle = NULL;
    idle_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void thread_hand_over(void (*work)(void *), void *state)
{
    sigset_t outside;
    sigset_t usual;

    pthread_atfork(NULL, NULL, forget_idle_threads);
    /* A handler must interrupt the work, not clean up beside it while it goes on writing. */
    fill_with_outside_signals(&outside);
    pthread_sigmask(SIG_BLOCK, &outside, &usual);
    thread_join(start(work, state, &usual));
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

/* ---- A shared loop ---- */

struct loop {
    parallel_work *work;
    void *state;
    uint64_t nitems;
    uint64_t slice_nitems;
    atomic_uint_fast64_t nitems_taken;
};

static void take_slices(void *state)
{
    struct loop *loop = state;
    uint64_t first;

    while ((first = atomic_fetch_add(&loop->nitems_taken, loop->slice_nitems)) < loop->nitems) {
        bool is_last = loop->nitems - first <= loop->slice_nitems;
        loop->work(loop->state, first, is_last ? loop->nitems : first + loop->slice_nitems);
    }
}

void parallel_run(unsigned nthreads, uint64_t nitems, uint64_t slice_nitems, parallel_work *work,
                  void *state)
{
    struct loop loop = {work, state, nitems, slice_nitems, 0};
    struct thread *workers[MAX_THREADS];
    size_t nworkers = 0;

    while (nworkers + 1 < nthreads && nworkers + 1 < MAX_THREADS &&
           (nworkers + 1) * slice_nitems < nitems)
        workers[nworkers++] = thread_start(take_slices, &loop);
    take_slices(&loop);
    while (nworkers > 0)
        thread_join(workers[--nworkers]);
}

void turns_wait(struct turns *turns, uint64_t slice)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->due != slice)
        pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void turns_pass(struct turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->due++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

struct plugin_loop {
    void (*work)(void *state, uint64_t index);
    void *state;
};

static void work_for_plugin(void *state, uint64_t first, uint64_t end)
{
    const struct plugin_loop *loop = state;

    for (uint64_t i = first; i < end; i++)
        loop->work(loop->state, i);
}

void sercat_in_parallel(sercat_context *context, uint64_t count,
                        void (*work)(void *state, uint64_t index), void *state)
{
    parallel_run(context->settings.threads, count, 1, work_for_plugin,
                 &(struct plugin_loop){work, state});
}

/* ---- A queue ---- */

struct queue {
    const struct queue_job *job;
    char *batches;
    bool has_thread;
    sem_t nempty; /* batches, beside the one that is being filled */
    sem_t nfull;  /* batches; it is posted once more when the producer is done */
    _Atomic uint64_t nproduced;
    atomic_bool has_stopped; /* the consumer has refused a batch */
};

static void *batch_at(const struct queue *queue, uint64_t number)
{
    return queue->batches + number % QUEUE_NBATCHES * queue->job->batch_nbytes;
}

void *queue_pass(struct queue *queue)
{
    if (queue->has_thread) {
        queue->nproduced++;
        sem_post(&queue->nfull);
        wait_for(&queue->nempty);
    } else {
        queue->has_stopped = !queue->job->consume(queue->batches, queue->job->consumer_state);
    }
    return queue->has_stopped ? NULL : batch_at(queue, queue->nproduced);
}

static void run_producer(void *state)
{
    struct queue *queue = state;

    queue->job->produce(queue, queue->batches, queue->job->producer_state);
    sem_post(&queue->nfull);
}

static void run_consumer(struct queue *queue)
{
    for (uint64_t number = 0; !queue->has_stopped; number++) {
        wait_for(&queue->nfull);
        if (number == queue->nproduced)
            return;
        queue->has_stopped =
            !queue->job->consume(batch_at(queue, number), queue->job->consumer_state);
        sem_post(&queue->nempty);
    }
}

bool queue_run(const struct queue_job *job)
{
    char *batches = memory_resize(NULL, job->in_parallel ? QUEUE_NBATCHES : 1, job->batch_nbytes);
    struct queue queue = {job, batches, .has_thread = true};

    sem_init(&queue.nempty, 0, QUEUE_NBATCHES - 1);
    sem_init(&queue.nfull, 0, 0);
    struct thread *producer = job->in_parallel ? thread_start(run_producer, &queue) : NULL;
    if (producer) {
        run_consumer(&queue);
        thread_join(producer);
    } else {
        queue.has_thread = false;
        run_producer(&queue);
    }
    free(batches);
    return !queue.has_stopped;
}
