/* Reading what a file says by itself, for the parts of the pipeline that add --types or --like. */
#ifndef SERCAT_PIPELINE_DECODE_H
#define SERCAT_PIPELINE_DECODE_H

#include "pipeline/archive.h"

/* The encoding that --from or --to names; an error if there is none. */
const struct encoding *decode_encoding_named(sercat_context *context, const char *name,
                                             const char *option);

/* Gives stored the types that it names itself, finds its schema, and checks it against that. */
bool decode_own_schema(struct archive *archive);
/* Raises stored, which is used up unless keep_stored. */
const sercat_node *decode_raise(struct archive *archive, bool keep_stored);

/* Reads the open input with one encoding, and sets encoding and stored. May be tried again. */
bool decode_with(struct archive *archive, const struct encoding *encoding);

/*
 * The view of what was read, taken on its own, without --types, --like or --path. stored may be
 * changed on the way.
 */
const sercat_node *decode_own_view(struct archive *archive);

#endif
