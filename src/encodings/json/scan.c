/* Finding the long lists of a document, by its brackets, commas and strings alone. */
#include "encodings/json/private.h"
#include "io/input.h"

#include <ctype.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define BLOCK_NBYTES 64

struct list_scanner {
    struct list_finder *finder;
    const char *end;
    const char *escaped; /* the byte after the last backslash */
    bool is_in_string;
};

/* A bit for each byte that may matter. With bit 5 set, [ \ ] are { | }. */
static uint64_t find_marks(const char *block)
{
    uint64_t marks = 0;

#ifdef __SSE2__
    for (unsigned i = 0; i < BLOCK_NBYTES; i += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(block + i));
        __m128i folded = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
        __m128i found = _mm_or_si128(_mm_or_si128(_mm_cmpgt_epi8(folded, _mm_set1_epi8('z')),
                                                  _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'))),
                                     _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(',')),
                                                  _mm_cmpeq_epi8(bytes, _mm_set1_epi8('/'))));
        marks |= (uint64_t)_mm_movemask_epi8(found) << i;
    }
#else
    for (unsigned i = 0; i < BLOCK_NBYTES; i++)
        marks |= (uint64_t)((block[i] | 0x20) > 'z' || block[i] == '"' || block[i] == ',' ||
                            block[i] == '/')
                 << i;
#endif
    return marks;
}

/* A list of numbers is better packed than deferred. */
static void open_list(const struct list_scanner *scanner, const char *bracket)
{
    const char *first = bracket + 1;

    while (first < scanner->end && isspace((uint8_t)*first))
        first++;
    if (first < scanner->end && (*first == '{' || *first == '[' || *first == '"')) {
        finder_open_list(scanner->finder, bracket, bracket + 1);
        finder_add_child(scanner->finder, bracket + 1);
    }
}

/* False at a comment, and at what cannot be JSON. */
static inline bool take_mark(struct list_scanner *scanner, const char *mark)
{
    if (mark == scanner->escaped)
        return true;
    if (*mark == '"')
        scanner->is_in_string = !scanner->is_in_string;
    else if (*mark == '\\')
        scanner->escaped = mark + 1;
    else if (scanner->is_in_string)
        return true;
    else if (*mark == ',')
        finder_add_child(scanner->finder, mark);
    else if (*mark == '}' || *mark == ']')
        return finder_close(scanner->finder, mark);
    else if ((*mark != '{' && *mark != '[') || !finder_open(scanner->finder))
        return false;
    else if (*mark == '[')
        open_list(scanner, mark);
    return true;
}

void json_scan(struct list_finder *finder, struct text document)
{
    struct list_scanner scanner = {finder, .end = document.bytes + document.nbytes};

    for (size_t offset = 0; offset < document.nbytes; offset += BLOCK_NBYTES) {
        const char *block = document.bytes + offset;
        size_t nleft = document.nbytes - offset;
        uint64_t marks = find_marks(
            nleft >= BLOCK_NBYTES ? block : memcpy((char[BLOCK_NBYTES]){0}, block, nleft));
        for (; marks != 0; marks &= marks - 1) {
            if (!take_mark(&scanner, block + __builtin_ctzll(marks)))
                return;
        }
        if (offset % FINDER_RELEASE_NBYTES == 0)
            input_leave_behind(finder->model.input, &finder->unreleased, block);
    }
}
