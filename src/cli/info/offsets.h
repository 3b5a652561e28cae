/* info --offsets: which bytes of a cereal binary hold which value. */
#ifndef SERCAT_CLI_INFO_OFFSETS_H
#define SERCAT_CLI_INFO_OFFSETS_H

#include "io/output.h"
#include "pipeline/archive.h"

/* stored is the archive's stored tree, or as much of it as was read before a fault. */
void offsets_write(const struct archive *archive, const sercat_node *stored, bool as_json,
                   sercat_output *output);

#endif
