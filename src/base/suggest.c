#include "base/suggest.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_WORD_NBYTES 64
#define MAX_DISTANCE 2

/* The insertions, deletions and replacements between two short words, whatever their case. */
static size_t edit_distance(struct text from, struct text to)
{
    size_t row[MAX_WORD_NBYTES + 1];

    for (size_t j = 0; j <= to.nbytes; j++)
        row[j] = j;
    for (size_t i = 0; i < from.nbytes; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < to.nbytes; j++) {
            bool differs = tolower((uint8_t)from.bytes[i]) != tolower((uint8_t)to.bytes[j]);
            size_t replaced = diagonal + (differs ? 1 : 0);
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[to.nbytes];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    struct text word = text_of(candidate);

    if (word.nbytes > MAX_WORD_NBYTES || suggestion->misspelt.nbytes > MAX_WORD_NBYTES)
        return;
    size_t distance = edit_distance(suggestion->misspelt, word);
    if (distance > MAX_DISTANCE || 2 * distance > word.nbytes)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_phrase(sercat_context *context, const struct suggestion *suggestion)
{
    return suggestion->best ? context_printf(context, "; did you mean %s?", suggestion->best) : "";
}
