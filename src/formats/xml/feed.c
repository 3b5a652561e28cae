#include "formats/xml/feed.h"

#include "base/memory.h"
#include "base/thread.h"

#include <pthread.h>
#include <stdlib.h>

#define NBATCHES 4
#define MIN_THREADED_NBYTES (1 << 20)

struct xml_feed {
    struct xml_parser *parser;
    struct xml_batch batches[NBATCHES]; /* a ring */
    struct thread *worker;              /* or NULL */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    size_t nfilled;
    size_t ntaken; /* the last of these is still in use */
    bool is_stopped;
};

/* Announces nfilled batches and waits for room for another. False if none is wanted. */
static bool hand_over(struct xml_feed *feed, size_t nfilled)
{
    pthread_mutex_lock(&feed->lock);
    feed->nfilled = nfilled;
    pthread_cond_broadcast(&feed->changed);
    while (!feed->is_stopped && nfilled + 1 >= feed->ntaken + NBATCHES)
        pthread_cond_wait(&feed->changed, &feed->lock);
    bool is_wanted = !feed->is_stopped;
    pthread_mutex_unlock(&feed->lock);
    return is_wanted;
}

static void fill_batches(void *state)
{
    struct xml_feed *feed = state;
    size_t nfilled = 0;
    bool is_last;

    do {
        struct xml_batch *batch = &feed->batches[nfilled++ % NBATCHES];
        xml_parser_fill(feed->parser, batch);
        is_last = batch->is_last;
    } while (hand_over(feed, nfilled) && !is_last);
}

struct xml_feed *xml_feed_new(struct text input, bool may_use_thread)
{
    struct xml_feed *feed = memory_allocate(1, sizeof *feed);

    feed->parser = xml_parser_new(input);
    pthread_mutex_init(&feed->lock, NULL);
    pthread_cond_init(&feed->changed, NULL);
    if (may_use_thread && input.nbytes >= MIN_THREADED_NBYTES)
        feed->worker = thread_start(fill_batches, feed);
    return feed;
}

void xml_feed_free(struct xml_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    feed->is_stopped = true;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    thread_join(feed->worker);

    pthread_cond_destroy(&feed->changed);
    pthread_mutex_destroy(&feed->lock);
    for (size_t i = 0; i < NBATCHES; i++)
        xml_batch_free(&feed->batches[i]);
    xml_parser_free(feed->parser);
    free(feed);
}

const struct xml_batch *xml_feed_next(struct xml_feed *feed)
{
    if (!feed->worker) {
        xml_parser_fill(feed->parser, &feed->batches[0]);
        return &feed->batches[0];
    }
    pthread_mutex_lock(&feed->lock);
    size_t index = feed->ntaken++;
    pthread_cond_broadcast(&feed->changed);
    while (feed->nfilled <= index)
        pthread_cond_wait(&feed->changed, &feed->lock);
    pthread_mutex_unlock(&feed->lock);
    return &feed->batches[index % NBATCHES];
}
