/*
 * Noticing that another program has written to a mapped input. A mapping shows such a write at
 * once, and shows zeros where its last page was cut, so the values read may never have been saved.
 */
#ifndef SERCAT_IO_WATCH_H
#define SERCAT_IO_WATCH_H

#include "base/context.h"

/*
 * Watches a regular file until the context is freed, and ignores anything else. Call it before the
 * first byte is read. name must live as long as the context. The caller closes the descriptor.
 */
bool watch_file(sercat_context *context, int descriptor, const char *name);

/*
 * Fails if the size or modification time of any file has changed while it was watched, even for
 * another context or one that is gone. A change is reported once. A file that was renamed, removed
 * or replaced by another has not changed.
 */
bool watch_confirm(sercat_context *context);

#endif
