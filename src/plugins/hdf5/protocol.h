/*
 * A damaged file can crash or stall libhdf5, so only a child process, the scout, lets it read one.
 * The scout describes the file through a pipe, in document order, and the parent builds the tree.
 *
 * Everything on the pipe is a number (uint64_t), a text (a number, then so many bytes) or an
 * element (type, nbytes, nfields, then for each field whether it has a name, its name, its offset
 * and its element). A message is the number of its kind, then:
 */
#ifndef SERCAT_PLUGINS_HDF5_PROTOCOL_H
#define SERCAT_PLUGINS_HDF5_PROTOCOL_H

#include "hdf5_plugin.h"

#include <stdio.h>

enum message {
    MESSAGE_PROBLEM = 1, /* an enum sercat_problem and a text; nothing follows */
    MESSAGE_MEMBER,      /* a role and a name, for the value that comes next */
    MESSAGE_GROUP,       /* members until MESSAGE_END */
    MESSAGE_END,
    MESSAGE_NULL,
    MESSAGE_STRINGS, /* a rank and its extents, then a MESSAGE_DATA for each string */
    MESSAGE_ARRAY,   /* a rank, its extents and an element, then the items in one of two ways: */
    MESSAGE_OFFSET,  /* where they are in the file */
    MESSAGE_DATA     /* a text; as many as it takes */
};

/* Describes the file and ends the process. */
_Noreturn void scout_run(sercat_context *context, const uint8_t *image, size_t nbytes, FILE *pipe);

#endif
