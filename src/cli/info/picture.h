/* The pattern of a sparse matrix, drawn with text. */
#ifndef SERCAT_CLI_INFO_PICTURE_H
#define SERCAT_CLI_INFO_PICTURE_H

#include "io/output.h"
#include "tensor/tensor.h"

/*
 * Draws where a matrix has entries that are not zero, in a frame of at most 34 columns and 18 lines
 * that each begin with indent spaces. Draws nothing for a dense or empty tensor, or another rank.
 */
void picture_write(const struct tensor *tensor, size_t indent, sercat_output *output);

#endif
