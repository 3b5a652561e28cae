/* cat --entries. */
#ifndef SERCAT_CLI_REPORT_ENTRIES_H
#define SERCAT_CLI_REPORT_ENTRIES_H

#include "cli/session.h"

/*
 * Prints a line for each entry of the tensor that an archive's view is, or of the only one that it
 * holds, or of the dense array that it is. Problems are left in the archive's context.
 */
bool entries_write(struct session *session, struct archive *archive);

#endif
