/*
 * What sercat asks of the system beyond POSIX. system.c does it the way Linux does, and a port
 * replaces that file, which also has sercat_confine_child() of sercat/plugin.h. A function that
 * returns int returns 0 or an errno, unless it opens something.
 *
 * Other files need no more of the system, but use these parts of glibc, which a port must supply:
 * <endian.h>, mempcpy(), memrchr(), qsort_r(), strchrnul(), strverscmp(), and the name st_mtim.
 */
#ifndef SERCAT_BASE_SYSTEM_H
#define SERCAT_BASE_SYSTEM_H

#include "sercat/plugin.h"

#include <limits.h>

/* ---- The process ---- */

/* The cores that the process may run on; at least 1. */
unsigned system_count_cores(void);
/* The number of the core that the calling thread runs on. */
int system_current_core(void);
/* The bytes of memory that the machine, the container and the process's own limits allow. */
uint64_t system_memory_limit(void);
/* The absolute path of the running program, without symbolic links. */
bool system_program_path(char path[PATH_MAX]);

/* ---- Memory ---- */

/* Adapts malloc() to sercat's threads. Call it once, before any is started. */
void system_tune_allocator(void);
/* Has free() keep the pages of about two blocks of this size, for those that follow. */
void system_reuse_blocks(size_t nbytes);
/* Huge pages save most of the time that page faults take in a large block. */
void system_ask_for_huge_pages(void *memory, size_t nbytes);
/* Drops whole pages of a mapped file until they are read again. Other memory would be wiped. */
void system_release_pages(const void *start, size_t nbytes);
/* Memory for a thread's stack, which munmap() frees; or NULL. It does not count as data. */
void *system_map_stack(size_t nbytes);

/* ---- Files ---- */

/* Opens a directory only to look up names in it, which needs no right to list it; or -1. */
int system_open_for_lookup(int parent, const char *name);

/* Opens a new file for writing that has no name, and so vanishes even after SIGKILL; or -1. */
int system_create_nameless(const char *directory);
/* Gives such a file a name that does not exist yet. */
int system_name_file(int descriptor, const char *path);

/* Appends a part of a file to another within the kernel. Returns the bytes copied, perhaps 0. */
size_t system_copy_range(int from, uint64_t offset, int to, size_t nbytes);

/* These two take effect at once or not at all. They return ENOTSUP where that cannot be done. */
int system_exchange(const char *path, const char *other_path);
int system_rename_unless_taken(const char *path, const char *new_path);

/*
 * Calls visit with each name in an open directory, "." and ".." too, until it returns something
 * other than 0, which is then the result. Unlike readdir(), it may be used in a signal handler.
 */
int system_visit_directory(int directory, int (*visit)(const char *name, void *state), void *state);

#endif
