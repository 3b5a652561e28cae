#include "base/system.h"
#include "io/directory.h"
#include "io/emergency.h"
#include "io/reading.h"
#include "io/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int error_of(int result)
{
    return result < 0 ? errno : 0;
}

void staging_init(struct staging *staging, sercat_context *context, const char *final_path)
{
    int nbytes = directory_prefix_nbytes(final_path);
    struct timespec now;

    /* Hosts that share a file system may have equal process ids, so the name has the time too. */
    clock_gettime(CLOCK_REALTIME, &now);
    *staging = (struct staging){
        .parent = nbytes > 0 ? context_printf(context, "%.*s", nbytes, final_path) : "./",
        .path = context_printf(context, "%.*s.sercat-%jd-%jx%08lx", nbytes, final_path,
                               (intmax_t)getpid(), (uintmax_t)now.tv_sec, now.tv_nsec),
    };
    emergency_set_unfinished(staging->path);
    watch_expect_output(staging->parent);
}

int staging_create_file(struct staging *staging, int *descriptor)
{
    *descriptor = system_create_nameless(staging->parent);
    if (*descriptor >= 0)
        return 0;
    *descriptor = open(staging->path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    staging->is_at_path = *descriptor >= 0;
    return error_of(*descriptor);
}

int staging_create_directory(struct staging *staging)
{
    staging->is_directory = true;
    staging->is_at_path = mkdir(staging->path, ACCESSPERMS) == 0;
    return staging->is_at_path ? 0 : errno;
}

static bool set_owner(const struct staging *staging, int descriptor, uid_t user, gid_t group)
{
    return (staging->is_directory ? chown(staging->path, user, group)
                                  : fchown(descriptor, user, group)) == 0;
}

int staging_copy_access(const struct staging *staging, int descriptor, const struct stat *old)
{
    mode_t mode = old->st_mode & ALLPERMS;

    /* If even the group cannot be kept, the new group gets only the rights that all others had. */
    if (!set_owner(staging, descriptor, old->st_uid, old->st_gid) &&
        !set_owner(staging, descriptor, (uid_t)-1, old->st_gid))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    int error_number =
        error_of(staging->is_directory ? chmod(staging->path, mode) : fchmod(descriptor, mode));
    /* Only a file system without modes, such as FAT, refuses chmod to the owner. */
    return error_number == EPERM || error_number == ENOTSUP ? 0 : error_number;
}

int staging_seal(struct staging *staging, int descriptor)
{
    if (staging->is_directory)
        return directory_sync_all(staging->path);
    if (fsync(descriptor) != 0 && errno != EINVAL)
        return errno;
    if (staging->is_at_path)
        return 0;
    int error_number = system_name_file(descriptor, staging->path);
    staging->is_at_path = error_number == 0;
    return error_number;
}

/* The output is in place whether or not its directory can be synced, so that is no failure. */
static int sync_parent(const struct staging *staging, int error_number)
{
    if (error_number == 0)
        directory_sync(staging->parent);
    return error_number;
}

/* For NFS and the like. For a moment neither is in place, but the old one is never lost. */
static int exchange_in_steps(const struct staging *staging, const char *final_path)
{
    char aside[PATH_MAX];

    if (snprintf(aside, sizeof aside, "%s-old", staging->path) >= PATH_MAX)
        return ENAMETOOLONG;
    if (rename(final_path, aside) != 0)
        return errno;
    int error_number = error_of(rename(staging->path, final_path));
    (void)rename(aside, error_number == 0 ? staging->path : final_path);
    return error_number;
}

int staging_replace(struct staging *staging, const char *final_path)
{
    if (!staging->is_directory)
        return sync_parent(staging, error_of(rename(staging->path, final_path)));

    int error_number = system_exchange(staging->path, final_path);
    if (error_number == ENOTSUP)
        error_number = exchange_in_steps(staging, final_path);
    return sync_parent(staging, error_number);
}

int staging_claim(struct staging *staging, const char *final_path)
{
    int error_number = system_rename_unless_taken(staging->path, final_path);

    /* A directory can take the place only of an empty one, which no writer publishes. */
    if (error_number == ENOTSUP)
        error_number = error_of(staging->is_directory ? rename(staging->path, final_path)
                                                      : link(staging->path, final_path));
    return sync_parent(staging, error_number == ENOTEMPTY ? EEXIST : error_number);
}

void staging_discard(struct staging *staging)
{
    if (!staging->path)
        return;
    if (staging->is_at_path)
        directory_remove_all(staging->path);
    emergency_set_unfinished(NULL);
}
