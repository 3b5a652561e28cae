/* The parts of a ZIP archive that cannot be reached by a name: odd members, and bytes of none. */
#include "io/zip.h"

#include <stdlib.h>

#define FLAG_HAS_DESCRIPTOR 8
/* A member's CRC and sizes may follow its data: with or without a signature, in 32 or 64 bits. */
#define MIN_DESCRIPTOR_NBYTES 12
#define MAX_DESCRIPTOR_NBYTES 24

struct strays {
    sercat_context *context;
    struct zip_stray *items;
    size_t nitems;
    size_t capacity;
};

static void add_stray(struct strays *strays, struct zip_stray stray)
{
    strays->items =
        memory_reserve(strays->items, &strays->capacity, strays->nitems + 1, sizeof stray);
    strays->items[strays->nitems++] = stray;
}

static void add_gap(struct strays *strays, size_t start, size_t end)
{
    if (start < end)
        add_stray(strays,
                  (struct zip_stray){
                      .name = context_printf(strays->context, "$bytes %zu to %zu", start, end - 1),
                      .reason = "these bytes belong to no member of the ZIP archive"});
}

static int compare_offsets(const void *left_pointer, const void *right_pointer)
{
    const struct zip_member *left = *(const struct zip_member *const *)left_pointer;
    const struct zip_member *right = *(const struct zip_member *const *)right_pointer;

    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* Where a member ends, given where the next begins. A damaged member is reported when it is read.
 */
static size_t find_end(const struct zip *zip, const struct zip_member *member, size_t next)
{
    size_t start = zip_data_offset(zip, member);
    size_t end = start + (size_t)member->packed_nbytes;
    bool has_descriptor = member->flags & FLAG_HAS_DESCRIPTOR &&
                          end + MIN_DESCRIPTOR_NBYTES <= next &&
                          end + MAX_DESCRIPTOR_NBYTES >= next;

    return start == 0 || has_descriptor ? next : end;
}

static void find_gaps(struct strays *strays, const struct zip *zip)
{
    const struct zip_member **members = memory_allocate(zip->nmembers, sizeof(void *));
    const char *unreleased = zip->file->content.bytes;
    size_t end = 0;

    for (size_t i = 0; i < zip->nmembers; i++)
        members[i] = &zip->members[i];
    qsort(members, zip->nmembers, sizeof(void *), compare_offsets);
    for (size_t i = 0; i < zip->nmembers && members[i]->offset < zip->directory_offset; i++) {
        size_t next = i + 1 < zip->nmembers ? members[i + 1]->offset : zip->directory_offset;

        add_gap(strays, end, members[i]->offset);
        input_leave_behind(zip->file, &unreleased, zip->file->content.bytes + members[i]->offset);
        end = find_end(zip, members[i], next);
    }
    add_gap(strays, end, zip->directory_offset);
    add_gap(strays, zip->end_offset, zip->file->content.nbytes);
    free(members);
}

/* Whether one of the folders above a member has the name of another member. */
static bool is_below_member(const struct zip *zip, const char *name)
{
    struct buffer path = {0};
    bool is_below = false;

    buffer_append_string(&path, name);
    for (char *slash; !is_below && (slash = strrchr(path.bytes, '/'));) {
        *slash = '\0';
        is_below = zip_find(zip, path.bytes) != NULL;
    }
    buffer_free(&path);
    return is_below;
}

static void check_name(struct strays *strays, const struct zip *zip,
                       const struct zip_member *member)
{
    const char *name = member->name;
    bool is_folder = *name && name[strlen(name) - 1] == '/';

    if (is_folder ? member->nbytes == 0 : *name && !zip_is_file(member))
        return;
    if (zip_find(zip, name) != member)
        add_stray(strays, (struct zip_stray){name, "a later member has the same name", true});
    else if (is_folder || !*name || *name == '/' || strstr(name, "//") ||
             is_below_member(zip, name))
        add_stray(strays, (struct zip_stray){name, "no file could have this name", false});
}

size_t zip_find_strays(sercat_context *context, const struct zip *zip,
                       const struct zip_stray **strays)
{
    struct strays found = {.context = context};

    for (size_t i = 0; i < zip->nmembers; i++)
        check_name(&found, zip, &zip->members[i]);
    find_gaps(&found, zip);
    if (found.items)
        arena_adopt(&context->arena, found.items, found.capacity * sizeof *found.items);
    *strays = found.items;
    return found.nitems;
}
