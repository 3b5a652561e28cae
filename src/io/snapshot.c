/* Finding the files that a snapshot path stands for. */
#include "io/snapshot.h"

#include "io/destination.h"
#include "io/directory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool lacks_extension(const char *pattern)
{
    return snapshot_extension(text_of(pattern)).nbytes == 0;
}

/* What cannot be looked at counts as there: opening it will say what is wrong. */
static bool exists(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* The names in the directory where the field stands. A missing directory has none. */
static const char *const *list_neighbours(sercat_context *context,
                                          const struct snapshot_pattern *pattern)
{
    static const char *const none[] = {NULL};
    const char *const *names = none;
    int nbytes = directory_prefix_nbytes(pattern->head);
    const char *path = nbytes > 0 ? context_printf(context, "%.*s", nbytes, pattern->head) : ".";
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error_number = descriptor < 0 ? errno : directory_list(context, descriptor, &names);

    if (error_number == 0 || error_number == ENOENT)
        return names;
    context_report_errno(context, path, "list", error_number);
    return NULL;
}

static bool parse_digits(struct text digits, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < digits.nbytes; i++) {
        if (!isdigit((uint8_t)digits.bytes[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits.bytes[i] - '0', number))
            return false;
    }
    return digits.nbytes > 0;
}

static const char *stem_of(const struct snapshot_pattern *pattern)
{
    return pattern->head + directory_prefix_nbytes(pattern->head);
}

typedef bool matcher(const struct snapshot_pattern *pattern, const char *name, const char *tail,
                     uint64_t *number);

/* Whether a name is the pattern's stem, digits however padded, and tail. */
static bool match(const struct snapshot_pattern *pattern, const char *name, const char *tail,
                  uint64_t *number)
{
    struct text digits = text_of(name);

    return text_take_prefix(&digits, stem_of(pattern)) && text_take_suffix(&digits, tail) &&
           parse_digits(digits, number);
}

/*
 * The same, with * for any text. The number is the first whole run of digits that fits. As in the
 * shell, a hidden file must be asked for.
 */
static bool match_wildcards(const struct snapshot_pattern *pattern, const char *name,
                            const char *tail, uint64_t *number)
{
    struct text stem = text_of(stem_of(pattern));

    if (name[0] == '.' && stem.bytes[0] != '.')
        return false;
    for (const char *digits = name; *(digits += strcspn(digits, "0123456789"));) {
        size_t ndigits = strspn(digits, "0123456789");
        if (text_matches((struct text){name, (size_t)(digits - name)}, stem) &&
            text_matches(text_of(digits + ndigits), text_of(tail)))
            return parse_digits((struct text){digits, ndigits}, number);
        digits += ndigits;
    }
    return false;
}

bool snapshot_next_number(sercat_context *context, const struct snapshot_pattern *pattern,
                          uint64_t *number)
{
    const char *const *names = list_neighbours(context, pattern);
    if (!names)
        return false;

    /* Names with and without the default extension are one series, so they are numbered as one. */
    struct text bare = text_of(pattern->tail);
    text_take_suffix(&bare, pattern->default_extension);
    const char *shorter = arena_copy(&context->arena, bare.bytes, bare.nbytes);
    const char *longer = context_printf(context, "%s%s", pattern->tail, pattern->default_extension);

    *number = 1;
    for (; *names; names++) {
        uint64_t used;

        if (!match(pattern, *names, pattern->tail, &used) &&
            !match(pattern, *names, longer, &used) && !match(pattern, *names, shorter, &used))
            continue;
        if (used == UINT64_MAX)
            return context_report_about(context, *names,
                                        "no snapshot number is left after this one");
        if (used >= *number)
            *number = used + 1;
    }
    return true;
}

/* The path if it exists, or else the path with an extension if that exists, or else NULL. */
static const char *find_file(sercat_context *context, const char *path, const char *extension)
{
    if (exists(path))
        return path;
    path = context_printf(context, "%s%s", path, extension);
    return exists(path) ? path : NULL;
}

static int compare_snapshots(const void *left_item, const void *right_item)
{
    const struct snapshot *left = left_item;
    const struct snapshot *right = right_item;

    if (left->number != right->number)
        return left->number < right->number ? -1 : 1;
    return strverscmp(left->file, right->file);
}

/* The paths that fit one with *; none if it has no *, or exists as it is. Free with globfree(). */
static glob_t expand(const char *path)
{
    struct buffer escaped = {0};
    glob_t found = {0};

    if (!strchr(path, '*') || exists(path))
        return found;
    for (const char *next = path; *next; next++)
        buffer_printf(&escaped, "%s%c", strchr("?[\\", *next) ? "\\" : "", *next);
    glob(escaped.bytes, GLOB_NOSORT, NULL, &found);
    buffer_free(&escaped);
    return found;
}

struct snapshot_search {
    sercat_context *context;
    matcher *matches;
    bool may_extend;
    struct buffer found; /* of struct snapshot */
};

static void add_found(struct snapshot_search *search, uint64_t number, const char *file)
{
    struct snapshot snapshot = {number, context_printf(search->context, "%s", file)};

    buffer_append(&search->found, &snapshot, sizeof snapshot);
}

/* Adds what the components after the field's lead to. */
static void search_below(struct snapshot_search *search, const struct snapshot_pattern *pattern,
                         uint64_t number, const char *path)
{
    const char *file =
        find_file(search->context, path, search->may_extend ? pattern->default_extension : "");

    if (file) {
        add_found(search, number, file);
        return;
    }
    glob_t files = expand(path);
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_found(search, number, files.gl_pathv[i]);
    globfree(&files);
}

static bool search_directory(struct snapshot_search *search, const struct snapshot_pattern *pattern)
{
    const char *const *names = list_neighbours(search->context, pattern);
    const char *longer =
        context_printf(search->context, "%s%s", pattern->tail, pattern->default_extension);
    uint64_t number;

    for (; names && *names; names++) {
        if (!search->matches(pattern, *names, pattern->tail, &number) &&
            !(search->may_extend && !*pattern->rest &&
              search->matches(pattern, *names, longer, &number)))
            continue;
        const char *path =
            context_printf(search->context, "%.*s%s%s", directory_prefix_nbytes(pattern->head),
                           pattern->head, *names, pattern->rest);
        if (*pattern->rest)
            search_below(search, pattern, number, path);
        else
            add_found(search, number, path);
    }
    return names != NULL;
}

static bool search_directories(struct snapshot_search *search, struct snapshot_pattern pattern)
{
    const char *stem = stem_of(&pattern);
    glob_t directories = expand(context_printf(
        search->context, "%.*s", directory_prefix_nbytes(pattern.head), pattern.head));
    bool ok = directories.gl_pathc > 0 || search_directory(search, &pattern);

    for (size_t i = 0; ok && i < directories.gl_pathc; i++) {
        pattern.head = context_printf(search->context, "%s%s", directories.gl_pathv[i], stem);
        ok = search_directory(search, &pattern);
    }
    globfree(&directories);
    return ok;
}

/* A * is first taken literally, since an output's pattern writes names that have it. */
static bool list_parsed(sercat_context *context, const struct snapshot_pattern *pattern,
                        bool may_extend, struct snapshot_list *list)
{
    struct snapshot_search search = {context, match, may_extend, {0}};
    bool has_wildcard = strchr(stem_of(pattern), '*') || strchr(pattern->tail, '*');
    bool ok = search_directories(&search, *pattern);

    search.matches = match_wildcards;
    if (ok && has_wildcard && search.found.nbytes == 0)
        ok = search_directories(&search, *pattern);

    *list = (struct snapshot_list){(void *)search.found.bytes,
                                   search.found.nbytes / sizeof(struct snapshot)};
    arena_adopt(&context->arena, search.found.bytes, search.found.capacity);
    if (list->nitems > 0)
        qsort(search.found.bytes, list->nitems, sizeof(struct snapshot), compare_snapshots);
    return ok;
}

bool snapshot_list(sercat_context *context, const char *pattern, const char *default_extension,
                   struct snapshot_list *list)
{
    struct snapshot_pattern parsed;

    *list = (struct snapshot_list){0};
    return snapshot_parse(context, pattern, default_extension, &parsed) &&
           list_parsed(context, &parsed, lacks_extension(pattern), list);
}

const char *snapshot_resolve(sercat_context *context, const char *pattern,
                             const char *default_extension)
{
    struct snapshot_pattern parsed;
    struct snapshot_list list;

    if (strcmp(pattern, "-") == 0)
        return "-";
    if (!snapshot_parse(context, pattern, default_extension, &parsed))
        return NULL;
    if (!parsed.has_field) {
        const char *file =
            find_file(context, parsed.head, lacks_extension(pattern) ? default_extension : "");

        return file ? file : parsed.head;
    }

    if (!list_parsed(context, &parsed, lacks_extension(pattern), &list))
        return NULL;
    if (parsed.back < list.nitems)
        return list.items[list.nitems - 1 - parsed.back].file;
    context_report_about(
        context, pattern,
        list.nitems == 0
            ? "no snapshot matches"
            : context_printf(context, "cannot go back %" PRIu64 ": only %zu %s", parsed.back,
                             list.nitems,
                             list.nitems == 1 ? "snapshot matches" : "snapshots match"));
    return NULL;
}

bool snapshot_parse_output(sercat_context *context, const char *pattern,
                           const char *default_extension, struct snapshot_pattern *parsed)
{
    return snapshot_parse(context, pattern, default_extension, parsed) &&
           (parsed->back == 0 ||
            context_report_about(context, pattern,
                                 "only an input can count back; write to {} instead"));
}

const char *snapshot_with_extension(sercat_context *context, const char *pattern,
                                    const char *default_extension)
{
    if (!lacks_extension(pattern) || destination_is_stream(pattern))
        return pattern;
    return context_printf(context, "%s%s", pattern, default_extension);
}
