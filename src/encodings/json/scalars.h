/* Names and scalars as JSON text, for writer.c. */
#ifndef SERCAT_ENCODINGS_JSON_SCALARS_H
#define SERCAT_ENCODINGS_JSON_SCALARS_H

#include "encodings/json/writer.h"

/* Room for a number or boolean with its quotes, or for a word with its colour and colon. */
#define JSON_SHORT_NBYTES (NUMBER_MAX_NBYTES + 8)

/* These two write into JSON_SHORT_NBYTES, and return the end. The value is not NODE_WIDE. */
char *json_format_number(char *next, const sercat_node *value, const struct json_dialect *dialect);
char *json_format_numbered_name(char *next, uint64_t number, const struct json_dialect *dialect);

/* With the colon after it. */
void json_write_name(sercat_output *output, name_id name, const struct json_dialect *dialect);
void json_write_scalar(sercat_output *output, const sercat_node *value,
                       const struct json_dialect *dialect);

#endif
