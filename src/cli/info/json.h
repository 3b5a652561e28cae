/* Pieces of the documents that info --json prints, each on one line. */
#ifndef SERCAT_CLI_INFO_JSON_H
#define SERCAT_CLI_INFO_JSON_H

#include "io/output.h"
#include "pipeline/archive.h"

/* Opens a document with the members "file", "format" and "size". */
void info_json_begin(const struct archive *archive, sercat_output *output);

/* These write a member, with the comma before it. */
void info_json_string(sercat_output *output, const char *name, const char *string);
void info_json_value(sercat_output *output, const char *name, const sercat_node *value);

#endif
