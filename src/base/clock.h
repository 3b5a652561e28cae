/* A clock for measuring how long something takes. */
#ifndef SERCAT_BASE_CLOCK_H
#define SERCAT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Counts from an arbitrary moment, and never goes back. */
static inline uint64_t clock_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif
