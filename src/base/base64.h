/* Padded base64, as cereal's saveBinaryValue writes it. */
#ifndef SERCAT_BASE_BASE64_H
#define SERCAT_BASE_BASE64_H

#include "base/output.h"
#include "base/text.h"

void base64_write(sercat_output *output, struct text bytes);

/* bytes needs room for text.nbytes / 4 * 3. False if the text is not base64. */
bool base64_decode(struct text text, char *bytes, size_t *nbytes);

#endif
