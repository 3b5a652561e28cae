/* What the headers of several formats say about their arrays: a shape, and where the bytes lie. */
#ifndef SERCAT_ENCODINGS_HEADER_H
#define SERCAT_ENCODINGS_HEADER_H

#include "tree/path.h"

/* False, without a report, unless the node is a list of at most SERCAT_MAX_RANK sizes. */
bool header_get_sizes(const sercat_node *list, uint64_t sizes[SERCAT_MAX_RANK], size_t *count);

/* The size of an array whose type is unknown. It is taken to end where the next begins. */
#define UNKNOWN_NBYTES UINT64_MAX

/* The bytes of one array, which lie inside the file. */
struct extent {
    uint64_t offset;
    uint64_t nbytes;
    name_id name;
};

/*
 * Checks that every byte of a file from start on belongs to one array, or pads it to a multiple of
 * alignment, which is a power of two. The last array need not be padded. Sorts the extents.
 */
bool header_check_extents(sercat_context *context, struct text file, uint64_t start,
                          uint64_t alignment, struct extent *extents, size_t count);

#endif
