/* What a reader has left of a directory or a ZIP archive, of folder.h. */
#include "io/folder.h"
#include "io/zip.h"

static bool is_housekeeping(const char *name)
{
    return strcmp(name, ".DS_Store") == 0 || strcmp(name, "__MACOSX") == 0 ||
           text_starts_with(text_of(name), "._");
}

/* An empty folder in a ZIP archive is shown only if the archive is nothing but its files. */
static bool is_idle_folder(const sercat_input *folder, const char *path)
{
    return folder->zip && ledger_look_up(folder->ledger, "") != ACCOUNT_NONE &&
           !zip_find(folder->zip, path) && !zip_has_file_below(folder->zip, path);
}

static bool add_entry(sercat_context *context, struct leftovers *leftovers, const char *name)
{
    const sercat_input *folder = leftovers->folder;
    const char *path = folder_path(context, folder, name);
    enum account account = ledger_look_up(folder->ledger, path);
    struct leftover leftover = {.name = name};

    if (account == ACCOUNT_WHOLE || is_housekeeping(name) || is_idle_folder(folder, path))
        return true;
    if (account == ACCOUNT_PARTIAL) {
        const sercat_input *inner = sercat_input_open(context, folder, name);

        if (!inner || !folder_find_leftovers(context, inner, &leftover.inner))
            return false;
        if (leftover.inner.count == 0)
            return true;
    }
    leftovers->items[leftovers->count++] = leftover;
    return true;
}

static void add_strays(struct leftovers *leftovers, const struct zip_stray *strays, size_t nstrays)
{
    const sercat_input *archive = leftovers->folder;

    for (const struct zip_stray *stray = strays; nstrays-- > 0; stray++) {
        bool is_last_of_its_name = !stray->is_replaced && zip_find(archive->zip, stray->name);

        if (!is_last_of_its_name || ledger_look_up(archive->ledger, stray->name) != ACCOUNT_WHOLE)
            leftovers->items[leftovers->count++] = (struct leftover){
                stray->name, .unread = stray->reason, .is_replaced = stray->is_replaced};
    }
    if (archive->zip->comment.nbytes > 0)
        leftovers->items[leftovers->count++] =
            (struct leftover){"$comment", .comment = archive->zip->comment};
}

bool folder_find_leftovers(sercat_context *context, const sercat_input *input,
                           struct leftovers *leftovers)
{
    *leftovers = (struct leftovers){.folder = input};
    if (!input_is_folder(input))
        return true;

    const char *const *names = sercat_input_list(context, input);
    if (!names)
        return false;
    bool is_whole_zip = input->zip && input->content.bytes;
    const struct zip_stray *strays = NULL;
    size_t nstrays = is_whole_zip ? zip_find_strays(context, input->zip, &strays) : 0;
    size_t nnames = 0;
    while (names[nnames])
        nnames++;
    /* One more is for the comment. */
    leftovers->items = sercat_allocate(context, (nnames + nstrays + 1) * sizeof *leftovers->items);
    for (size_t i = 0; i < nnames; i++) {
        if (!add_entry(context, leftovers, names[i]))
            return false;
    }
    if (is_whole_zip)
        add_strays(leftovers, strays, nstrays);
    return true;
}
