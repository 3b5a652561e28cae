/* The entries of a Matrix Market file. */
#ifndef SERCAT_ENCODINGS_MTX_BODY_H
#define SERCAT_ENCODINGS_MTX_BODY_H

#include "encodings/mtx/header.h"
#include "tensor/sort.h"

/*
 * Reads the text after the header into a sorted table without duplicates. Its keys are the row and
 * the column, from 0, unless it is a general array; its other columns hold the bits of the numbers.
 */
struct table *mtx_read_body(sercat_context *context, const sercat_input *input,
                            const struct mtx_header *header, struct text text);

#endif
