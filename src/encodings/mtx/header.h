/* What comes before the entries of a Matrix Market file: the banner, comments and the size. */
#ifndef SERCAT_ENCODINGS_MTX_HEADER_H
#define SERCAT_ENCODINGS_MTX_HEADER_H

#include "tensor/descriptor.h"

enum mtx_field {
    MTX_REAL,
    MTX_INTEGER,
    MTX_COMPLEX,
    MTX_PATTERN,
    MTX_UNSIGNED /* SciPy's addition */
};

struct mtx_header {
    bool is_array;
    enum mtx_field field;
    enum symmetry symmetry;
    struct text comment; /* bytes is NULL if there is none */
    uint64_t shape[2];
    uint64_t nentries;
};

bool mtx_has_banner(struct text text);

/* Moves *text to the entries. */
bool mtx_read_header(sercat_context *context, struct text *text, struct mtx_header *header);
void mtx_write_header(const struct mtx_header *header, sercat_output *output);

/* Reports "expected WHAT, found WORD" at the word, and returns false. */
bool mtx_report_expected(sercat_context *context, struct text word, const char *what);

#endif
