/*
 * One line on the terminal that says how far long work has come. A thread of its own redraws the
 * line during work that reports no progress.
 */
#include "base/progress.h"

#include "base/clock.h"
#include "cli/terminal.h"
#include "io/emergency.h"
#include "parallel/parallel.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define QUIET_MILLISECONDS 1000
#define STALE_MILLISECONDS 500
#define REDRAW_MILLISECONDS 100
#define MEGABYTE 1000000
#define ERASE_LINE "\r\033[K"

static struct {
    pthread_mutex_t lock;
    struct thread *ticker; /* runs until the program ends */
    const char *activity;  /* NULL in a pause */
    uint64_t nbytes_done;
    uint64_t nbytes_total;
    uint64_t start_time;
    uint64_t update_time;
    uint64_t next_drawing_time;
    atomic_bool is_drawn;
    atomic_bool has_ended; /* in an emergency, which cannot wait for the lock */
} line = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t milliseconds_now(void)
{
    return clock_nanoseconds() / 1000000;
}

static void draw(uint64_t now)
{
    line.is_drawn = true;
    if (line.nbytes_total == 0)
        (void)fprintf(stderr, ERASE_LINE "sercat: %s %" PRIu64 " MB", line.activity,
                      line.nbytes_done / MEGABYTE);
    else if (line.nbytes_done < MEGABYTE || now - line.update_time > STALE_MILLISECONDS)
        (void)fprintf(stderr, ERASE_LINE "sercat: working for %" PRIu64 " s",
                      (now - line.start_time) / 1000);
    else
        (void)fprintf(stderr, ERASE_LINE "sercat: %s %" PRIu64 " of %" PRIu64 " MB (%.0f%%)",
                      line.activity, line.nbytes_done / MEGABYTE, line.nbytes_total / MEGABYTE,
                      100.0 * (double)line.nbytes_done / (double)line.nbytes_total);
}

static void draw_if_due(uint64_t now)
{
    /* A stream that has brought little may be waiting for someone to type. */
    bool may_be_waiting = line.nbytes_total == 0 && line.nbytes_done < MEGABYTE;

    if (!line.activity || may_be_waiting || line.has_ended || now < line.next_drawing_time)
        return;
    /* A job in the background would write over whatever is being typed. */
    if (tcgetpgrp(STDERR_FILENO) == getpgrp())
        draw(now);
    line.next_drawing_time = now + REDRAW_MILLISECONDS;
}

/* Safe in a signal handler. */
static void erase(void)
{
    if (line.is_drawn && write(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE)) > 0)
        line.is_drawn = false;
}

static void erase_for_good(void)
{
    line.has_ended = true;
    erase();
}

static void listen(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total)
{
    pthread_mutex_lock(&line.lock);
    line.activity = activity;
    line.nbytes_done = nbytes_done;
    line.nbytes_total = nbytes_total;
    line.update_time = milliseconds_now();
    if (activity) {
        draw_if_due(line.update_time);
    } else {
        erase();
        line.next_drawing_time = line.update_time + QUIET_MILLISECONDS;
    }
    pthread_mutex_unlock(&line.lock);
}

static _Noreturn void tick(void *unused)
{
    (void)unused;
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = REDRAW_MILLISECONDS * 1000000L}, NULL);
        pthread_mutex_lock(&line.lock);
        draw_if_due(milliseconds_now());
        pthread_mutex_unlock(&line.lock);
    }
}

void terminal_show_progress(void)
{
    const char *terminal = getenv("TERM");

    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    line.start_time = milliseconds_now();
    line.next_drawing_time = line.start_time + QUIET_MILLISECONDS;
    progress_listen(listen);
    emergency_set_wiper(erase_for_good);
    line.ticker = thread_start(tick, NULL);
}
