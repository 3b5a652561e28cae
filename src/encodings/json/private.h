/* What the files of the JSON encodings share. */
#ifndef SERCAT_ENCODINGS_JSON_PRIVATE_H
#define SERCAT_ENCODINGS_JSON_PRIVATE_H

#include "io/output.h"
#include "parallel/parallel.h"
#include "tree/list_finder.h"

/* ---- Reading, with what cereal and Python add: comments, NaN, repeated names, any bytes ---- */

int json_bid(const sercat_input *input);

/* Finds the long lists as far as the first comment. Each later piece begins with its comma. */
void json_scan(struct list_finder *finder, struct text document);

/* yajl's events as batches of tokens, so that parsing and building can run side by side. */

#define BATCH_NTOKENS 4096

enum token_kind {
    TOKEN_NULL,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NUMBER,
    TOKEN_NON_FINITE,
    TOKEN_STRING, /* the text lies between the quotes */
    TOKEN_NAME,
    TOKEN_BEGIN_RECORD,
    TOKEN_BEGIN_LIST,
    TOKEN_END
};

struct token {
    struct text text; /* always in the document */
    enum token_kind kind;
    bool may_have_escapes;
};

struct token_batch {
    size_t ntokens;
    struct token tokens[BATCH_NTOKENS];
};

struct tokenizing {
    struct text document;
    bool is_items;                   /* the document is a list's items, without its brackets */
    const struct list_finder *lists; /* whose content is left out, or NULL */
    /* What went wrong after the last token, if anything. */
    const char *error_position;
    bool ends_early;
    struct buffer error;
};

/* The producer of a queue_job, whose state is a struct tokenizing. */
void tokens_produce(struct queue *queue, void *batch, void *state);

/*
 * Adds the ordinary items or members that begin at next, as many as fit the batch whole and have a
 * comma after them. Returns the end of the last comma.
 */
const char *tokens_take_children(struct token_batch *batch, bool has_names, const char *next,
                                 const char *end);

/*
 * The end of the string or comment that begins at next, or else next + 1. end may be NULL in text
 * that is known to be well-formed.
 */
const char *tokens_skip(const char *next, const char *end);

/* ---- Writing. Nothing here can fail: what a dialect cannot hold is found beforehand ---- */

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
