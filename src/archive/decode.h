/* The first step of loading, for the parts of the pipeline that choose an encoding. */
#ifndef SERCAT_ARCHIVE_DECODE_H
#define SERCAT_ARCHIVE_DECODE_H

#include "archive/archive.h"

/* Reads the open input with one encoding, and sets encoding and stored. May be tried again. */
bool decode_with(struct archive *archive, const struct encoding *encoding);

/*
 * The view of what was read, taken on its own, without --types, --like or --path. stored may be
 * changed on the way.
 */
const sercat_node *decode_own_view(struct archive *archive);

#endif
