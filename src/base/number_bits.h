/* Encoding many narrow floats at once, by a vector loop. */
#ifndef SERCAT_BASE_NUMBER_BITS_H
#define SERCAT_BASE_NUMBER_BITS_H

#include "base/number.h"

/*
 * As number_encode_float(), for adjacent float32 values whose number is a multiple of
 * VECTOR_STEP_NITEMS. The format has a sign and at most 16 bits. False if a value was too large.
 */
bool number_encode_singles(const struct sercat_float_format *format, const void *singles,
                           size_t nitems, uint16_t *encoded);

#endif
