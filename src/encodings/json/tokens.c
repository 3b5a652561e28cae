/*
 * Running yajl over a document, to make tokens of it.
 *
 * yajl does not know the bare words NaN, Infinity and -Infinity, so it is given null in their
 * place. Most documents have none, so they are looked for with memchr. Only when one is found is
 * the text before it scanned, to learn whether it lies in a string or a comment.
 */
#include "encodings/json/private.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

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

const char *tokens_skip(const char *next, const char *end)
{
    if (*next == '"')
        return skip_string(next, end);
    if (*next == '/' && next + 1 != end && (next[1] == '/' || next[1] == '*'))
        return skip_comment(next, end);
    return next + 1;
}

static bool has_word(struct text text, const char *word)
{
    for (const char *first; (first = memchr(text.bytes, word[0], text.nbytes));
         text = text_skip(text, 1)) {
        text = text_skip(text, (size_t)(first - text.bytes));
        if (text_starts_with(text, word))
            return true;
    }
    return false;
}

/*
 * Moves *unscanned, which begins outside any string or comment, past the next bare word that begins
 * before limit. Returns that word, or a text whose bytes are NULL.
 */
static struct text take_bare_word(struct text *unscanned, const char *limit)
{
    const char *end = unscanned->bytes + unscanned->nbytes;

    for (const char *start; (start = unscanned->bytes) < limit;) {
        if ((*start == 'N' && text_take_prefix(unscanned, "NaN")) ||
            (*start == 'I' && text_take_prefix(unscanned, "Infinity")) ||
            (*start == '-' && text_take_prefix(unscanned, "-Infinity")))
            return (struct text){start, (size_t)(unscanned->bytes - start)};
        *unscanned = text_skip(*unscanned, (size_t)(tokens_skip(start, end) - start));
    }
    return (struct text){NULL, 0};
}

/* ---- yajl ---- */

/* Small enough that the search for bare words leaves a piece in the cache for yajl. */
#define PIECE_NBYTES (8 * thresholds.list_piece_nbytes)

struct tokenizer {
    struct tokenizing *job;
    struct queue *queue;
    struct token_batch *batch; /* NULL once the consumer has stopped */
    yajl_handle parser;
    struct text piece; /* of the document: what yajl is reading, or what it stands for */
    bool is_stand_in;  /* yajl is reading other text, in place of the piece */
    bool has_new_token;
};

/* False once the consumer has stopped. */
static bool pass_batch(struct tokenizer *tokenizer)
{
    tokenizer->batch = queue_pass(tokenizer->queue);
    if (tokenizer->batch)
        tokenizer->batch->ntokens = 0;
    return tokenizer->batch != NULL;
}

static inline int emit(struct tokenizer *tokenizer, struct token token)
{
    struct token_batch *batch = tokenizer->batch;

    tokenizer->has_new_token = true;
    batch->tokens[batch->ntokens++] = token;
    return batch->ntokens < BATCH_NTOKENS || pass_batch(tokenizer);
}

/* Where yajl stands in the document: in a callback, just after the token. */
static const char *position(const struct tokenizer *tokenizer)
{
    size_t offset = tokenizer->is_stand_in ? 0 : yajl_get_bytes_consumed(tokenizer->parser);

    return tokenizer->piece.bytes + offset;
}

static bool is_in_piece(const struct tokenizer *tokenizer, const void *bytes)
{
    return (uintptr_t)bytes - (uintptr_t)tokenizer->piece.bytes < tokenizer->piece.nbytes;
}

static int emit_last(struct tokenizer *tokenizer, enum token_kind kind, size_t nbytes)
{
    return emit(tokenizer, (struct token){{position(tokenizer) - nbytes, nbytes}, kind, false});
}

static int on_null(void *state)
{
    struct tokenizer *tokenizer = state;

    if (tokenizer->is_stand_in)
        return emit(tokenizer, (struct token){tokenizer->piece, TOKEN_NON_FINITE, false});
    return emit_last(tokenizer, TOKEN_NULL, strlen("null"));
}

static int on_boolean(void *state, int value)
{
    return emit_last(state, value ? TOKEN_TRUE : TOKEN_FALSE, strlen(value ? "true" : "false"));
}

static int on_number(void *state, const char *text, size_t nbytes)
{
    if (is_in_piece(state, text))
        return emit(state, (struct token){{text, nbytes}, TOKEN_NUMBER, false});
    return emit_last(state, TOKEN_NUMBER, nbytes);
}

/* Inside a string, every quote has an odd number of backslashes before it. */
static const char *find_opening_quote(const char *document, const char *quote)
{
    for (;;) {
        quote = memrchr(document, '"', (size_t)(quote - document));
        const char *backslashes = quote;
        while (backslashes > document && backslashes[-1] == '\\')
            backslashes--;
        if ((quote - backslashes) % 2 == 0)
            return quote;
    }
}

/* yajl's own decoding is not used, because it changes half a surrogate pair in silence. */
static inline int emit_string(struct tokenizer *tokenizer, enum token_kind kind, struct text text)
{
    if (is_in_piece(tokenizer, text.bytes))
        return emit(tokenizer, (struct token){text, kind, false});
    const char *end = position(tokenizer) - 1;
    const char *start = find_opening_quote(tokenizer->job->document.bytes, end) + 1;
    return emit(tokenizer, (struct token){{start, (size_t)(end - start)}, kind, true});
}

static int on_string(void *state, const unsigned char *text, size_t nbytes)
{
    return emit_string(state, TOKEN_STRING, (struct text){(const char *)text, nbytes});
}

static int on_name(void *state, const unsigned char *text, size_t nbytes)
{
    return emit_string(state, TOKEN_NAME, (struct text){(const char *)text, nbytes});
}

static int on_begin_record(void *state)
{
    return emit_last(state, TOKEN_BEGIN_RECORD, 1);
}

static int on_begin_list(void *state)
{
    return emit_last(state, TOKEN_BEGIN_LIST, 1);
}

static int on_end(void *state)
{
    return emit_last(state, TOKEN_END, 1);
}

/* yajl does not check for NULL, so it gets allocators that never return it. */
static void *resize(void *state, void *memory, size_t nbytes)
{
    (void)state;
    return memory_resize(memory, nbytes, 1);
}

static void *allocate(void *state, size_t nbytes)
{
    return resize(state, NULL, nbytes);
}

static void release(void *state, void *memory)
{
    (void)state;
    free(memory);
}

/* yajl says "lexical error: invalid char in json text.\n". */
static void note_error(struct tokenizer *tokenizer)
{
    unsigned char *whole = yajl_get_error(tokenizer->parser, false, NULL, 0);
    const char *colon = strstr((const char *)whole, ": ");
    struct text cause = text_of(colon ? colon + 2 : (const char *)whole);
    const char *after = position(tokenizer);

    while (cause.nbytes > 0 && strchr(".\n", cause.bytes[cause.nbytes - 1]))
        cause.nbytes--;
    buffer_append(&tokenizer->job->error, cause.bytes, cause.nbytes);
    tokenizer->job->error_position = after > tokenizer->piece.bytes ? after - 1 : after;
    yajl_free_error(tokenizer->parser, whole);
}

static bool succeeded(struct tokenizer *tokenizer, yajl_status status)
{
    if (status == yajl_status_error)
        note_error(tokenizer);
    return status == yajl_status_ok;
}

/* Has yajl read a piece of the document, or a stand-in for it. */
static bool feed(struct tokenizer *tokenizer, struct text piece, const char *stand_in)
{
    struct text fed = stand_in ? text_of(stand_in) : piece;

    tokenizer->piece = piece;
    tokenizer->is_stand_in = stand_in != NULL;
    return succeeded(tokenizer,
                     yajl_parse(tokenizer->parser, (const unsigned char *)fed.bytes, fed.nbytes));
}

static bool feed_until(struct tokenizer *tokenizer, struct text *unscanned, const char *next,
                       const char *limit)
{
    struct text piece = {next, (size_t)(limit - next)};
    bool may_have_words = has_word(piece, "NaN") || has_word(piece, "Infinity");

    for (struct text word; may_have_words && (word = take_bare_word(unscanned, limit)).bytes;) {
        if (!feed(tokenizer, (struct text){next, (size_t)(word.bytes - next)}, NULL) ||
            !feed(tokenizer, word, " null"))
            return false;
        next = word.bytes + word.nbytes;
    }
    return feed(tokenizer, (struct text){next, (size_t)(limit - next)}, NULL);
}

/* A piece ends after a comma, so that it splits no number and no word. */
static const char *find_piece_end(const char *next, const char *end, size_t nbytes)
{
    size_t nbytes_left = (size_t)(end - next);
    const char *comma =
        nbytes < nbytes_left ? memchr(next + nbytes, ',', nbytes_left - nbytes) : NULL;

    return comma ? comma + 1 : end;
}

/*
 * Takes the children that follow without yajl, which must be waiting for one. Returns where it is
 * to go on, or NULL once the consumer has stopped.
 */
static const char *bypass(struct tokenizer *tokenizer, bool has_names, const char *next,
                          const char *end)
{
    for (;;) {
        next = tokens_take_children(tokenizer->batch, has_names, next, end);
        if (tokenizer->batch->ntokens < BATCH_NTOKENS / 2)
            return next;
        if (!pass_batch(tokenizer))
            return NULL;
    }
}

/* The same, if yajl has just read a number and the comma before next. */
static const char *bypass_after_number(struct tokenizer *tokenizer, const char *next,
                                       const char *end)
{
    const struct token *after = tokenizer->batch->tokens + tokenizer->batch->ntokens;

    if (tokenizer->batch->ntokens < 2 || after[-1].kind != TOKEN_NUMBER ||
        after[-1].text.bytes + after[-1].text.nbytes + 1 != next || next[-1] != ',')
        return next;
    return bypass(tokenizer, after[-2].kind == TOKEN_NAME, next, end);
}

static bool feed_stretch(struct tokenizer *tokenizer, const char *next, const char *end)
{
    struct text unscanned = {next, (size_t)(end - next)};
    size_t piece_nbytes = PIECE_NBYTES;

    while (next < end) {
        const char *limit = find_piece_end(next, end, piece_nbytes);
        tokenizer->has_new_token = false;
        if (!feed_until(tokenizer, &unscanned, next, limit))
            return false;
        /* yajl scans an unfinished token again with each piece; doubling keeps that linear. */
        piece_nbytes = tokenizer->has_new_token ? PIECE_NBYTES : 2 * piece_nbytes;
        next = bypass_after_number(tokenizer, limit, end);
        if (!next)
            return false;
        if (next != limit)
            unscanned = (struct text){next, (size_t)(end - next)};
    }
    return true;
}

static void tokenize(struct tokenizer *tokenizer)
{
    const struct tokenizing *job = tokenizer->job;
    const char *next = job->document.bytes;
    const char *end = next + job->document.nbytes;

    /* A comma after the last item gets past yajl here, but leaves the piece an item short. */
    if (job->is_items && (!feed(tokenizer, (struct text){next, 0}, "[") ||
                          !(next = bypass(tokenizer, false, next, end))))
        return;
    for (size_t i = 0; job->lists && i < job->lists->nfound; i++) {
        struct text content = job->lists->found[i].content;
        if (!feed_stretch(tokenizer, next, content.bytes))
            return;
        next = content.bytes + content.nbytes;
    }
    if (!feed_stretch(tokenizer, next, end) ||
        (job->is_items && !feed(tokenizer, (struct text){end, 0}, " ]")))
        return;
    /* The newline ends a last number, and makes an error of an unfinished string after the root. */
    if (!feed(tokenizer, (struct text){end, 0}, "\n") ||
        !succeeded(tokenizer, yajl_complete_parse(tokenizer->parser)))
        tokenizer->job->ends_early = true;
}

void tokens_produce(struct queue *queue, void *batch, void *state)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_begin_record,
        .yajl_map_key = on_name,
        .yajl_end_map = on_end,
        .yajl_start_array = on_begin_list,
        .yajl_end_array = on_end,
    };
    yajl_alloc_funcs allocators = {allocate, resize, release, NULL};
    struct tokenizer tokenizer = {.job = state, .queue = queue, .batch = batch};

    tokenizer.batch->ntokens = 0;
    tokenizer.parser = yajl_alloc(&callbacks, &allocators, &tokenizer);
    yajl_config(tokenizer.parser, yajl_allow_comments, 1);
    yajl_config(tokenizer.parser, yajl_dont_validate_strings, 1);
    tokenize(&tokenizer);
    yajl_free(tokenizer.parser);
    if (tokenizer.batch)
        queue_pass(queue);
}
