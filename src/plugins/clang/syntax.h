/*
 * Questions about clang's syntax tree. libclang has no call for some of them, such as which
 * operator an expression has, and those are answered from the tokens.
 *
 * Every string and list that these functions return belongs to the context.
 */
#ifndef SERCAT_CLANG_SYNTAX_H
#define SERCAT_CLANG_SYNTAX_H

#include "plugins/common.h"

#include <clang-c/Index.h>

/* ---- cursors.c ---- */

/* Copies a string of libclang's, and disposes of it. */
const char *text_take(sercat_context *context, CXString string);
const char *text_replace(sercat_context *context, const char *text, const char *from,
                         const char *to);

struct cursors {
    CXCursor *items;
    size_t count;
};

void cursors_add(sercat_context *context, struct cursors *list, CXCursor cursor);
/* A null cursor if the list has no such item. */
CXCursor cursors_at(struct cursors list, size_t index);
CXCursor cursors_last(struct cursors list);

struct cursors cursor_children(sercat_context *context, CXCursor cursor);
/* The children that are expressions, without the references to types and namespaces. */
struct cursors cursor_operands(sercat_context *context, CXCursor cursor);
struct cursors cursor_children_of_kind(sercat_context *context, CXCursor cursor,
                                       enum CXCursorKind kind);
/* All that lies below a cursor and is of that kind, outermost first. */
struct cursors cursor_find(sercat_context *context, CXCursor cursor, enum CXCursorKind kind);

const char *cursor_name(sercat_context *context, CXCursor cursor);
/* The outermost namespace that a declaration is in, or "". */
const char *cursor_namespace(sercat_context *context, CXCursor cursor);
/* Whether a declaration belongs to a library whose functions are judged by their signatures. */
bool cursor_is_in_library(sercat_context *context, CXCursor cursor);
/* The statement that is a function's body, or a null cursor if the unit has none. */
CXCursor cursor_body(sercat_context *context, CXCursor function);
const char *cursor_file(sercat_context *context, CXCursor cursor);
/* As in "game.hpp:12". */
const char *cursor_position(sercat_context *context, CXCursor cursor);
/* The start of a cursor's source text, on one line. */
const char *cursor_excerpt(sercat_context *context, CXCursor cursor);
/* The value of a string literal, or NULL if it has a control character or is a wide one. */
const char *cursor_string(sercat_context *context, CXCursor literal);

/* A table whose keys are declarations. All zero is empty. */
struct cursor_table {
    struct cursor_entry *buckets[1024];
};

/* Where the table keeps the value for a key. The value of a new key is NULL. */
void **cursor_table_slot(sercat_context *context, struct cursor_table *table, CXCursor key);

/* ---- type_traits.c. Each function looks through aliases, references and qualifiers. ---- */

CXType type_bare(CXType type);
CXType type_of(CXCursor cursor);
/* The class that declares a member. */
CXType type_of_owner(CXCursor member);
CXType type_pointee(CXType type);
CXType type_argument(CXType type, unsigned index);
bool type_same(CXType type, CXType other);
/* This one does not look through a reference. */
bool type_is_reference(CXType type);
/* Also true for bool, the character types and enums. */
bool type_is_integer(CXType type);
bool type_is_signed(CXType type);
bool type_is_float(CXType type);
bool type_is_number(CXType type);
/* char, unsigned char or void: what a pointer to any bytes points to. */
bool type_is_raw(CXType type);
/* A class or struct that is no library's. */
bool type_is_own_class(sercat_context *context, CXType type);
/* The name of a class of that namespace, without template arguments; otherwise "". */
const char *type_name_in(sercat_context *context, CXType type, const char *space);
/* Whether it is a class of the standard library with one of these names, as in "list deque". */
bool type_is_std(sercat_context *context, CXType type, const char *names);
/* The type as C++ source would name it. */
const char *type_spelling(sercat_context *context, CXType type);
/* A template argument that is a number, or otherwise if the type's name does not show one. */
long long type_number_argument(sercat_context *context, CXType type, unsigned index,
                               long long otherwise);
struct cursors type_fields(sercat_context *context, CXType type);
/* The declaration of a class, or of the template that it is an implicit instance of. */
CXCursor type_pattern(sercat_context *context, CXType type);
/* What that declares of one kind. */
struct cursors type_members(sercat_context *context, CXType type, enum CXCursorKind kind);
/* The bases of a class, and then its fields. */
struct cursors type_parts(sercat_context *context, CXType type);
bool type_is_archive(sercat_context *context, CXType type);
/* Whether it is an archive, or has a member that is one or refers to one. */
bool type_holds_archive(sercat_context *context, CXType type);
/* Whether changing an object of this type can change something outside it. */
bool type_holds_reference(sercat_context *context, CXType type);

/* ---- tokens.c. Each returns "" for a token that a macro hides. ---- */

const char *token_of_binary(sercat_context *context, CXCursor left, CXCursor right);
const char *token_of_unary(sercat_context *context, CXCursor expression, CXCursor operand,
                           bool *is_postfix);
const char *token_before(sercat_context *context, CXCursor cursor);
const char *token_after_first(sercat_context *context, CXCursor cursor);
/*
 * How many semicolons stand between the parenthesis that opens a statement's head and one of its
 * children. It is -1 if a macro hides them.
 */
int token_count_semicolons(sercat_context *context, CXCursor statement, CXCursor child);

#endif
