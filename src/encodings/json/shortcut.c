/*
 * The bulk of a large document: one ordinary child after another, each followed by a comma. yajl
 * would spend most of the reading time on them, and would end in the state in which it began.
 * Anything else, such as an escape, a comment or a fault, is left to it.
 */
#include "encodings/json/private.h"

#define SPACES "        "
/* No line that is taken here comes this near to the end, so no loop has to look for the end. */
#define MAX_LINE_NBYTES 512
#define MAX_PART_NBYTES 128

static inline const char *skip_blanks(const char *next)
{
    const char *limit = next + MAX_PART_NBYTES;

    next += *next == '\r';
    next += *next == '\n';
    while (next < limit && memcmp(next, SPACES, strlen(SPACES)) == 0)
        next += strlen(SPACES);
    while (next < limit && (*next == ' ' || *next == '\t'))
        next++;
    return next;
}

/* NULL unless there is a digit before the limit. */
static inline const char *skip_digits(const char *next, const char *limit)
{
    const char *start = next;

    while (next < limit && *next >= '0' && *next <= '9')
        next++;
    return next > start ? next : NULL;
}

/* NULL unless a number begins here. A very long one is cut short, so that no comma follows it. */
static inline const char *skip_number(const char *next)
{
    const char *limit = next + MAX_PART_NBYTES;

    next += *next == '-';
    next = *next == '0' ? next + 1 : skip_digits(next, limit);
    if (next && *next == '.')
        next = skip_digits(next + 1, limit);
    if (next && (*next == 'e' || *next == 'E'))
        next = skip_digits(next + 1 + (next[1] == '+' || next[1] == '-'), limit);
    return next;
}

/* NULL unless a short string without escapes begins here. */
static inline const char *skip_string(const char *next)
{
    const char *limit = next + MAX_PART_NBYTES;

    if (*next != '"')
        return NULL;
    for (next++; *next != '"'; next++) {
        if (*next == '\\' || (uint8_t)*next < ' ' || next == limit)
            return NULL;
    }
    return next + 1;
}

/* ---- Tokens. Each function returns the end of what it took, or NULL. ---- */

struct shortcut {
    struct token *token; /* the next to be filled in */
    const struct token *tokens_end;
    const char *end;
};

/* For one line: a name and a value, or a closing bracket. The batch must not become full. */
static inline bool has_room(const struct shortcut *shortcut, const char *next)
{
    return shortcut->tokens_end - shortcut->token > 2 && shortcut->end - next >= MAX_LINE_NBYTES;
}

static inline const char *take(struct shortcut *shortcut, enum token_kind kind, const char *start,
                               const char *end)
{
    size_t nquotes = kind == TOKEN_NAME || kind == TOKEN_STRING;

    if (end)
        *shortcut->token++ =
            (struct token){{start + nquotes, (size_t)(end - start) - 2 * nquotes}, kind, false};
    return end;
}

static inline const char *take_word(struct shortcut *shortcut, enum token_kind kind,
                                    const char *next, const char *word)
{
    return take(shortcut, kind, next,
                memcmp(next, word, strlen(word)) == 0 ? next + strlen(word) : NULL);
}

static const char *take_container(struct shortcut *shortcut, const char *next);

static inline const char *take_child(struct shortcut *shortcut, bool has_name, const char *next)
{
    if (!has_room(shortcut, next))
        return NULL;
    next = skip_blanks(next);
    if (has_name) {
        next = take(shortcut, TOKEN_NAME, next, skip_string(next));
        if (!next || *next != ':')
            return NULL;
        next += 1 + (next[1] == ' ');
    }
    switch (*next) {
    case '{':
    case '[':
        return take_container(shortcut, next);
    case '"':
        return take(shortcut, TOKEN_STRING, next, skip_string(next));
    case 't':
        return take_word(shortcut, TOKEN_TRUE, next, "true");
    case 'f':
        return take_word(shortcut, TOKEN_FALSE, next, "false");
    default:
        return take(shortcut, TOKEN_NUMBER, next, skip_number(next));
    }
}

/* The room in the batch bounds the depth. */
static const char *take_container(struct shortcut *shortcut, const char *next)
{
    bool is_record = *next == '{';
    const char *bracket = is_record ? "}" : "]";

    next = take(shortcut, is_record ? TOKEN_BEGIN_RECORD : TOKEN_BEGIN_LIST, next, next + 1);
    if (*next != *bracket) {
        next = take_child(shortcut, is_record, next);
        while (next && *next == ',')
            next = take_child(shortcut, is_record, next + 1);
    }
    if (!next || !has_room(shortcut, next))
        return NULL;
    return take_word(shortcut, TOKEN_END, skip_blanks(next), bracket);
}

const char *tokens_take_children(struct token_batch *batch, bool has_names, const char *next,
                                 const char *end)
{
    struct shortcut shortcut = {batch->tokens + batch->ntokens, batch->tokens + BATCH_NTOKENS, end};

    for (const char *comma; (comma = take_child(&shortcut, has_names, next)) && *comma == ',';) {
        batch->ntokens = (size_t)(shortcut.token - batch->tokens);
        next = comma + 1;
    }
    return next;
}
