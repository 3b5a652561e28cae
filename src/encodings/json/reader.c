/* Building a tree from tokens, and explaining syntax errors. */
#include "encodings/json/json.h"
#include "encodings/json/private.h"
#include "io/input.h"
#include "tree/builder.h"

#include <ctype.h>

/* A smaller document is not worth a thread. */
#define PARALLEL_MIN_NBYTES ((size_t)1 << 20)
/* How much of a file's start must look like text. */
#define BID_NBYTES 8

struct json_reader {
    sercat_context *context;
    const sercat_input *input; /* NULL while reading a piece of a deferred list */
    struct list_finder *lists;
    sercat_builder *builder;
    size_t depth;
    bool has_root;
    bool awaits_value; /* after a name */
    const char *unreleased;
    struct buffer unescaped;
};

static bool is_number_start(char byte)
{
    return isdigit((uint8_t)byte) || byte == '-' || byte == 'N' || byte == 'I';
}

static bool is_number_part(char byte)
{
    return isalnum((uint8_t)byte) || byte == '-' || byte == '+' || byte == '.';
}

/*
 * Between two numbers of a run there is only punctuation, comments and perhaps a name, and a
 * closing bracket follows the last. So no scan can leave the document, and none needs its end.
 */
static struct text next_spelling(struct text previous)
{
    const char *start = previous.bytes + previous.nbytes;
    size_t nbytes = 0;

    while (!is_number_start(*start))
        start = tokens_skip(start, NULL);
    while (is_number_part(start[nbytes]))
        nbytes++;
    return (struct text){start, nbytes};
}

static bool fail(struct json_reader *reader, enum sercat_problem problem, const char *position,
                 const char *message)
{
    sercat_report(reader->context, problem, position, builder_path(reader->builder), "%s", message);
    return false;
}

/* Replaces a string token's text by what it means, which lasts until the next call. */
static bool unescape(struct json_reader *reader, struct text *text)
{
    struct text rest = *text;

    buffer_clear(&reader->unescaped);
    for (const char *backslash; (backslash = memchr(rest.bytes, '\\', rest.nbytes));) {
        char bytes[4];
        uint32_t character;
        buffer_append(&reader->unescaped, rest.bytes, (size_t)(backslash - rest.bytes));
        rest = text_skip(rest, (size_t)(backslash - rest.bytes));
        if (!escape_read(&rest, &character))
            return fail(reader, SERCAT_INVALID, backslash,
                        "this escape is half of a surrogate pair, which is no character");
        buffer_append(&reader->unescaped, bytes, utf8_encode(character, bytes));
    }
    buffer_append(&reader->unescaped, rest.bytes, rest.nbytes);
    *text = (struct text){buffer_string(&reader->unescaped), reader->unescaped.nbytes};
    return true;
}

static bool take_string(struct json_reader *reader, const struct token *token)
{
    struct text text = token->text;

    if (token->may_have_escapes && !unescape(reader, &text))
        return false;
    if (token->kind == TOKEN_STRING)
        return builder_add_string(reader->builder, text, token->text.bytes - 1);
    builder_set_name(reader->builder, name_intern(text));
    return true;
}

static bool take_number(struct json_reader *reader, const struct token *token)
{
    struct number number = {.kind = NUMBER_FLOAT};

    if (token->text.nbytes > NODE_MAX_LENGTH)
        return fail(reader, SERCAT_LIMIT, token->text.bytes, "a number is longer than 4 GiB");
    if (token->kind == TOKEN_NUMBER)
        number = number_parse(token->text);
    else
        number_parse_nonfinite(token->text, &number.real);
    sercat_node node = node_number(number, token->text);
    return builder_add(reader->builder, &node);
}

static bool take_word(struct json_reader *reader, const struct token *token)
{
    sercat_node node =
        token->kind == TOKEN_NULL ? node_null() : node_boolean(token->kind == TOKEN_TRUE);

    node_set_source(&node, token->text.bytes);
    return builder_add(reader->builder, &node);
}

static bool take_begin(struct json_reader *reader, const struct token *token)
{
    sercat_node model = node_empty(token->kind == TOKEN_BEGIN_LIST ? SERCAT_LIST : SERCAT_RECORD,
                                   token->text.bytes);

    if (reader->lists)
        finder_defer(reader->lists, &model);
    reader->depth++;
    return builder_begin(reader->builder, &model);
}

static bool take_token(struct json_reader *reader, const struct token *token)
{
    switch (token->kind) {
    case TOKEN_NAME:
    case TOKEN_STRING:
        return take_string(reader, token);
    case TOKEN_NUMBER:
    case TOKEN_NON_FINITE:
        return take_number(reader, token);
    case TOKEN_BEGIN_RECORD:
    case TOKEN_BEGIN_LIST:
        return take_begin(reader, token);
    case TOKEN_END:
        reader->depth--;
        return sercat_end(reader->builder);
    default:
        return take_word(reader, token);
    }
}

static bool take_batch(const void *tokens, void *state)
{
    const struct token_batch *batch = tokens;
    struct json_reader *reader = state;

    if (batch->ntokens == 0)
        return true;
    for (size_t i = 0; i < batch->ntokens; i++) {
        if (!take_token(reader, &batch->tokens[i]))
            return false;
    }
    const struct token *last = &batch->tokens[batch->ntokens - 1];
    reader->has_root = true;
    reader->awaits_value = last->kind == TOKEN_NAME;
    if (reader->input)
        input_leave_behind(reader->input, &reader->unreleased, last->text.bytes);
    return true;
}

static const char *explain_early_end(const struct json_reader *reader)
{
    if (!reader->has_root)
        return "the text ends before it has a whole value";
    if (reader->depth == 0)
        return "there is more text after the end of the document";
    if (reader->awaits_value)
        return "the text ends where a value is expected; the file is cut short";
    if (reader->depth == 1)
        return "the text ends with its outermost bracket still open; the file is cut short, or was "
               "closed before its cereal archive was destroyed";
    return "the text ends inside a list or record; the file is cut short";
}

static bool is_after_trailing_comma(const struct tokenizing *tokenizing)
{
    const char *start = tokenizing->document.bytes;
    const char *next = tokenizing->error_position;

    return next < start + tokenizing->document.nbytes && (*next == '}' || *next == ']') &&
           text_ends_with(text_trim_end((struct text){start, (size_t)(next - start)}), ",");
}

static bool report_syntax(struct json_reader *reader, const struct tokenizing *tokenizing)
{
    const char *cause = buffer_string(&tokenizing->error);

    if (tokenizing->ends_early)
        cause = explain_early_end(reader);
    else if (reader->has_root && reader->depth == 0)
        cause = "there is more text after the end of the document; --many reads several as a list";
    else if (is_after_trailing_comma(tokenizing))
        cause = "malformed JSON: no comma may follow the last item or member";
    else
        cause = context_printf(reader->context, "malformed JSON: %s", cause);
    return fail(reader, SERCAT_INVALID, tokenizing->error_position, cause);
}

/* Python's indent=2, which a checkpoint keeps when it is written back. */
static bool is_indented_by_two(struct text document)
{
    return text_starts_with(document, "{\n  \"") || text_starts_with(document, "{\r\n  \"");
}

/* input is NULL for a piece of a deferred list. */
static sercat_node *read_document(sercat_context *context, const sercat_input *input,
                                  struct text document, struct list_finder *lists)
{
    struct tokenizing tokenizing = {document, .is_items = !input, lists};
    struct json_reader reader = {context, input, lists, sercat_builder_new(context),
                                 .unreleased = document.bytes};
    struct spelling_reader *spelling = sercat_allocate(context, sizeof *spelling);
    const struct queue_job job = {
        .batch_nbytes = sizeof(struct token_batch),
        .in_parallel =
            input && context->settings.threads > 1 && document.nbytes >= PARALLEL_MIN_NBYTES,
        .produce = tokens_produce,
        .consume = take_batch,
        .producer_state = &tokenizing,
        .consumer_state = &reader,
    };

    *spelling = (struct spelling_reader){next_spelling, input};
    builder_set_spelling_reader(reader.builder, spelling);
    bool ok =
        queue_run(&job) && (!tokenizing.error_position || report_syntax(&reader, &tokenizing));
    buffer_free(&tokenizing.error);
    buffer_free(&reader.unescaped);
    sercat_node *root = ok ? sercat_builder_finish(reader.builder) : NULL;
    if (root && is_indented_by_two(document))
        node_mark(root, NODE_INDENTED);
    return root;
}

static sercat_node *read_around(sercat_context *context, const sercat_input *input,
                                struct list_finder *lists)
{
    return read_document(context, input, text_skip_byte_order_mark(input->content), lists);
}

static sercat_node *read_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *state)
{
    (void)nitems;
    (void)state;
    return read_document(scratch, NULL, text_skip(bytes, bytes.bytes[0] == ','), NULL);
}

static const char *skip_blanks(const char *next, const char *end)
{
    while (next < end &&
           (isspace((uint8_t)*next) || (*next == '/' && tokens_skip(next, end) > next + 1)))
        next = tokens_skip(next, end);
    return next;
}

/* Where the first document and the blanks after it end. It finds no fault: reading does that. */
static const char *end_of_document(struct text text)
{
    const char *end = text.bytes + text.nbytes;
    const char *next = skip_blanks(text_skip_byte_order_mark(text).bytes, end);
    ptrdiff_t depth = 0;

    while (next < end) {
        bool is_word = is_number_part(*next);
        depth += (*next == '{' || *next == '[') - (*next == '}' || *next == ']');
        next = tokens_skip(next, end);
        if (depth <= 0 && !(is_word && next < end && is_number_part(*next)))
            break;
    }
    return skip_blanks(next, end);
}

sercat_node *json_read_with(sercat_context *context, const sercat_input *input,
                            sercat_reading *reading)
{
    static const struct text_syntax syntax = {json_scan, read_around, read_piece};
    struct text text = input->content;

    if (!reading->many)
        return finder_read(context, input, reading, &syntax);
    size_t nbytes = (size_t)(end_of_document(text) - text.bytes);
    reading->nbytes_left = text.nbytes - nbytes;
    return json_parse(context, (struct text){text.bytes, nbytes});
}

sercat_node *json_parse(sercat_context *context, struct text text)
{
    return read_around(context, sercat_input_from_memory(context, text.bytes, text.nbytes), NULL);
}

int json_bid(const sercat_input *input)
{
    struct text text = text_trim_start(text_skip_byte_order_mark(input->content));

    if (text.nbytes == 0)
        return SERCAT_BID_NO;
    for (size_t i = 0; i < text.nbytes && i < BID_NBYTES; i++) {
        if ((uint8_t)text.bytes[i] < ' ' && !isspace((uint8_t)text.bytes[i]))
            return SERCAT_BID_NO;
    }
    /* Source code begins with comments too. */
    const char *end = text.bytes + text.nbytes;
    const char *first = text.bytes[0] == '/' ? skip_blanks(text.bytes, end) : end;
    if (first < end && (*first == '#' || isalpha((uint8_t)*first)))
        return SERCAT_BID_POSSIBLE;
    if (strchr("{[/", text.bytes[0]))
        return SERCAT_BID_LIKELY;
    bool is_scalar = isdigit((uint8_t)text.bytes[0]) || strchr("\"-", text.bytes[0]) ||
                     text_starts_with(text, "true") || text_starts_with(text, "false") ||
                     text_starts_with(text, "null") || text_starts_with(text, "NaN") ||
                     text_starts_with(text, "Infinity");
    return is_scalar ? SERCAT_BID_POSSIBLE : SERCAT_BID_NO;
}
