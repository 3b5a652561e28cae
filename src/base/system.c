#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CONTAINER_MEMORY_FILE "/sys/fs/cgroup/memory.max"
#define DESCRIPTORS "/proc/self/fd"
#define HUGE_PAGE_NBYTES ((size_t)2 << 20)
/* Without this, a long list gives its pages back after every part. */
#define REUSED_NBYTES ((size_t)1 << 20)

unsigned system_count_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

int system_current_core(void)
{
    return sched_getcpu();
}

static uint64_t lower_to_rlimit(uint64_t nbytes, int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < nbytes ? limit.rlim_cur : nbytes;
}

/* The file holds a number of bytes, or "max". */
static uint64_t lower_to_container_limit(uint64_t nbytes)
{
    FILE *file = fopen(CONTAINER_MEMORY_FILE, "re");
    char line[32];

    if (!file)
        return nbytes;
    uint64_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return limit > 0 && limit < nbytes ? limit : nbytes;
}

uint64_t system_memory_limit(void)
{
    uint64_t nbytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

    nbytes = lower_to_rlimit(nbytes, RLIMIT_AS);
    nbytes = lower_to_rlimit(nbytes, RLIMIT_DATA);
    return lower_to_container_limit(nbytes);
}

bool system_program_path(char path[PATH_MAX])
{
    ssize_t nbytes = readlink("/proc/self/exe", path, PATH_MAX - 1);

    if (nbytes <= 0)
        return false;
    path[nbytes] = '\0';
    return true;
}

void sercat_confine_child(void)
{
    static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    sigset_t none;

    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        signal(fatal_signals[i], SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDERR_FILENO);
}

void system_tune_allocator(void)
{
#ifdef __GLIBC__
    /* Otherwise glibc reserves another 64 MB of addresses for each thread that allocates. */
    mallopt(M_ARENA_MAX, 1);
#endif
    system_reuse_blocks(REUSED_NBYTES);
}

/* glibc goes by the largest block freed so far. mallopt() would fix the amount for good. */
void system_reuse_blocks(size_t nbytes)
{
    static atomic_size_t largest_nbytes;

    if (nbytes <= largest_nbytes)
        return;
    largest_nbytes = nbytes;
    void *volatile block = malloc(nbytes);
    free(block);
}

void system_ask_for_huge_pages(void *memory, size_t nbytes)
{
    size_t lead_nbytes = -(uintptr_t)memory % HUGE_PAGE_NBYTES;

    if (nbytes >= lead_nbytes + HUGE_PAGE_NBYTES)
        madvise((char *)memory + lead_nbytes, nbytes - lead_nbytes, MADV_HUGEPAGE);
}

void system_release_pages(const void *start, size_t nbytes)
{
    madvise((void *)start, nbytes, MADV_DONTNEED);
}

void *system_map_stack(size_t nbytes)
{
    /* MAP_GROWSDOWN has the kernel count it as stack rather than data, and keep a gap below it. */
    void *stack = mmap(NULL, nbytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_NORESERVE, -1, 0);

    return stack != MAP_FAILED ? stack : NULL;
}

int system_open_for_lookup(int parent, const char *name)
{
    return openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int system_create_nameless(const char *directory)
{
    /* Naming the file later takes /proc. */
    if (access(DESCRIPTORS, X_OK) != 0)
        return -1;
    return open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
}

int system_name_file(int descriptor, const char *path)
{
    char link[sizeof DESCRIPTORS + 16];

    (void)snprintf(link, sizeof link, DESCRIPTORS "/%d", descriptor);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int rename_with(const char *path, const char *new_path, unsigned flags)
{
    if (renameat2(AT_FDCWD, path, AT_FDCWD, new_path, flags) == 0)
        return 0;
    return errno == EINVAL || errno == ENOSYS ? ENOTSUP : errno;
}

int system_exchange(const char *path, const char *other_path)
{
    return rename_with(path, other_path, RENAME_EXCHANGE);
}

int system_rename_unless_taken(const char *path, const char *new_path)
{
    return rename_with(path, new_path, RENAME_NOREPLACE);
}

size_t system_copy_range(int from, uint64_t offset, int to, size_t nbytes)
{
    ssize_t ncopied = copy_file_range(from, &(off64_t){(off64_t)offset}, to, NULL, nbytes, 0);

    return ncopied > 0 ? (size_t)ncopied : 0;
}

int system_visit_directory(int directory, int (*visit)(const char *name, void *state), void *state)
{
    struct dirent64 entries[8];
    long nbytes;

    while ((nbytes = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        const struct dirent64 *entry;

        for (long offset = 0; offset < nbytes; offset += entry->d_reclen) {
            entry = (const void *)((const char *)entries + offset);
            int result = visit(entry->d_name, state);
            if (result != 0)
                return result;
        }
    }
    return nbytes < 0 ? errno : 0;
}
