/* yajl's events as batches of tokens, so that parsing and building can run side by side. */
#ifndef SERCAT_ENCODINGS_JSON_TOKENS_H
#define SERCAT_ENCODINGS_JSON_TOKENS_H

#include "base/text.h"
#include "parallel/parallel.h"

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
    /* What went wrong after the last token, if anything. */
    const char *error_position;
    bool ends_early;
    struct buffer error;
};

/* The producer of a queue_job, whose state is a struct tokenizing. */
void tokens_produce(struct queue *queue, void *batch, void *state);

#endif
