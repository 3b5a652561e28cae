/*
 * Where an archive is written: open, write to the output, then commit or abandon. A file or a
 * directory appears whole or not at all, and until the commit what was there is untouched.
 */
#ifndef SERCAT_IO_DESTINATION_H
#define SERCAT_IO_DESTINATION_H

#include "io/filter.h"
#include "io/output.h"

struct destination;

struct destination_request {
    const char *pattern;           /* a snapshot path (snapshot.h), or "-" for standard output */
    const char *default_extension; /* of that path */
    bool is_directory;
    const struct filter *filter; /* that compresses a file, or NULL */
    /* Whether an existing directory may be replaced. NULL: never. */
    int (*bid)(const sercat_input *existing);
    /* As in sercat_encoding: which of its entries are replaced. NULL: all. */
    bool (*owns)(const sercat_input *existing, const char *path);
    bool replaces_namesakes; /* those that the new directory has or owns are replaced instead */
};

/* Whether a path is "-", a device, a pipe, or a name for an open descriptor such as /dev/fd/3. */
bool destination_is_stream(const char *path);

struct destination *destination_open(sercat_context *context,
                                     const struct destination_request *request);
sercat_output *destination_output(struct destination *destination);

/* Between these two, what is written to an output directory goes into one new file of it. */
bool destination_begin_file(sercat_output *directory, const char *name);
bool destination_end_file(sercat_output *directory);

/*
 * Flushes, syncs and publishes, then frees the destination, also on failure. An input that has
 * changed meanwhile is a failure. If the pattern has a field, *numbered_name is the name
 * that was claimed (owned by the context), otherwise NULL.
 */
bool destination_commit(struct destination *destination, const char **numbered_name);
/* Frees the destination and removes what was written. NULL is harmless. */
void destination_abandon(struct destination *destination);

#endif
