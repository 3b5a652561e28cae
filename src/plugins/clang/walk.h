/*
 * The interpreter that follows one load function.
 *
 * It takes both branches of a condition that is not constant, and joins their paths afterwards. It
 * enters the program's own functions and lambdas. Other functions are judged by their signatures,
 * apart from those that library.c knows: all that such a call can write to becomes unknown, and a
 * call that can reach the archive is a hole.
 */
#ifndef SERCAT_CLANG_WALK_H
#define SERCAT_CLANG_WALK_H

#include "clang_plugin.h"

struct variable {
    const struct variable *older;
    CXCursor declaration;
    const struct place *place;
};

/* The names that code can use. */
struct closure {
    const struct variable *variables;
    const struct place *self; /* *this, or NULL */
};

/* Where break or continue leads. */
struct jump {
    struct path path; /* all that have jumped so far */
    unsigned ntimes;
    bool ends_loop; /* then the paths are not kept */
    bool is_used;
};

/* One call that is being followed. */
struct frame {
    struct frame *caller;
    CXCursor function;
    struct closure names;
    const struct place *result;
    struct jump returns;
    struct jump *breaks;
    struct jump *continues;
    struct jump *leaves_loop; /* for a return inside a loop */
    unsigned njumps;          /* that have left the rest of their construct out, as a return does */
};

/* A write that depends on the class's version, which an upgrade must allow for. */
struct old_write {
    const struct old_write *earlier;
    const struct place *place;    /* NULL for one that may go anywhere */
    const struct term *condition; /* holds for the versions that it concerns */
    bool is_hidden;               /* the store does not show that the version has a part in it */
};

struct walk {
    sercat_context *context;
    struct analysis *analysis;
    struct definition *definition;
    struct frame *frame;
    struct path path;

    struct entries *entries; /* that are being added to */
    const struct entry *loop;
    const CXCursor *statement; /* the innermost */
    struct places writes;      /* every one so far, on any path; NULL is one that may go anywhere */
    const struct guard *sizes; /* terms that a container was resized to, which are not negative */
    unsigned ntries;           /* try blocks around the current statement */
    unsigned nthrows;
    unsigned long nsteps;

    const struct old_write *old_writes;
    bool hands_on_version; /* to the function that is being skipped */

    const struct place *fresh_object; /* of the class, as its default constructor leaves it */
    const struct store *fresh_store;
};

/* What an expression gives: a place, a value, or both if the place has been read. */
struct operand {
    CXType type;
    const struct place *place;
    const struct term *value;
};

enum wrapper_kind {
    WRAPPER_NAME,
    WRAPPER_SIZE_TAG,
    WRAPPER_BINARY_DATA,
    WRAPPER_BASE,
    WRAPPER_VIRTUAL_BASE,
    WRAPPER_MAP_ITEM
};

/* What make_nvp() and its like return. */
struct wrapper {
    enum wrapper_kind kind;
    struct operand first;
    struct operand second;
};

struct call {
    CXCursor source;
    CXCursor callee;
    const char *name;
    CXType type;           /* of the result */
    struct operand object; /* of a method; otherwise it has no place */
    struct operand *arguments;
    size_t narguments;
};

/* ---- walk.c ---- */

const struct term *walk_value(struct walk *walk, struct operand operand);
/* The operand's place, or a temporary with its value. */
const struct place *walk_place(struct walk *walk, struct operand operand);
struct operand walk_unknown(struct walk *walk, CXType type);

void walk_write(struct walk *walk, const struct place *place, const struct term *value);
/* Whether a write from the first on has gone to a place that a store knows of. */
bool walk_has_written(const struct walk *walk, size_t first, const struct store *store);
/* Converts the value, and allows for a place that a cast has given another type. */
void walk_assign(struct walk *walk, struct operand target, const struct term *value);
/* Makes a place unknown. NULL stands for every place that a pointer can lead to. */
void walk_forget(struct walk *walk, const struct place *place);
/* Forgets all that code which is not followed can change, given an object or a pointer. */
void walk_forget_object(struct walk *walk, struct operand object);
void walk_forget_target(struct walk *walk, struct operand pointer);
/* Assumes the worst of an operand that goes to a construct which is not understood. */
void walk_give_away(struct walk *walk, struct operand operand, CXCursor source);

void walk_bind(struct walk *walk, CXCursor declaration, const struct place *place);
/* NULL for a variable that no followed function has declared. */
const struct place *walk_find(const struct walk *walk, CXCursor declaration);

struct entry *walk_add(struct walk *walk, struct entry entry);
/* Adds a hole. problem follows an excerpt of the source, as in "is not understood". */
void walk_refuse(struct walk *walk, CXCursor source, const char *problem);

/* Two branches: begin, follow the first, turn, follow the second, end. */
struct fork {
    struct path start;
    struct path first;
    const struct term *condition;
    CXCursor source;
    unsigned njumps;
};

/* condition is NULL if it is not known. */
struct fork fork_begin(struct walk *walk, const struct term *condition, CXCursor source);
void fork_turn(struct walk *walk, struct fork *fork);
void fork_end(struct walk *walk, const struct fork *fork);

/* ---- expressions.c ---- */

struct operand evaluate(struct walk *walk, CXCursor expression);
const struct term *evaluate_value(struct walk *walk, CXCursor expression);
/* Evaluates operands whose order C++ leaves open, of which only one may read the archive. */
void evaluate_unordered(struct walk *walk, struct cursors expressions, struct operand *results,
                        CXCursor source);
/* The result has no value unless the expression is made of constants and a library's functions. */
struct operand evaluate_if_constant(struct walk *walk, CXCursor expression);
/* The object in an expression such as x.name or p->name. */
const struct place *evaluate_object(struct walk *walk, CXCursor access);
/* For a construct that is not understood: each of its parts may or may not run. */
struct operand evaluate_blindly(struct walk *walk, CXCursor cursor);

/* ---- operators.c ---- */

struct operand evaluate_unary(struct walk *walk, CXCursor expression);
struct operand evaluate_binary(struct walk *walk, CXCursor expression);
/* Applies an operator that does not assign, to numbers, pointers or iterators. */
const struct term *operator_apply(struct walk *walk, struct operand left, const char *symbol,
                                  struct operand right, CXType type);
/* ++ or --. */
struct operand operator_step(struct walk *walk, struct operand target, const char *symbol,
                             bool is_postfix);

/* ---- calls.c ---- */

struct operand evaluate_call(struct walk *walk, CXCursor expression);
/* Canonical, but still a reference if it is one. Invalid if there is no such parameter. */
CXType call_parameter_type(const struct call *call, size_t index);
/* Starts and ends a function whose definition is at hand. The frame must last in between. */
void call_enter(struct walk *walk, struct frame *frame, const struct call *call);
struct operand call_leave(struct walk *walk, const struct path *start);
/* Follows such a function. */
struct operand call_follow(struct walk *walk, const struct call *call);
bool call_can_follow(struct walk *walk, const struct call *call);
/* Allows for all that a function can do which is not followed. */
struct operand call_skip(struct walk *walk, const struct call *call);

/* ---- library.c. Both return false for a function that they do not know. ---- */

bool library_call(struct walk *walk, const struct call *call, struct operand *result);
bool library_construct(struct walk *walk, const struct call *call, const struct place *object);
/* Whether the default constructor of such a type makes an empty container or a null pointer. */
bool library_starts_empty(sercat_context *context, CXType type);
/* How many items a range-based for finds in a container, or NULL. */
const struct term *library_size(struct walk *walk, struct operand container);
/* Any class is a container of that size right after it is resized to a size tag. */
void library_note_resize(struct walk *walk, const struct call *call);
/* Gives a container a size, or a matrix a dimension. */
void library_set_size(struct walk *walk, const struct place *container, const char *property,
                      const struct term *size);

/* ---- matrices.c: the same for Armadillo and Eigen ---- */

bool matrix_is(sercat_context *context, CXType type);
bool matrix_call(struct walk *walk, const struct call *call, struct operand *result);
bool matrix_field(struct walk *walk, const struct place *matrix, CXCursor field,
                  struct operand *result);
/* "rows", "cols", "slices" or "size". It is a constant if the matrix's type fixes it. */
const struct term *matrix_dimension(sercat_context *context, const struct store *store,
                                    const struct place *matrix, const char *name);

/* ---- objects.c ---- */

void object_initialise(struct walk *walk, const struct place *place, CXCursor initialiser);
struct operand object_construct(struct walk *walk, const struct call *call);
struct operand object_allocate(struct walk *walk, CXCursor expression);
/* What a place of the loaded object is in fresh_store. */
const struct place *object_fresh_place(struct walk *walk, const struct place *place);

/* ---- variables.c ---- */

/* Does nothing for the declaration of a type. */
void variable_declare(struct walk *walk, CXCursor variable);
/* Allows for the destructors of the variables that were declared since older. */
void variable_end_scope(struct walk *walk, const struct variable *older);
/* The closure of a lambda. */
struct operand variable_capture(struct walk *walk, CXCursor lambda);

/* ---- statements.c and loops.c ---- */

void execute(struct walk *walk, CXCursor statement);
void execute_jump(struct walk *walk, struct jump *target, CXCursor source);
/* A statement that break and continue lead to the end of. */
void execute_breakable(struct walk *walk, CXCursor statement);
void execute_throw(struct walk *walk, CXCursor expression);
void execute_loop(struct walk *walk, CXCursor statement);

/* ---- repeats.c ---- */

/* How many turns a loop makes while a condition holds, or NULL if that is not a simple count. */
const struct term *repeat_count(struct walk *walk, const struct term *condition,
                                const struct term *turn);
/*
 * Adds a loop that reads the archive: as a repeat or a container if it can be one.
 * keeps_items says that a turn writes nothing but its counters and the one item that it loads.
 */
void repeat_add_loop(struct walk *walk, struct entry *loop, const struct term *turn,
                     bool keeps_items);
/* Adds an entry with a count, which makes a container of a size tag before it. */
struct entry *repeat_add(struct walk *walk, struct entry entry);
/* Lets later code use the items that such an entry has loaded, as in counts[i]. */
void repeat_remember_items(struct walk *walk, const struct entry *repeat, const struct shape *item);

/* ---- loads.c ---- */

/* Handles a call of the archive, or one that makes a wrapper. False for any other. */
bool load_call(struct walk *walk, const struct call *call, struct operand *result);
void load_operand(struct walk *walk, struct operand operand, const char *name, CXCursor source);

/* ---- constants.c ---- */

/*
 * These construct a standard type so that its value can become a default: a sequence from a list in
 * braces, and a pair, duration, atomic or optional from numbers or strings. False for any other.
 */
bool constant_keep_list(struct walk *walk, struct operand list, const struct place *sequence);
bool constant_keep_arguments(struct walk *walk, const struct call *call,
                             const struct place *object);
/* What a place holds, as a value of the member. NULL if it is not constant. */
const sercat_node *constant_find(sercat_context *context, const struct store *store,
                                 const struct place *place, const struct entry *member);

/* ---- upgrade.c ---- */

/* Keeps a write in old_writes if it belongs there. */
void upgrade_note_write(struct walk *walk, const struct place *place, const struct term *value);
/* Adds defaults, and what the load function assigns when it reads an older version. */
void upgrade_describe(struct walk *walk);

#endif
