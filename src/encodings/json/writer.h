/* Writing a tree as JSON. Nothing here can fail: what a dialect cannot hold is found beforehand. */
#ifndef SERCAT_ENCODINGS_JSON_WRITER_H
#define SERCAT_ENCODINGS_JSON_WRITER_H

#include "base/text.h"
#include "io/output.h"
#include "tree/node.h"

struct json_dialect {
    enum number_style numbers;
    enum escape_style escapes;
    unsigned indent;        /* 0: all on one line */
    bool is_tight;          /* no space after a colon or comma */
    bool quotes_non_finite; /* as strict JSON needs */
    bool quotes_long;       /* long long and long double, as cereal does */
    bool quotes_big;        /* integers past 2^53 */
    bool has_colour;
};

void json_write(const sercat_node *tree, const struct json_dialect *dialect, sercat_output *output);

#endif
