/*
 * Most documents have no such word, so they are looked for with memchr. Only when one is found is
 * the text before it scanned, to learn whether it lies in a string or a comment.
 */
#include "encodings/json/bare_words.h"

static const char *skip_string(const char *next, const char *end)
{
    for (next++; next != end; next++) {
        if (*next == '"')
            return next + 1;
        if (*next == '\\' && next + 1 != end)
            next++;
    }
    return end;
}

static const char *skip_comment(const char *next, const char *end)
{
    bool is_block = next[1] == '*';
    bool follows_star = false;

    for (next += 2; next != end; next++) {
        if (is_block ? follows_star && *next == '/' : *next == '\n')
            return next + 1;
        follows_star = *next == '*';
    }
    return end;
}

const char *bare_word_skip(const char *next, const char *end)
{
    if (*next == '"')
        return skip_string(next, end);
    if (*next == '/' && next + 1 != end && (next[1] == '/' || next[1] == '*'))
        return skip_comment(next, end);
    return next + 1;
}

/* Where the word next stands, or limit. */
static const char *find_word(const char *next, const char *limit, const char *end, const char *word)
{
    for (; next < limit; next++) {
        next = memchr(next, word[0], (size_t)(limit - next));
        if (!next)
            return limit;
        if (text_starts_with((struct text){next, (size_t)(end - next)}, word))
            break;
    }
    return next;
}

static const char *later(const char *left, const char *right)
{
    return left > right ? left : right;
}

struct text bare_word_find(struct bare_word_finder *finder, const char *limit)
{
    for (;;) {
        finder->next_n =
            find_word(later(finder->next_n, finder->scanned), limit, finder->end, "NaN");
        finder->next_i =
            find_word(later(finder->next_i, finder->scanned), limit, finder->end, "Infinity");
        bool is_nan = finder->next_n < finder->next_i;
        const char *word = is_nan ? finder->next_n : finder->next_i;
        if (word >= limit)
            return (struct text){NULL, 0};
        bool is_negative = !is_nan && word > finder->scanned && word[-1] == '-';
        while (finder->scanned < word)
            finder->scanned = bare_word_skip(finder->scanned, finder->end);
        if (finder->scanned == word) {
            finder->scanned += strlen(is_nan ? "NaN" : "Infinity");
            word -= is_negative ? 1 : 0;
            return (struct text){word, (size_t)(finder->scanned - word)};
        }
    }
}
