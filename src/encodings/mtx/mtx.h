/* Matrix Market. */
#ifndef SERCAT_ENCODINGS_MTX_MTX_H
#define SERCAT_ENCODINGS_MTX_MTX_H

#include "sercat/plugin.h"
#include "tensor/descriptor.h"
#include "tensor/entries.h"

/* ---- The header: banner, comments and size ---- */

enum mtx_field {
    MTX_REAL,
    MTX_INTEGER,
    MTX_COMPLEX,
    MTX_PATTERN,
    MTX_UNSIGNED /* SciPy's addition */
};

struct mtx_header {
    bool is_vector; /* its shape is that of one column */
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

/* ---- The entries ---- */

/*
 * Reads the text after the header into a sorted table, which has duplicates only under
 * --duplicates. Its keys are the coordinates, from 0 and in the lower triangle if there is a
 * symmetry; a general array has none. Its other columns hold the bits of the numbers.
 */
struct entry_table *mtx_read_body(sercat_context *context, const sercat_input *input,
                                  const struct mtx_header *header, struct text text);

/* Takes a checked tensor. A dense one is written as an array, any other by coordinates. */
bool mtx_write(sercat_context *context, const sercat_node *node, sercat_output *output);

#endif
