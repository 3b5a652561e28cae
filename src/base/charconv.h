/* C++'s <charconv> for C: many times faster than printf and strtod. Only number*.c uses it. */
#ifndef SERCAT_BASE_CHARCONV_H
#define SERCAT_BASE_CHARCONV_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These return the end of what they wrote. */
char *charconv_write_unsigned(char *text, char *end, uint64_t value);
/* The shortest digits that read back the same, as "1.25e+02". */
char *charconv_write_double(char *text, char *end, double value);

/* False unless all of the text is a number in range. */
bool charconv_read_double(const char *text, const char *end, double *value);

#ifdef __cplusplus
}
#endif

#endif
