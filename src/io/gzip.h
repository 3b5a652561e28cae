/* gzip, under every format. */
#ifndef SERCAT_IO_GZIP_H
#define SERCAT_IO_GZIP_H

#include "io/input.h"
#include "io/output.h"

bool gzip_recognise(struct text bytes);

/*
 * Replaces an input's content by what it expands to, joining all members. A missing end and bytes
 * after the last member are errors.
 */
bool gzip_expand(sercat_context *context, sercat_input *input);

struct gzip_writer;

/* level is 0 to 9, or -1. The bytes written do not depend on the number of compressed->threads. */
struct gzip_writer *gzip_writer_new(sercat_output *compressed, int level);
/* A drain for an output whose sink is a gzip_writer. */
int gzip_writer_drain(void *sink, const char *bytes, size_t nbytes);
/* Ends the stream. The compressed output is not flushed. */
void gzip_writer_finish(struct gzip_writer *writer);
/* NULL is harmless. */
void gzip_writer_free(struct gzip_writer *writer);

#endif
