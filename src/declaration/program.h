/* What a class can have beside its members, once parsed: expressions, conditions and views. */
#ifndef SERCAT_DECLARATION_PROGRAM_H
#define SERCAT_DECLARATION_PROGRAM_H

#include "declaration/declaration.h"

/* ---- Expressions ---- */

#define VERSION_SLOT 0

/* Where expressions find their values. */
struct operands {
    sercat_node *slots;            /* of members; null is a value that is unknown */
    const struct history *history; /* NULL for an expression that is constant */
    size_t nbindings;              /* how many of the history's were made for this object */
};

enum operation {
    OPERATION_LITERAL,
    OPERATION_SLOT,
    OPERATION_GIVEN,  /* the value that a "with" binds to name */
    OPERATION_MEMBER, /* left.name */
    OPERATION_ITEM,   /* left[right] */
    OPERATION_SIZE,
    OPERATION_HAS,
    OPERATION_IF,       /* if(left, right->left, right->right) */
    OPERATION_BRANCHES, /* the right side of that */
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
    OPERATION_DIVIDE,
    OPERATION_REMAINDER,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_BIT_AND,
    OPERATION_BIT_XOR,
    OPERATION_BIT_OR
};

struct expression {
    enum operation operation;
    struct text text; /* as it was written */
    struct expression *left;
    struct expression *right;
    sercat_node literal;
    name_id name;
    size_t slot;
    const struct type *type; /* of the member in that slot; NULL for the version or an index */
};

/* Why an expression has no value. */
struct failure {
    const struct expression *part;
    const char *complaint; /* a phrase that follows the part's text */
    bool is_unknown;       /* the part is a slot without a value */
};

static inline bool expression_fail(struct failure *failure, const struct expression *part,
                                   const char *complaint)
{
    *failure = (struct failure){part, complaint, false};
    return false;
}

/* x.nullopt and x.data are an optional's own members, and not those of what it holds. */
static inline bool expression_names_optional_part(const struct expression *expression)
{
    return expression->operation == OPERATION_MEMBER &&
           (name_is(expression->name, "nullopt") || name_is(expression->name, "data"));
}

/* Whether it uses only literals. */
bool expression_is_constant(const struct expression *expression);

/* Any stored value, and its type if that is known or else NULL. Reports nothing. */
bool expression_select(const struct expression *expression, const struct operands *operands,
                       sercat_node *value, const struct type **type, struct failure *failure);
/* expression_evaluate() for the operations from OPERATION_SLOT to OPERATION_HAS. */
bool expression_load(const struct expression *expression, const struct operands *operands,
                     sercat_node *value, struct failure *failure);

/*
 * The member that x.name means: one that is saved under that name, or else one with that label.
 * NULL if there is none.
 */
const struct declared_member *expression_member(const struct type *record, name_id name);

/* An integer or a string; a bool becomes 0 or 1. Reports nothing. */
bool expression_evaluate(const struct expression *expression, const struct operands *operands,
                         sercat_node *value, struct failure *failure);

/* The same where an integer is needed. */
bool expression_integer(const struct expression *expression, const struct operands *operands,
                        sercat_node *value, struct failure *failure);

/* Fills in the unknown slots whose value follows from the expression having the wanted one. */
void expression_solve(const struct expression *expression, sercat_node wanted,
                      const struct operands *operands);

/* Appends ", a is 1, b is 2" for what an expression uses. Returns where the first is, or NULL. */
const char *expression_describe(const struct expression *expression,
                                const struct operands *operands, struct buffer *text);

/* ---- A class's members, as instructions ---- */

enum instruction_kind {
    INSTRUCTION_MEMBER,  /* target is its position */
    INSTRUCTION_IF,      /* goes to target unless the expression holds */
    INSTRUCTION_SWITCH,  /* goes to the target of a case */
    INSTRUCTION_REQUIRE, /* fails unless the expression holds */
    INSTRUCTION_JUMP,    /* goes to target, which is always further on */
    INSTRUCTION_WHILE,   /* ends the loop unless the expression holds */
    INSTRUCTION_END_TURN,
    INSTRUCTION_UNKNOWN, /* fails, with the node as the reason */
    INSTRUCTION_SET /* for an upgrade; the node is the whole entry, and target as for a member */
};

struct switch_case {
    name_id key;        /* NAME_NONE for the default, which is the last */
    sercat_node number; /* the integer that the key spells, or null */
    size_t target;
};

struct instruction {
    enum instruction_kind kind;
    const struct expression *expression;
    size_t target;
    const sercat_node *node;
    struct switch_case *cases;
    size_t ncases;
};

/* One member of a "with". */
struct passed_value {
    name_id name;
    const struct expression *expression;
};

/* ---- Enums ---- */

struct enumeration {
    const sercat_node *values;    /* a record of integers by label */
    struct hash_table *by_label;  /* from a name_id to a position in it plus one */
    struct hash_table *by_number; /* from the bits of an integer to its first label */
};

/* ---- Bases ---- */

struct shown_name {
    name_id name;
    const struct type *owner; /* the innermost virtual base that has it, or NULL */
};

/* The names in the view of a class, with those of its merged bases. */
struct shown_names {
    struct shown_name *items;
    size_t nitems;
    size_t depth;   /* levels of merged bases */
    bool can_merge; /* into a class that is derived from it */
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
