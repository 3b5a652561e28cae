/* The syntax of snapshot paths. Nothing here looks for snapshots. */
#include "io/snapshot.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define MAX_WIDTH 20

static bool is_doubled_brace(const char *text)
{
    return (text[0] == '{' || text[0] == '}') && text[1] == text[0];
}

/* Other braces, as in "{draft}.json", stand for themselves. */
static bool starts_field(const char *text)
{
    return text[0] == '{' && (text[1] == '}' || text[1] == ':' || text[1] == '-');
}

/* The first field, or the end of the text. */
static const char *find_field(const char *text)
{
    while (*text && !starts_field(text))
        text += is_doubled_brace(text) ? 2 : 1;
    return text;
}

bool snapshot_has_field(const char *pattern)
{
    return *find_field(pattern) != '\0';
}

static uint64_t take_number(const char **text)
{
    size_t ndigits = strspn(*text, DIGITS);
    uint64_t number = ndigits > 0 ? strtoull(*text, NULL, 10) : 0;

    *text += ndigits;
    return number;
}

/* Reads "{" ["-" N] [":0" WIDTH ["d"]] "}" and returns what follows, or NULL. */
static const char *parse_field(const char *text, struct snapshot_pattern *parsed)
{
    text++;
    if (*text == '-') {
        text++;
        parsed->back = take_number(&text);
        if (parsed->back == 0)
            return NULL;
    }
    if (text[0] == ':' && text[1] == '0') {
        text++;
        uint64_t width = take_number(&text);
        if (width > MAX_WIDTH)
            return NULL;
        parsed->width = (int)width;
        text += *text == 'd';
    }
    return *text == '}' ? text + 1 : NULL;
}

static const char *undouble_braces(sercat_context *context, const char *start, const char *end)
{
    char *literal = arena_allocate(&context->arena, (size_t)(end - start) + 1);

    for (char *next = literal; start < end; start += is_doubled_brace(start) ? 2 : 1)
        *next++ = *start;
    return literal;
}

/* Takes "~" or "~user" off a pattern and returns that home directory, or "". */
static const char *take_home(sercat_context *context, const char **pattern)
{
    if (**pattern != '~')
        return "";

    size_t nbytes = strcspn(*pattern, "/");
    const char *home = getenv("HOME");
    if (nbytes > 1) {
        const struct passwd *user = getpwnam(arena_copy(&context->arena, *pattern + 1, nbytes - 1));

        home = user ? user->pw_dir : NULL;
    }
    if (!home || !*home)
        return "";
    *pattern += nbytes;
    return home;
}

bool snapshot_parse(sercat_context *context, const char *pattern, const char *default_extension,
                    struct snapshot_pattern *parsed)
{
    const char *start = pattern;
    const char *home = take_home(context, &start);
    const char *field = find_field(start);

    *parsed = (struct snapshot_pattern){.tail = "",
                                        .rest = "",
                                        .default_extension = default_extension,
                                        .has_field = *field != '\0'};
    parsed->head = context_printf(context, "%s%s", home, undouble_braces(context, start, field));
    if (!parsed->has_field)
        return true;

    const char *tail = parse_field(field, parsed);
    if (!tail)
        return context_report_about(context, pattern,
                                    "a field is {}, {-1} or {:04}; write {{ for a brace in a name");
    if (snapshot_has_field(tail))
        return context_report_about(context, pattern, "a path may have only one {} field");
    const char *rest = strchrnul(tail, '/');
    parsed->tail = undouble_braces(context, tail, rest);
    parsed->rest = undouble_braces(context, rest, strchr(rest, '\0'));
    return true;
}

char *snapshot_fill(sercat_context *context, const struct snapshot_pattern *pattern,
                    uint64_t number)
{
    return context_printf(context, "%s%0*" PRIu64 "%s", pattern->head, pattern->width, number,
                          pattern->tail);
}

struct text snapshot_extension(struct text pattern)
{
    const char *end = pattern.bytes + pattern.nbytes;

    while (end > pattern.bytes && end[-1] == '/')
        end--;
    const char *start = end;
    while (start > pattern.bytes && !strchr("./}", start[-1]))
        start--;
    /* The dot that hides a file begins no extension. */
    if (start - pattern.bytes < 2 || start[-1] != '.' || start[-2] == '/')
        return (struct text){end, 0};
    return (struct text){start - 1, (size_t)(end - start) + 1};
}
