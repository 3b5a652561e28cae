/*
 * The host's side of sercat_input_open() and its kin. A folder is a directory, a ZIP archive, or a
 * directory inside either.
 */
#ifndef SERCAT_IO_FOLDER_H
#define SERCAT_IO_FOLDER_H

#include "io/input.h"

static inline bool input_is_folder(const sercat_input *input)
{
    return input->ledger != NULL;
}

/* Whether it is a directory on disk that the user named, and not one inside another. */
static inline bool input_is_outermost(const sercat_input *input)
{
    return input->root && !*input->inner;
}

/* The path of an entry from the outermost directory, or its full name in a ZIP archive. */
const char *folder_path(sercat_context *context, const sercat_input *folder, const char *name);

/*
 * As sercat_input_open(), for an entry that is an archive of its own: the folder's ledger stays as
 * it is, and an inner folder gets a new one.
 */
const sercat_input *folder_open_archive(sercat_context *context, const sercat_input *folder,
                                        const char *name);

/* The text of an entry that is a symbolic link which is not followed, or else NULL. */
const char *folder_broken_link(sercat_context *context, const sercat_input *folder,
                               const char *name);

/*
 * The snapshot that refs/main names, if the input is a repository in Hugging Face's cache. Any
 * other input is returned as it is.
 */
const sercat_input *folder_enter_snapshot(sercat_context *context, const sercat_input *input);

/*
 * ---- The ledger ----
 *
 * It has the entries that a folder's reader has accounted for. The pipeline adds all others to the
 * view (pipeline/files.h), so that no reader can lose one. The housekeeping files of macOS do not
 * count.
 */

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

struct leftovers {
    const sercat_input *folder; /* that has them */
    struct leftover *items;
    size_t count;
};

/* An entry, unless one of the members after its name is set. */
struct leftover {
    const char *name;
    struct leftovers inner; /* of a folder that is accounted for in part */
    struct text comment;    /* of a ZIP archive */
    const char *unread;     /* why this part of a ZIP archive cannot be opened */
    bool is_replaced;       /* that is because a later member has its name */
};

/* The context owns the list. An input that is no folder has none. */
bool folder_find_leftovers(sercat_context *context, const sercat_input *input,
                           struct leftovers *leftovers);

#endif
