/* Finding the word that was probably meant. */
#ifndef SERCAT_BASE_SUGGEST_H
#define SERCAT_BASE_SUGGEST_H

#include "base/context.h"

/* Set misspelt, leave the rest zero, and offer each candidate. */
struct suggestion {
    struct text misspelt;
    const char *best; /* NULL while none is near */
    size_t distance;
};

/* Borrows the candidate. Of those that are equally near, the first wins. */
void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* The end of a message: "; did you mean WORD?", or "". */
const char *suggestion_phrase(sercat_context *context, const struct suggestion *suggestion);

#endif
