#include "syntax.h"

#include <ctype.h>
#include <string.h>

#define EXCERPT_NBYTES 60

/* ---- Text ---- */

const char *text_take(sercat_context *context, CXString string)
{
    const char *bytes = clang_getCString(string);
    const char *copy = text_format(context, "%s", bytes ? bytes : "");

    clang_disposeString(string);
    return copy;
}

const char *text_replace(sercat_context *context, const char *text, const char *from,
                         const char *to)
{
    const char *found = strstr(text, from);

    if (!found)
        return text;
    return text_format(context, "%.*s%s%s", (int)(found - text), text, to,
                       text_replace(context, found + strlen(from), from, to));
}

/* ---- Lists ---- */

void cursors_add(sercat_context *context, struct cursors *list, CXCursor cursor)
{
    list->items = array_grow(context, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = cursor;
}

CXCursor cursors_at(struct cursors list, size_t index)
{
    return index < list.count ? list.items[index] : clang_getNullCursor();
}

CXCursor cursors_last(struct cursors list)
{
    return cursors_at(list, list.count - 1);
}

/* Collects the cursors whose kind is in a range. */
struct search {
    sercat_context *context;
    enum CXCursorKind first_kind;
    enum CXCursorKind last_kind;
    enum CXChildVisitResult next;
    struct cursors found;
};

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData state)
{
    struct search *search = state;

    (void)parent;
    if (cursor.kind >= search->first_kind && cursor.kind <= search->last_kind)
        cursors_add(search->context, &search->found, cursor);
    return search->next;
}

static struct cursors run_search(CXCursor cursor, struct search search)
{
    clang_visitChildren(cursor, collect, &search);
    return search.found;
}

struct cursors cursor_children(sercat_context *context, CXCursor cursor)
{
    return run_search(
        cursor,
        (struct search){
            context, CXCursor_FirstDecl, CXCursor_LastExtraDecl, CXChildVisit_Continue, {0}});
}

struct cursors cursor_operands(sercat_context *context, CXCursor cursor)
{
    struct cursors children = cursor_children(context, cursor);
    struct cursors operands = {children.items, 0};

    for (size_t i = 0; i < children.count; i++) {
        if (clang_isExpression(children.items[i].kind))
            operands.items[operands.count++] = children.items[i];
    }
    return operands;
}

struct cursors cursor_children_of_kind(sercat_context *context, CXCursor cursor,
                                       enum CXCursorKind kind)
{
    return run_search(cursor, (struct search){context, kind, kind, CXChildVisit_Continue, {0}});
}

struct cursors cursor_find(sercat_context *context, CXCursor cursor, enum CXCursorKind kind)
{
    return run_search(cursor, (struct search){context, kind, kind, CXChildVisit_Recurse, {0}});
}

/* ---- Declarations ---- */

const char *cursor_name(sercat_context *context, CXCursor cursor)
{
    return text_take(context, clang_getCursorSpelling(cursor));
}

const char *cursor_namespace(sercat_context *context, CXCursor cursor)
{
    CXCursor outermost = clang_getNullCursor();

    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor)) {
        if (cursor.kind == CXCursor_Namespace)
            outermost = cursor;
    }
    return clang_Cursor_isNull(outermost) ? "" : cursor_name(context, outermost);
}

bool cursor_is_in_library(sercat_context *context, CXCursor cursor)
{
    return text_among(cursor_namespace(context, cursor),
                      "std __gnu_cxx boost arma Eigen fmt spdlog") ||
           (cursor.kind == CXCursor_StructDecl &&
            text_is(cursor_name(context, cursor), "_IO_FILE"));
}

CXCursor cursor_body(sercat_context *context, CXCursor function)
{
    CXCursor last = cursors_last(cursor_children(context, clang_getCursorDefinition(function)));

    return clang_isStatement(last.kind) ? last : clang_getNullCursor();
}

/* ---- Source text ---- */

const char *cursor_file(sercat_context *context, CXCursor cursor)
{
    CXFile file;

    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
    const char *name = text_take(context, clang_getFileName(file));
    return text_begins(name, "./") ? name + 2 : name;
}

const char *cursor_position(sercat_context *context, CXCursor cursor)
{
    unsigned line;

    clang_getExpansionLocation(clang_getCursorLocation(cursor), NULL, &line, NULL, NULL);
    return text_format(context, "%s:%u", cursor_file(context, cursor), line);
}

const char *cursor_excerpt(sercat_context *context, CXCursor cursor)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    char excerpt[EXCERPT_NBYTES + 1] = "";
    CXFile file;
    unsigned at;
    unsigned end;
    size_t file_nbytes = 0;
    size_t nbytes = 0;

    clang_getExpansionLocation(clang_getRangeStart(extent), &file, NULL, NULL, &at);
    clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    const char *text =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), file, &file_nbytes)
             : NULL;
    /* What ends in the argument of a macro is shown up to the macro's parenthesis. */
    for (int depth = 0;
         text && (at < end || depth > 0) && at < file_nbytes && nbytes < EXCERPT_NBYTES; at++) {
        depth += (text[at] == '(') - (text[at] == ')');
        if (!isspace((unsigned char)text[at]))
            excerpt[nbytes++] = (char)(isgraph((unsigned char)text[at]) ? text[at] : '?');
        else if (nbytes > 0 && excerpt[nbytes - 1] != ' ')
            excerpt[nbytes++] = ' ';
    }
    return text_format(context, "%s%s", excerpt, at < end ? "..." : "");
}

/* libclang spells a literal in quotes, with an octal escape for each byte that is not ASCII. */
const char *cursor_string(sercat_context *context, CXCursor literal)
{
    const char *at = cursor_name(context, literal);
    char *value = sercat_allocate(context, strlen(at) + 1);
    size_t nbytes = 0;

    if (*at++ != '"')
        return NULL;
    for (; *at && *at != '"'; at++) {
        if (*at != '\\') {
            value[nbytes++] = *at;
        } else if (at[1] == '"' || at[1] == '\\') {
            value[nbytes++] = *++at;
        } else if (at[1] == '2' || at[1] == '3') {
            value[nbytes++] = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        } else {
            return NULL;
        }
    }
    return value;
}

/* ---- Tables ---- */

struct cursor_entry {
    struct cursor_entry *next;
    CXCursor key;
    void *value;
};

void **cursor_table_slot(sercat_context *context, struct cursor_table *table, CXCursor key)
{
    key = clang_getCanonicalCursor(key);

    struct cursor_entry **link = &table->buckets[clang_hashCursor(key) % COUNT_OF(table->buckets)];
    while (*link && !clang_equalCursors((*link)->key, key))
        link = &(*link)->next;
    if (!*link) {
        *link = sercat_allocate(context, sizeof **link);
        (*link)->key = key;
    }
    return &(*link)->value;
}
