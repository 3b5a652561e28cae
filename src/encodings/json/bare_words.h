/* Finding NaN, Infinity and -Infinity, which cereal and Python write and yajl does not know. */
#ifndef SERCAT_ENCODINGS_JSON_BARE_WORDS_H
#define SERCAT_ENCODINGS_JSON_BARE_WORDS_H

#include "base/text.h"

/* Start with all three pointers at the beginning of the document. */
struct bare_word_finder {
    const char *scanned; /* outside any string or comment */
    const char *next_n;  /* there is no "NaN" left before this */
    const char *next_i;  /* nor an "Infinity" before this */
    const char *end;     /* of the document */
};

/* The next bare word that begins before limit, or a text whose bytes are NULL. */
struct text bare_word_find(struct bare_word_finder *finder, const char *limit);

/*
 * The end of the string or comment that begins at next, or else next + 1. end may be NULL in text
 * that is known to be well-formed.
 */
const char *bare_word_skip(const char *next, const char *end);

#endif
