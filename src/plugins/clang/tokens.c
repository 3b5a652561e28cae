/*
 * A token has two locations when a macro is involved: where it is spelled, which may be in the
 * macro's definition, and where the macro is used. An operator that is spelled next to a token is
 * next to it after expansion too, except for a comma, which may separate a macro's arguments.
 */
#include "syntax.h"

#define BINARY_OPERATORS \
    "* / % + - << >> < <= > >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= and or"
#define LINE_SEARCH_NBYTES 200

struct position {
    CXTranslationUnit unit;
    CXFile file;
    unsigned offset;
};

struct tokens {
    const char **texts;
    unsigned *offsets;
    size_t count;
};

static struct position position_in_file(CXCursor cursor, CXSourceLocation location)
{
    struct position position = {.unit = clang_Cursor_getTranslationUnit(cursor)};

    clang_getFileLocation(location, &position.file, NULL, NULL, &position.offset);
    return position;
}

static struct position start_of(CXCursor cursor)
{
    return position_in_file(cursor, clang_getRangeStart(clang_getCursorExtent(cursor)));
}

static struct position end_of(CXCursor cursor)
{
    return position_in_file(cursor, clang_getRangeEnd(clang_getCursorExtent(cursor)));
}

/* clang_getSpellingLocation() does not enter the definition of a macro, but the tokenizer does. */
static struct position where_spelled(CXCursor cursor, CXSourceLocation location)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
    struct position position = {.unit = unit};
    CXToken *tokens;
    unsigned ntokens;

    clang_tokenize(unit, clang_getRange(location, location), &tokens, &ntokens);
    if (ntokens > 0)
        position = position_in_file(cursor, clang_getTokenLocation(unit, tokens[0]));
    clang_disposeTokens(unit, tokens, ntokens);
    return position;
}

static struct position spelled_start_of(CXCursor cursor)
{
    return where_spelled(cursor, clang_getRangeStart(clang_getCursorExtent(cursor)));
}

/* The tokens that start at or after a position, and before an offset. Comments are left out. */
static struct tokens read_tokens(sercat_context *context, struct position from, unsigned end)
{
    CXTranslationUnit unit = from.unit;
    struct tokens found = {0};
    CXToken *tokens;
    unsigned ntokens;
    size_t nbytes;

    if (!from.file || from.offset >= end || !clang_getFileContents(unit, from.file, &nbytes))
        return found;
    end = end < nbytes ? end : (unsigned)nbytes;
    clang_tokenize(unit,
                   clang_getRange(clang_getLocationForOffset(unit, from.file, from.offset),
                                  clang_getLocationForOffset(unit, from.file, end)),
                   &tokens, &ntokens);
    found.texts = sercat_allocate(context, (ntokens + 1) * sizeof *found.texts);
    found.offsets = sercat_allocate(context, (ntokens + 1) * sizeof *found.offsets);
    for (unsigned i = 0; i < ntokens; i++) {
        unsigned *offset = &found.offsets[found.count];

        clang_getFileLocation(clang_getTokenLocation(unit, tokens[i]), NULL, NULL, NULL, offset);
        if (*offset < end && clang_getTokenKind(tokens[i]) != CXToken_Comment)
            found.texts[found.count++] =
                text_take(context, clang_getTokenSpelling(unit, tokens[i]));
    }
    clang_disposeTokens(unit, tokens, ntokens);
    return found;
}

/* A backslash joins two lines. */
static bool ends_line(const char *text, unsigned offset)
{
    unsigned end = offset > 0 && text[offset - 1] == '\r' ? offset - 1 : offset;

    return text[offset] == '\n' && (end == 0 || text[end - 1] != '\\');
}

/* The token at a position, or a later one on the same line. */
static const char *token_from(sercat_context *context, struct position position, size_t index)
{
    size_t nbytes = 0;
    const char *text =
        position.file ? clang_getFileContents(position.unit, position.file, &nbytes) : NULL;
    unsigned end = position.offset;

    while (text && end < nbytes && !ends_line(text, end) &&
           end - position.offset < LINE_SEARCH_NBYTES)
        end++;

    struct tokens tokens = read_tokens(context, position, end);
    return index < tokens.count ? tokens.texts[index] : "";
}

/* The token before a position, on the same line. */
static const char *token_ending_at(sercat_context *context, struct position position)
{
    size_t nbytes = 0;
    const char *text =
        position.file ? clang_getFileContents(position.unit, position.file, &nbytes) : NULL;
    struct position line = position;

    while (text && line.offset > 0 && !ends_line(text, line.offset - 1))
        line.offset--;

    struct tokens tokens = read_tokens(context, line, position.offset);
    return tokens.count > 0 ? tokens.texts[tokens.count - 1] : "";
}

const char *token_before(sercat_context *context, CXCursor cursor)
{
    return token_ending_at(context, spelled_start_of(cursor));
}

const char *token_after_first(sercat_context *context, CXCursor cursor)
{
    return token_from(context, spelled_start_of(cursor), 1);
}

/* Whether the last token of an expression is the one that its cursor points to. */
static bool ends_with_name(sercat_context *context, CXCursor *expression)
{
    struct cursors operands = cursor_operands(context, *expression);

    if (expression->kind == CXCursor_UnexposedExpr && operands.count == 1) {
        *expression = operands.items[0];
        return ends_with_name(context, expression);
    }
    /* The name of a template would be followed by a "<" that is no operator. */
    return (expression->kind == CXCursor_DeclRefExpr && operands.count == 0 &&
            clang_getCursorReferenced(*expression).kind != CXCursor_UnexposedDecl &&
            cursor_children(context, *expression).count == 0) ||
           (expression->kind == CXCursor_MemberRefExpr &&
            clang_getCursorReferenced(*expression).kind == CXCursor_FieldDecl);
}

static const char *token_after(sercat_context *context, CXCursor expression)
{
    if (!ends_with_name(context, &expression))
        return "";
    return token_from(context, where_spelled(expression, clang_getCursorLocation(expression)), 1);
}

/* The operator between two operands as they stand in a file, where either may be in a macro. */
static const char *token_between(sercat_context *context, CXCursor left, CXCursor right)
{
    struct position from = end_of(left);
    struct position to = start_of(right);
    unsigned expansion_offset;
    size_t first = 0;

    if (!from.file || !to.file || !clang_File_isEqual(from.file, to.file))
        return "";

    struct tokens tokens = read_tokens(context, from, to.offset);
    while (first < tokens.count && text_is(tokens.texts[first], ")"))
        first++;
    if (first == tokens.count)
        return "";
    clang_getExpansionLocation(clang_getRangeStart(clang_getCursorExtent(right)), NULL, NULL, NULL,
                               &expansion_offset);
    if (text_is(tokens.texts[first], ","))
        return expansion_offset > tokens.offsets[first] ? "," : "";
    return text_among(tokens.texts[first], BINARY_OPERATORS) ? tokens.texts[first] : "";
}

const char *token_of_binary(sercat_context *context, CXCursor left, CXCursor right)
{
    /* No operator but the comma has an operand without a value. */
    if (type_of(left).kind == CXType_Void || type_of(right).kind == CXType_Void)
        return ",";

    const char *token = token_between(context, left, right);
    if (*token)
        return token;
    token = token_before(context, right);
    if (!text_among(token, BINARY_OPERATORS))
        token = token_after(context, left);
    return text_among(token, BINARY_OPERATORS) ? token : "";
}

const char *token_of_unary(sercat_context *context, CXCursor expression, CXCursor operand,
                           bool *is_postfix)
{
    *is_postfix = clang_equalLocations(clang_getRangeStart(clang_getCursorExtent(expression)),
                                       clang_getRangeStart(clang_getCursorExtent(operand)));
    if (!*is_postfix)
        return token_from(context, spelled_start_of(expression), 0);

    const char *token = token_after(context, operand);
    if (!text_among(token, "++ --"))
        token = token_from(context, end_of(operand), 0);
    return text_among(token, "++ --") ? token : "";
}

int token_count_semicolons(sercat_context *context, CXCursor statement, CXCursor child)
{
    struct position from = spelled_start_of(statement);
    struct position to = start_of(child);
    int depth = 0;
    int count = 0;

    /* A statement in the definition of a macro is read there. */
    if (from.offset != start_of(statement).offset)
        to = spelled_start_of(child);
    if (!from.file || !to.file || !clang_File_isEqual(from.file, to.file) ||
        to.offset <= from.offset)
        return -1;

    struct tokens tokens = read_tokens(context, from, to.offset);
    for (size_t i = 0; i < tokens.count; i++) {
        depth += text_among(tokens.texts[i], "( {");
        count += depth == 1 && text_is(tokens.texts[i], ";");
        if (text_among(tokens.texts[i], ") }") && --depth == 0)
            break;
    }
    return count;
}
