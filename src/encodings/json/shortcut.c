/*
 * The bulk of a large document: a number after a number, in a list or as members. yajl would spend
 * most of the reading time on them, and would end in the state in which it began.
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

/* Passes a name without escapes, its colon and a blank. NULL if there is none. */
static inline const char *take_name(const char *next, struct token *token)
{
    const char *name = next + 1;

    if (*next != '"')
        return NULL;
    for (next = name; *next != '"'; next++) {
        if (*next == '\\' || (uint8_t)*next < ' ' || next == name + MAX_PART_NBYTES)
            return NULL;
    }
    *token = (struct token){{name, (size_t)(next - name)}, TOKEN_NAME, false};
    return next[1] == ':' ? next + 2 + (next[2] == ' ') : NULL;
}

const char *tokens_take_numbers(struct token_batch *batch, bool has_names, const char *next,
                                const char *end)
{
    while (batch->ntokens + 2 < BATCH_NTOKENS && end - next >= MAX_LINE_NBYTES) {
        struct token *token = &batch->tokens[batch->ntokens];
        const char *number = skip_blanks(next);
        if (has_names)
            number = take_name(number, token++);
        const char *comma = number ? skip_number(number) : NULL;
        if (!comma || *comma != ',')
            break;
        *token++ = (struct token){{number, (size_t)(comma - number)}, TOKEN_NUMBER, false};
        batch->ntokens = (size_t)(token - batch->tokens);
        next = comma + 1;
    }
    return next;
}
