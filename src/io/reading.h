/* The parts that an input is made of. Private to io/. */
#ifndef SERCAT_IO_READING_H
#define SERCAT_IO_READING_H

#include "io/input.h"

#include <limits.h>
#include <sys/stat.h>

/* An input over borrowed bytes. */
sercat_input *input_new(sercat_context *context, struct text content);

/*
 * The bytes of an open file as they are, from its position on. name is for messages, and must live
 * as long as the context. The caller closes the descriptor.
 */
sercat_input *input_load(sercat_context *context, int descriptor, const char *name, bool may_map);

/* Lets a file that is a ZIP archive serve as a directory too, and returns it. */
sercat_input *input_index(sercat_context *context, sercat_input *file);

/* ---- Finding an entry inside a directory on disk, without ever leaving that directory ---- */

/* An entry that was found, but not opened: opening a device or a pipe has effects. */
struct entry {
    char path[PATH_MAX]; /* without links: from the outermost directory, or absolute */
    const char *name;    /* its last component */
    int parent;
    struct stat status; /* that of a link only if the link is not followed */
    bool is_linked;     /* a link was followed on the way */
};

/* Returns 0 or an errno. Call entry_close() in either case. */
int entry_find(const sercat_input *directory, const char *name, struct entry *entry);
void entry_close(const struct entry *entry);

/* A descriptor for reading, or -1. */
int entry_open(const struct entry *entry);

/* ---- Mapped files ---- */

/*
 * Maps the first nbytes of a file until the context is freed; NULL, and no report, if that fails.
 * name, which is for the message if the file shrinks, must live as long. The caller closes the
 * descriptor. No other thread may be reading input.
 */
sercat_input *mapping_open(sercat_context *context, int descriptor, size_t nbytes,
                           const char *name);

/* The name of the file that is mapped at an address, or NULL. Safe in a signal handler. */
const char *mapping_name_at(const void *address);

/* A descriptor from which many mapped bytes are quicker to get, and their offset there; or -1. */
int mapping_locate(const void *bytes, size_t nbytes, uint64_t *offset);

/* Whether so many files are mapped that a small one should be read into memory instead. */
bool mapping_is_scarce(void);

/* ---- Noticing that another program has written to an input ---- */

/*
 * Watches a regular file or a directory until the context is freed, and ignores anything else. Call
 * it before the first byte is read. name must live as long as the context. The caller closes the
 * descriptor. A directory has changed if its name leads elsewhere, or if an entry that was given to
 * watch_entry() has changed.
 */
struct watch *watch_start(sercat_context *context, int descriptor, const char *name);
/* Copies the path, which leads from the directory to a file or to a directory inside it. */
void watch_entry(struct watch *watch, const char *path, const struct stat *status);
/* Says that sercat itself is about to add an entry to a directory, which is then no change. */
void watch_expect_output(const char *directory);

/*
 * Fails if the size or modification time of any file has changed while it was watched, even for
 * another context or one that is gone. A change is reported once. A single file that was renamed,
 * removed or replaced by another has not changed.
 */
bool watch_confirm(sercat_context *context);

/* ---- Collecting input whose length shows only at its end ---- */

/* This much is kept in memory. More goes to a temporary file without a name, which is mapped. */
#define SPOOL_MAX_HELD_NBYTES ((size_t)8 << 20)

/* Puts up to *nbytes from offset on into room, and sets *nbytes to their number: 0 at the end. */
typedef bool spool_filler(sercat_context *context, void *state, uint64_t offset, char *room,
                          size_t *nbytes);

/* All that fill gives, up to --max-size, as an input of owner. Failures are reported to context. */
sercat_input *spool_collect(sercat_context *context, sercat_context *owner, spool_filler *fill,
                            void *state);

#endif
