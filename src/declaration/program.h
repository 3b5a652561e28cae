/* What a class can have beside its members, once parsed: expressions, conditions and views. */
#ifndef SERCAT_DECLARATION_PROGRAM_H
#define SERCAT_DECLARATION_PROGRAM_H

#include "declaration/declaration.h"

/* ---- Expressions ---- */

/* Expressions find values in slots, an array of nodes in which null is a value that is unknown. */
#define VERSION_SLOT 0

enum operation {
    OPERATION_LITERAL,
    OPERATION_SLOT,
    OPERATION_MEMBER, /* left.name */
    OPERATION_ITEM,   /* left[right] */
    OPERATION_NOT,
    OPERATION_OR,
    OPERATION_AND,
    OPERATION_EQUAL,
    OPERATION_UNEQUAL,
    OPERATION_LESS,
    OPERATION_AT_MOST,
    OPERATION_GREATER,
    OPERATION_AT_LEAST,
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE
};

struct expression {
    enum operation operation;
    struct text text; /* as it was written */
    struct expression *left;
    struct expression *right;
    sercat_node literal;
    name_id name;
    bool is_of_repeat; /* an item of left.name, where that is a repeat and so many members */
    size_t slot;
    const struct type *type; /* of the member in that slot; NULL for the version */
};

/* Why an expression has no value. */
struct failure {
    const struct expression *part;
    const char *complaint; /* a phrase that follows the part's text */
    bool is_unknown;       /* the part is a slot without a value */
};

/* Whether it uses no slot. */
bool expression_is_constant(const struct expression *expression);

/* An integer or a string; a bool becomes 0 or 1. Reports nothing. */
bool expression_evaluate(const struct expression *expression, const sercat_node *slots,
                         sercat_node *value, struct failure *failure);

/* The same where an integer is needed. */
bool expression_integer(const struct expression *expression, const sercat_node *slots,
                        sercat_node *value, struct failure *failure);

/* Fills in the unknown slots whose value follows from the expression having the wanted one. */
void expression_solve(const struct expression *expression, sercat_node wanted, sercat_node *slots);

/* Appends ", a is 1, b is 2" for what an expression uses. Returns where the first is, or NULL. */
const char *expression_describe(const struct expression *expression, const sercat_node *slots,
                                struct buffer *text);

/* ---- A class's members, as instructions ---- */

enum instruction_kind {
    INSTRUCTION_MEMBER,  /* target is its position */
    INSTRUCTION_IF,      /* goes to target unless the expression holds */
    INSTRUCTION_SWITCH,  /* goes to the target of a case */
    INSTRUCTION_REQUIRE, /* fails unless the expression holds */
    INSTRUCTION_JUMP     /* goes to target, which is always further on */
};

struct switch_case {
    name_id key;
    sercat_node number; /* the integer that the key spells, or null */
    size_t target;
};

struct instruction {
    enum instruction_kind kind;
    const struct expression *expression;
    size_t target;
    struct switch_case *cases;
    size_t ncases;
};

/* ---- Views ---- */

#define VIEW_MAX_RANK 32

enum view_kind {
    VIEW_MEMBER,
    VIEW_ARRAY,
    VIEW_SPARSE
};

/* Of a sparse view. The others have only the first. */
enum view_part {
    PART_VALUES,
    PART_INDICES,
    PART_POINTERS,
    VIEW_NPARTS
};

struct view {
    enum view_kind kind;
    const struct expression *condition;               /* or NULL */
    const struct declared_member *parts[VIEW_NPARTS]; /* the last declared with each label */
    const struct expression **shape;
    size_t rank;
    enum sercat_order order;
};

static inline const char *view_sparse_format(const struct view *view)
{
    return view->order == SERCAT_COLUMN_MAJOR ? "CSC" : "CSR";
}

#endif
