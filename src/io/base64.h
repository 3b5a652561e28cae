/* Padded base64 without line breaks. */
#ifndef SERCAT_IO_BASE64_H
#define SERCAT_IO_BASE64_H

#include "io/output.h"

void base64_write(sercat_output *output, struct text bytes);

/* bytes needs room for text.nbytes / 4 * 3. False if the text is not base64. */
bool base64_decode(struct text text, char *bytes, size_t *nbytes);

#endif
