/*
 * libhdf5 can write only to a file or to memory, so it writes a draft, in a temporary file without
 * a name. The draft has holes where uncompressed datasets belong, which are filled on the way to
 * the output: bulk data is neither held nor written twice.
 */
#ifndef SERCAT_PLUGINS_HDF5_DRAFT_H
#define SERCAT_PLUGINS_HDF5_DRAFT_H

#include "hdf5_plugin.h"

struct draft {
    sercat_context *context;
    hid_t file;
    int descriptor;
    struct hole *holes;
    size_t nholes;
};

/* Properties that keep the order of a group's members and leave out times; negative on failure. */
hid_t draft_group_properties(hid_t class);

bool draft_open(sercat_context *context, struct draft *draft);
/* Says what belongs at an offset. The bytes are borrowed. */
void draft_fill(struct draft *draft, uint64_t offset, const void *bytes, size_t nbytes);
/* Writes the finished file, unless output is NULL. */
bool draft_close(struct draft *draft, sercat_output *output);

#endif
