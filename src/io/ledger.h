/*
 * Which entries of a directory or a ZIP archive its reader has accounted for. The pipeline adds all
 * the others to the view (pipeline/files.h), so that no reader can lose one.
 */
#ifndef SERCAT_IO_LEDGER_H
#define SERCAT_IO_LEDGER_H

#include "base/context.h"

enum account {
    ACCOUNT_NONE,
    ACCOUNT_PARTIAL, /* a folder with something in it that is accounted for */
    ACCOUNT_WHOLE
};

/* The context owns the ledger. */
struct ledger *ledger_new(sercat_context *context);

/*
 * Accounts for an entry and all that is below it. The path leads from the outermost directory. This
 * counts only with the ledger's own context: what is read on demand, with a scratch context, comes
 * too late.
 */
void ledger_add(struct ledger *ledger, const sercat_context *context, const char *path);

enum account ledger_look_up(const struct ledger *ledger, const char *path);

#endif
