/*
 * The block types of ggml, in which GGUF stores quantised weights. A block holds 32 or 256 values
 * as small integers, with the scales that turn them into real numbers.
 */
#ifndef SERCAT_TREE_QUANTISED_H
#define SERCAT_TREE_QUANTISED_H

#include "sercat/array.h"

/*
 * The values of an array of blocks, whose rank is 1 or more: an array of float32 that is decoded on
 * demand. Its last axis is as many times longer as a block has values.
 */
const sercat_array *quantised_values(sercat_context *context, const sercat_array *blocks);

/* For the table of traits. */
typedef void block_decoder(const void *blocks, size_t nblocks, float *values);
block_decoder quantised_q4_0, quantised_q4_1, quantised_q5_0, quantised_q5_1, quantised_q8_0,
    quantised_q2_k, quantised_q3_k, quantised_q4_k, quantised_q5_k, quantised_q6_k, quantised_q8_k;

#endif
