/* The central directory of a ZIP archive, and finding members in it. */
#include "io/directory.h"
#include "io/zip.h"

#include <stdlib.h>

#define END_NBYTES 22
#define END64_NBYTES 56
#define LOCATOR_NBYTES 20
#define CENTRAL_HEADER_NBYTES 46
/* macOS puts this beside the folder that it was asked to compress. */
#define RESOURCE_FOLDER "__MACOSX/"

/* Where the central directory is, by the end record. */
struct central_directory {
    uint64_t nmembers;
    uint64_t nbytes;
    uint64_t offset;
    uint64_t end; /* where the end records begin, which is where it must end */
};

/* The machine is little-endian, as ZIP is. */
static uint64_t number_at(struct text record, size_t offset, size_t nbytes)
{
    uint64_t number = 0;

    memcpy(&number, record.bytes + offset, nbytes);
    return number;
}

static bool has_record(struct text file, uint64_t offset, const char *signature, size_t nbytes)
{
    return offset <= file.nbytes && nbytes <= file.nbytes - offset &&
           text_starts_with(text_skip(file, (size_t)offset), signature);
}

/* A comment of up to 64 KB may follow the end record. */
static bool find_directory(struct zip *zip, struct central_directory *directory)
{
    struct text file = zip->file->content;
    size_t end = file.nbytes;

    while (!has_record(file, end, ZIP_END, END_NBYTES)) {
        if (end == 0 || file.nbytes - end > END_NBYTES + UINT16_MAX)
            return false;
        end--;
    }
    zip->comment = (struct text){file.bytes + end + END_NBYTES, number_at(file, end + 20, 2)};
    zip->end_offset = end + END_NBYTES + zip->comment.nbytes;
    *directory =
        (struct central_directory){number_at(file, end + 10, 2), number_at(file, end + 12, 4),
                                   number_at(file, end + 16, 4), end};
    if (end >= END64_NBYTES + LOCATOR_NBYTES &&
        has_record(file, end - LOCATOR_NBYTES, ZIP64_LOCATOR, 4)) {
        end -= END64_NBYTES + LOCATOR_NBYTES;
        if (!has_record(file, end, ZIP64_END, END64_NBYTES))
            return false;
        *directory =
            (struct central_directory){number_at(file, end + 32, 8), number_at(file, end + 40, 8),
                                       number_at(file, end + 48, 8), end};
    }
    return zip->end_offset <= file.nbytes;
}

/* An extra field has those numbers that did not fit in 32 bits, in this order. */
static void read_wide_numbers(struct text extra, struct zip_member *member)
{
    uint64_t *numbers[] = {&member->nbytes, &member->packed_nbytes, &member->offset};

    while (extra.nbytes >= 4 && number_at(extra, 2, 2) <= extra.nbytes - 4) {
        size_t end = 4 + (size_t)number_at(extra, 2, 2);
        size_t offset = 4;

        for (size_t i = 0; number_at(extra, 0, 2) == ZIP64_EXTRA_ID && i < COUNT_OF(numbers); i++) {
            if (*numbers[i] == UINT32_MAX && offset + 8 <= end) {
                *numbers[i] = number_at(extra, offset, 8);
                offset += 8;
            }
        }
        extra = text_skip(extra, end);
    }
}

static bool read_member(sercat_context *context, struct text *rest, struct zip_member *member)
{
    if (!has_record(*rest, 0, ZIP_CENTRAL_HEADER, CENTRAL_HEADER_NBYTES))
        return false;

    struct text name = {rest->bytes + CENTRAL_HEADER_NBYTES, (size_t)number_at(*rest, 28, 2)};
    size_t extra_nbytes = (size_t)number_at(*rest, 30, 2);
    size_t nbytes = CENTRAL_HEADER_NBYTES + name.nbytes + extra_nbytes + number_at(*rest, 32, 2);
    if (nbytes > rest->nbytes || memchr(name.bytes, '\0', name.nbytes))
        return false;
    *member = (struct zip_member){
        .name = arena_copy(&context->arena, name.bytes, name.nbytes),
        .flags = (uint16_t)number_at(*rest, 8, 2),
        .method = (uint16_t)number_at(*rest, 10, 2),
        .crc = (uint32_t)number_at(*rest, 16, 4),
        .packed_nbytes = number_at(*rest, 20, 4),
        .nbytes = number_at(*rest, 24, 4),
        .offset = number_at(*rest, 42, 4),
    };
    read_wide_numbers((struct text){name.bytes + name.nbytes, extra_nbytes}, member);
    *rest = text_skip(*rest, nbytes);
    return true;
}

/* Returns the fault, or NULL. */
static const char *read_members(sercat_context *context, struct zip *zip)
{
    struct text file = zip->file->content;
    struct central_directory directory;

    if (!find_directory(zip, &directory) || directory.nbytes > directory.end ||
        directory.offset > directory.end - directory.nbytes ||
        directory.nmembers > directory.nbytes / CENTRAL_HEADER_NBYTES)
        return "its list of members is missing";
    if (directory.offset < directory.end - directory.nbytes)
        return "its list of members does not describe the whole file, as when several archives are "
               "joined end to end";

    struct text rest = {file.bytes + directory.offset, (size_t)directory.nbytes};
    uint64_t nbytes_left = directory.offset;
    zip->members = sercat_allocate(context, directory.nmembers * sizeof *zip->members);
    for (size_t i = 0; i < directory.nmembers; i++) {
        if (!read_member(context, &rest, &zip->members[i]))
            return "its list of members is malformed";
        /* Members that overlap could make a small file seem endless. */
        if (__builtin_sub_overflow(nbytes_left, zip->members[i].packed_nbytes, &nbytes_left))
            return "its members do not fit in it";
    }
    if (rest.nbytes > 0)
        return "it has more members than it says";
    zip->directory_offset = (size_t)directory.offset;
    zip->nmembers = (size_t)directory.nmembers;
    return NULL;
}

static int compare_members(const void *left_pointer, const void *right_pointer)
{
    const struct zip_member *left = *(const struct zip_member *const *)left_pointer;
    const struct zip_member *right = *(const struct zip_member *const *)right_pointer;
    int order = strcmp(left->name, right->name);

    return order != 0 ? order : (left < right) - (left > right);
}

bool zip_is_file(const struct zip_member *member)
{
    struct text name = text_of(member->name);

    return name.nbytes > 0 && !text_ends_with(name, "/") &&
           !text_starts_with(name, RESOURCE_FOLDER);
}

static const char *find_folder(sercat_context *context, const struct zip *zip)
{
    struct text folder = {NULL, 0};

    for (size_t i = 0; i < zip->nmembers; i++) {
        const char *name = zip->members[i].name;
        struct text first = {name, strcspn(name, "/")};

        if (!zip_is_file(&zip->members[i]))
            continue;
        if (name[first.nbytes] != '/' || (folder.bytes && !text_same(first, folder)))
            return "";
        folder = first;
    }
    return folder.bytes ? arena_copy(&context->arena, folder.bytes, folder.nbytes) : "";
}

const struct zip *zip_index(sercat_context *context, const sercat_input *file)
{
    if (!text_starts_with(file->content, ZIP_LOCAL_HEADER) &&
        !text_starts_with(file->content, ZIP_END))
        return NULL;

    struct zip *zip = sercat_allocate(context, sizeof *zip);
    zip->file = file;
    zip->fault = read_members(context, zip);
    zip->sorted = sercat_allocate(context, zip->nmembers * sizeof(struct zip_member *));
    for (size_t i = 0; i < zip->nmembers; i++)
        zip->sorted[i] = &zip->members[i];
    qsort(zip->sorted, zip->nmembers, sizeof(struct zip_member *), compare_members);
    zip->folder = find_folder(context, zip);
    return zip;
}

bool zip_check(sercat_context *context, const struct zip *zip)
{
    return !zip->fault || sercat_report(context, SERCAT_INVALID, NULL, NULL,
                                        "the ZIP archive is truncated or damaged: %s", zip->fault);
}

/* Compares a name with path followed by one more character. Whatever comes after that is equal. */
static int compare_start(const char *name, const char *path, char next)
{
    size_t nbytes = strlen(path);
    int order = strncmp(name, path, nbytes);

    return order != 0 ? order : (unsigned char)name[nbytes] - (unsigned char)next;
}

/* The place in sorted of the first name that begins so, or nmembers if there is none. */
static size_t find_start(const struct zip *zip, const char *path, char next)
{
    size_t low = 0;

    for (size_t high = zip->nmembers; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (compare_start(zip->sorted[middle]->name, path, next) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < zip->nmembers && compare_start(zip->sorted[low]->name, path, next) == 0
               ? low
               : zip->nmembers;
}

const struct zip_member *zip_find(const struct zip *zip, const char *name)
{
    size_t i = find_start(zip, name, '\0');

    return i < zip->nmembers ? zip->sorted[i] : NULL;
}

bool zip_has_folder(const struct zip *zip, const char *path)
{
    return find_start(zip, path, '/') < zip->nmembers;
}

bool zip_has_file_below(const struct zip *zip, const char *path)
{
    for (size_t i = find_start(zip, path, '/');
         i < zip->nmembers && compare_start(zip->sorted[i]->name, path, '/') == 0; i++) {
        if (zip_is_file(zip->sorted[i]))
            return true;
    }
    return false;
}

const char *const *zip_list(sercat_context *context, const struct zip *zip, const char *path)
{
    size_t first = *path ? find_start(zip, path, '/') : 0;
    size_t end = first;

    while (end < zip->nmembers && (!*path || compare_start(zip->sorted[end]->name, path, '/') == 0))
        end++;

    const char **names = sercat_allocate(context, (end - first + 1) * sizeof *names);
    size_t nnames = 0;
    for (size_t i = first; i < end; i++) {
        const char *inner = zip->sorted[i]->name + (*path ? strlen(path) + 1 : 0);
        struct text name = {inner, strcspn(inner, "/")};

        if (name.nbytes > 0 && (nnames == 0 || !text_equals(name, names[nnames - 1])))
            names[nnames++] = arena_copy(&context->arena, name.bytes, name.nbytes);
    }
    /* "a.b" sorts before "a/x", but after "a". */
    directory_sort(names, nnames);
    return names;
}
