/*
 * Keeping the user's own files in a directory that is replaced. They are linked and not moved, so
 * that the old directory stays whole until the new one takes its place.
 */
#include "io/directory.h"
#include "io/reading.h"
#include "io/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct keeping {
    sercat_context *context;
    const struct destination_request *request;
    const sercat_input *old;
    const sercat_input *staged;
};

static bool keep_entries(const struct keeping *keeping, const char *prefix);

/* Reports the errno if there is one, and returns whether all is well. */
static bool check_kept(const struct keeping *keeping, const char *path, int error_number)
{
    sercat_context *context = keeping->context;

    return error_number == 0 ||
           context_report_about(
               context, keeping->old->name,
               context_printf(context, "cannot keep %s: %s; move it away, or choose another name",
                              path,
                              error_number == EEXIST ? "the new contents need that name"
                                                     : strerror(error_number)));
}

/* A directory is made empty. Returns 0 or an errno. */
static int add_entry(const struct keeping *keeping, const char *from, const char *to, mode_t mode)
{
    int error_number = directory_make_parents(to, strlen(keeping->staged->name));

    if (error_number != 0)
        return error_number;
    if (S_ISDIR(mode))
        return mkdir(to, S_IRWXU) == 0 ? 0 : errno;
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0 ? 0 : errno;
}

static bool keep_entry(const struct keeping *keeping, const char *path)
{
    const char *from = context_printf(keeping->context, "%s/%s", keeping->old->name, path);
    const char *to = context_printf(keeping->context, "%s/%s", keeping->staged->name, path);
    struct stat status;

    if (lstat(from, &status) != 0)
        return check_kept(keeping, path, errno);

    const char *entry =
        S_ISDIR(status.st_mode) ? context_printf(keeping->context, "%s/", path) : path;
    bool is_kept = keeping->request->replaces_namesakes
                       ? !keeping->request->owns(keeping->staged, entry) &&
                             !sercat_input_has(keeping->staged, path)
                       : !keeping->request->owns(keeping->old, entry);
    if (is_kept)
        watch_entry(keeping->old->watch, path, &status);
    if (is_kept && !check_kept(keeping, path,
                               keeping->request->owns(keeping->staged, entry)
                                   ? EEXIST
                                   : add_entry(keeping, from, to, status.st_mode)))
        return false;
    if (!S_ISDIR(status.st_mode))
        return true;
    return keep_entries(keeping, entry) && (!is_kept || chmod(to, status.st_mode & ALLPERMS) == 0 ||
                                            check_kept(keeping, path, errno));
}

/* prefix is empty, or ends with a slash. */
static bool keep_entries(const struct keeping *keeping, const char *prefix)
{
    const char *directory = *prefix ? prefix : ".";
    int descriptor = openat(keeping->old->directory, directory, O_RDONLY | O_CLOEXEC);
    const char *const *names = NULL;
    bool ok =
        check_kept(keeping, directory,
                   descriptor < 0 ? errno : directory_list(keeping->context, descriptor, &names));

    for (; ok && names && *names; names++)
        ok = keep_entry(keeping, context_printf(keeping->context, "%s%s", prefix, *names));
    return ok;
}

bool staging_keep_others(const struct staging *staging, sercat_context *context, const char *old,
                         const struct destination_request *request)
{
    const struct keeping keeping = {context, request, input_open(context, old),
                                    input_open(context, staging->path)};

    return keeping.old && keeping.staged && keep_entries(&keeping, "");
}
