/* The names that g++, clang and MSVC give to C++ types, taken apart one level at a time. */
#ifndef SERCAT_DECLARATION_CPP_TYPE_H
#define SERCAT_DECLARATION_CPP_TYPE_H

#include "tree/node.h"

enum cpp_kind {
    CPP_CLASS, /* or an enum, or anything else that is not known by its name */
    CPP_SCALAR,
    CPP_STRING,
    CPP_BYTES,
    CPP_BITSET,
    CPP_LIST,
    CPP_MAP,
    CPP_ARRAY,
    CPP_PAIR,
    CPP_TUPLE,
    CPP_COMPLEX,
    CPP_OPTIONAL,
    CPP_VARIANT,
    CPP_POINTER
};

/* It decides the widths of long, long double and wchar_t. */
enum cpp_compiler {
    CPP_GNU, /* g++ or clang, on a 64-bit Unix */
    CPP_MSVC
};

struct cpp_type {
    enum cpp_kind kind;
    enum sercat_type scalar;
    const char *keyword; /* of a list or a pointer, as declarations spell it */
    uint64_t count;      /* of an array's items or a bitset's bits */
    struct text name;    /* without class, const, a reference or cereal's base_class<> around it */
    struct text arguments; /* of a template; the item of a C array of one dimension */
};

/* Whether only MSVC spells a type so. That is true of any with a class in it. */
bool cpp_type_is_from_msvc(struct text name);

/* The result borrows the name. */
struct cpp_type cpp_type_parse(struct text name, enum cpp_compiler compiler);

/* Removes the first of some template arguments and returns it. Empty after the last. */
struct text cpp_type_take_argument(struct text *arguments);

/* ---- type_names.c: typed XML, which has such names in its "type" attributes ---- */

/* Whether a stored tree has them. */
bool type_names_present(const sercat_node *stored);

/* Which compiler wrote them. If there are only scalars such as long, that is a guess. */
enum cpp_compiler type_names_compiler(const sercat_node *stored);

/* Gives every value, in place, the stored type that its name says. */
bool type_names_apply(sercat_context *context, sercat_node *stored);

#endif
