#include "base/progress.h"

#include <stddef.h>

static progress_listener *current_listener;

void progress_listen(progress_listener *listener)
{
    current_listener = listener;
}

void progress_tell(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total)
{
    if (current_listener)
        current_listener(activity, nbytes_done, nbytes_total);
}

void progress_pause(void)
{
    progress_tell(NULL, 0, 0);
}
