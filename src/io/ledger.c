/* Which entries of a folder its reader has accounted for, and what it has left. */
#include "base/hash_table.h"
#include "io/folder.h"
#include "io/zip.h"

#include <stdlib.h>

/* The key of a path is a hash of its bytes, so one pass gives the keys of all folders above it. */
#define ROOT_KEY 1
/* A member's CRC and sizes may follow its data: with or without a signature, in 32 or 64 bits. */
#define MIN_DESCRIPTOR_NBYTES 12
#define MAX_DESCRIPTOR_NBYTES 24

struct ledger {
    const sercat_context *context;
    struct hash_table accounts;
};

static void free_ledger(void *resource)
{
    struct ledger *ledger = resource;

    hash_table_free(&ledger->accounts);
}

struct ledger *ledger_new(sercat_context *context)
{
    struct ledger *ledger = sercat_allocate(context, sizeof *ledger);

    ledger->context = context;
    sercat_on_close(context, free_ledger, ledger);
    return ledger;
}

void ledger_add(struct ledger *ledger, const sercat_context *context, const char *path)
{
    uint64_t key = ROOT_KEY;

    if (context != ledger->context)
        return;
    for (const char *next = path; *next; next++) {
        bool ends_folder = next == path || *next == '/';

        if (ends_folder && hash_table_get(&ledger->accounts, key) == ACCOUNT_NONE)
            hash_table_put(&ledger->accounts, key, ACCOUNT_PARTIAL);
        key = hash_mix(key, (uint8_t)*next);
    }
    hash_table_put(&ledger->accounts, key, ACCOUNT_WHOLE);
}

enum account ledger_look_up(const struct ledger *ledger, const char *path)
{
    uint64_t key = ROOT_KEY;

    for (const char *next = path; *next; next++) {
        bool ends_folder = next == path || *next == '/';

        if (ends_folder && hash_table_get(&ledger->accounts, key) == ACCOUNT_WHOLE)
            return ACCOUNT_WHOLE;
        key = hash_mix(key, (uint8_t)*next);
    }
    return (enum account)hash_table_get(&ledger->accounts, key);
}

/* ---- Leftover entries. They are collected in a buffer of struct leftover. ---- */

static void add_leftover(struct buffer *found, struct leftover leftover)
{
    buffer_append(found, &leftover, sizeof leftover);
}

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

static bool check_entry(sercat_context *context, const sercat_input *folder, const char *name,
                        struct buffer *found)
{
    const char *path = folder_path(context, folder, name);
    enum account account = ledger_look_up(folder->ledger, path);
    struct leftover leftover = {.name = name};

    if (account == ACCOUNT_WHOLE || is_housekeeping(name) || is_idle_folder(folder, path))
        return true;
    if (account == ACCOUNT_PARTIAL) {
        const sercat_input *inner = sercat_input_open(context, folder, name);

        if (!inner || !folder_find_leftovers(context, inner, &leftover.inner))
            return false;
    }
    if (account == ACCOUNT_NONE || leftover.inner.count > 0)
        add_leftover(found, leftover);
    return true;
}

/* ---- The parts of a ZIP archive that no name leads to: odd members, and bytes of none ---- */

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

static void check_name(const sercat_input *archive, const struct zip_member *member,
                       struct buffer *found)
{
    const char *name = member->name;
    bool is_folder = text_ends_with(text_of(name), "/");

    if (is_folder ? member->nbytes == 0 : *name && !zip_is_file(member))
        return;
    if (zip_find(archive->zip, name) != member)
        add_leftover(found, (struct leftover){name, .unread = "a later member has the same name",
                                              .is_replaced = true});
    else if (ledger_look_up(archive->ledger, name) != ACCOUNT_WHOLE &&
             (is_folder || !*name || *name == '/' || strstr(name, "//") ||
              is_below_member(archive->zip, name)))
        add_leftover(found, (struct leftover){name, .unread = "no file could have this name"});
}

static void add_gap(sercat_context *context, size_t start, size_t end, struct buffer *found)
{
    if (start < end)
        add_leftover(found, (struct leftover){
                                context_printf(context, "$bytes %zu to %zu", start, end - 1),
                                .unread = "these bytes belong to no member of the ZIP archive"});
}

static int compare_offsets(const void *left_pointer, const void *right_pointer)
{
    const struct zip_member *left = *(const struct zip_member *const *)left_pointer;
    const struct zip_member *right = *(const struct zip_member *const *)right_pointer;

    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* Where a member ends, given where the next begins. Damage is reported when it is read. */
static size_t find_end(const struct zip *zip, const struct zip_member *member, size_t next)
{
    size_t start = zip_data_offset(zip, member);
    size_t end = start + (size_t)member->packed_nbytes;
    bool has_descriptor = member->flags & ZIP_FLAG_DESCRIPTOR &&
                          end + MIN_DESCRIPTOR_NBYTES <= next &&
                          end + MAX_DESCRIPTOR_NBYTES >= next;

    return start == 0 || has_descriptor ? next : end;
}

static void find_gaps(sercat_context *context, const struct zip *zip, struct buffer *found)
{
    const struct zip_member **members = memory_allocate(zip->nmembers, sizeof(void *));
    size_t end = 0;

    for (size_t i = 0; i < zip->nmembers; i++)
        members[i] = &zip->members[i];
    qsort(members, zip->nmembers, sizeof(void *), compare_offsets);
    for (size_t i = 0; i < zip->nmembers && members[i]->offset < zip->directory_offset; i++) {
        size_t next = i + 1 < zip->nmembers ? members[i + 1]->offset : zip->directory_offset;

        add_gap(context, end, members[i]->offset, found);
        end = find_end(zip, members[i], next);
    }
    add_gap(context, end, zip->directory_offset, found);
    add_gap(context, zip->end_offset, zip->file->content.nbytes, found);
    free(members);
}

bool folder_find_leftovers(sercat_context *context, const sercat_input *input,
                           struct leftovers *leftovers)
{
    struct buffer found = {0};

    *leftovers = (struct leftovers){.folder = input};
    if (!input_is_folder(input))
        return true;

    const char *const *names = sercat_input_list(context, input);
    bool ok = names != NULL;
    for (; ok && *names; names++)
        ok = check_entry(context, input, *names, &found);
    if (ok && input->zip && input->content.bytes) {
        for (size_t i = 0; i < input->zip->nmembers; i++)
            check_name(input, &input->zip->members[i], &found);
        find_gaps(context, input->zip, &found);
        if (input->zip->comment.nbytes > 0)
            add_leftover(&found, (struct leftover){"$comment", .comment = input->zip->comment});
    }
    arena_adopt(&context->arena, found.bytes, found.capacity);
    leftovers->items = (void *)found.bytes;
    leftovers->count = found.nbytes / sizeof(struct leftover);
    return ok;
}
