/* Finding the files that a snapshot path stands for. */
#include "io/snapshot.h"

#include "io/destination.h"
#include "io/directory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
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

static bool parse_digits(const char *digits, size_t ndigits, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < ndigits; i++) {
        if (!isdigit((uint8_t)digits[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits[i] - '0', number))
            return false;
    }
    return true;
}

static const char *stem_of(const struct snapshot_pattern *pattern)
{
    return pattern->head + directory_prefix_nbytes(pattern->head);
}

typedef bool matcher(const struct snapshot_pattern *pattern, const char *name, struct text tail,
                     uint64_t *number);

/* Whether a name is the pattern's stem, digits however padded, and tail. */
static bool match(const struct snapshot_pattern *pattern, const char *name, struct text tail,
                  uint64_t *number)
{
    const char *stem = stem_of(pattern);
    size_t nbytes = strlen(name);

    return nbytes > strlen(stem) + tail.nbytes && text_starts_with(text_of(name), stem) &&
           text_equals(tail, name + nbytes - tail.nbytes) &&
           parse_digits(name + strlen(stem), nbytes - strlen(stem) - tail.nbytes, number);
}

/*
 * The same, with * for any text. The number is the first whole run of digits that fits. As in the
 * shell, a hidden file must be asked for.
 */
static bool match_wildcards(const struct snapshot_pattern *pattern, const char *name,
                            struct text tail, uint64_t *number)
{
    struct text stem = text_of(stem_of(pattern));

    if (name[0] == '.' && stem.bytes[0] != '.')
        return false;
    for (const char *digits = name; *(digits += strcspn(digits, "0123456789"));) {
        size_t ndigits = strspn(digits, "0123456789");
        if (text_matches((struct text){name, (size_t)(digits - name)}, stem) &&
            text_matches(text_of(digits + ndigits), tail))
            return parse_digits(digits, ndigits, number);
        digits += ndigits;
    }
    return false;
}

static struct text tail_with_extension(sercat_context *context,
                                       const struct snapshot_pattern *pattern)
{
    return text_of(context_printf(context, "%s%s", pattern->tail, pattern->default_extension));
}

bool snapshot_next_number(sercat_context *context, const struct snapshot_pattern *pattern,
                          uint64_t *number)
{
    const char *const *names = list_neighbours(context, pattern);
    if (!names)
        return false;

    /* Names with and without the default extension are one series, so they are numbered as one. */
    struct text tail = text_of(pattern->tail);
    struct text longer = tail_with_extension(context, pattern);
    struct text shorter = tail;
    const char *dot = strrchr(pattern->tail, '.');
    if (dot && strcmp(dot, pattern->default_extension) == 0)
        shorter.nbytes -= strlen(dot);

    *number = 1;
    for (; *names; names++) {
        uint64_t used;

        if (!match(pattern, *names, tail, &used) && !match(pattern, *names, longer, &used) &&
            !match(pattern, *names, shorter, &used))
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

static bool list_matching(sercat_context *context, const struct snapshot_pattern *pattern,
                          matcher *matches, bool may_extend, struct snapshot_list *list)
{
    const char *const *names = list_neighbours(context, pattern);
    size_t nnames = 0;

    if (!names)
        return false;
    while (names[nnames])
        nnames++;

    struct snapshot *items = arena_allocate(&context->arena, (nnames + 1) * sizeof *items);
    struct text longer = tail_with_extension(context, pattern);
    size_t nitems = 0;
    for (; *names; names++) {
        struct snapshot *item = &items[nitems];

        if (!matches(pattern, *names, text_of(pattern->tail), &item->number) &&
            !(may_extend && !*pattern->rest && matches(pattern, *names, longer, &item->number)))
            continue;
        const char *path =
            context_printf(context, "%.*s%s%s", directory_prefix_nbytes(pattern->head),
                           pattern->head, *names, pattern->rest);
        item->file = *pattern->rest
                         ? find_file(context, path, may_extend ? pattern->default_extension : "")
                         : path;
        nitems += item->file != NULL;
    }
    qsort(items, nitems, sizeof *items, compare_snapshots);
    *list = (struct snapshot_list){items, nitems};
    return true;
}

/* A * is first taken literally, since an output's pattern writes names that have it. */
static bool list_parsed(sercat_context *context, const struct snapshot_pattern *pattern,
                        bool may_extend, struct snapshot_list *list)
{
    bool has_wildcard = strchr(stem_of(pattern), '*') || strchr(pattern->tail, '*');

    return list_matching(context, pattern, match, may_extend, list) &&
           (list->nitems > 0 || !has_wildcard ||
            list_matching(context, pattern, match_wildcards, may_extend, list));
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
