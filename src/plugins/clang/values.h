/*
 * What is known about a program's values while its load functions are followed.
 *
 * A term is a value, in terms of constants and of the members that the file holds. A place is
 * somewhere that a value is kept. A store says which term each place has. A guard is the condition
 * under which a statement runs. None of them changes once it is made, so the two branches of an if
 * share all that came before.
 */
#ifndef SERCAT_CLANG_VALUES_H
#define SERCAT_CLANG_VALUES_H

#include "syntax.h"

/* Holds every int64 and uint64, and their sums. */
__extension__ typedef __int128 wide;

struct entry;
struct shape;

/* ---- term.c ---- */

enum term_kind {
    TERM_UNKNOWN,       /* equal only to itself; it may be made from a */
    TERM_INTEGER,       /* low */
    TERM_FLOAT,         /* real */
    TERM_STRING,        /* text */
    TERM_EMPTY,         /* an empty container or a null pointer, or an array of zeros */
    TERM_FILLED,        /* a container whose items are all a */
    TERM_VERSION,       /* of the class */
    TERM_MEMBER,        /* what entry loaded */
    TERM_TURN,          /* how many turns the loop of entry has completed */
    TERM_EARLIER_TURNS, /* as an index: any turn of that loop before the current one */
    TERM_ALL_ITEMS,     /* as an index: each item of the container */
    TERM_INITIAL,       /* what place had when the load function was called */
    TERM_CALLERS,       /* the term outer, which belongs to the function that called this one */
    TERM_FIELD,         /* what entry loaded, inside the object a */
    TERM_ITEM,          /* a[b] */
    TERM_SIZE,          /* of a container; 0 or 1 for a pointer or an optional */
    TERM_NOT,
    TERM_BINARY,  /* a text b, in exact arithmetic */
    TERM_WRAP,    /* a, reduced to the range of low and high as a conversion in C++ does it */
    TERM_CHOICE,  /* a ? b : c */
    TERM_POINTER, /* to place */
    TERM_COPY,    /* of the object that place is in store */
    TERM_CLOSURE,
    TERM_WRAPPER /* one of cereal's, such as a name and a value */
};

struct term {
    enum term_kind kind;
    bool is_integer; /* then its value is between low and high */
    bool is_cut; /* of TERM_WRAP: the program cuts bits off, rather than lets a result overflow */
    bool is_through_pointer; /* it is the target of what the file has there */
    unsigned nterms;         /* in it, with itself */
    wide low;
    wide high;
    double real;
    const char *text;
    const struct term *a;
    const struct term *b;
    const struct term *c;
    const struct term *outer;
    const CXCursor *cause; /* of TERM_UNKNOWN: the code that may have written it, or NULL */
    const struct entry *entry;
    const struct shape *shape; /* of a value that comes from the file */
    const struct place *place;
    const struct store *store;
    const struct closure *closure;
    const struct wrapper *wrapper;
};

/* The most items that a container is taken to have, and the most turns of a loop. */
#define MAX_COUNT (INT32_MAX - 1)

const struct term *term_new(sercat_context *context, struct term term);
/* The same, with the range of an integer type. For another type, the term is no integer. */
const struct term *term_typed(sercat_context *context, struct term term, CXType type);
const struct term *term_unknown(sercat_context *context, CXType type);
/* An unknown term that still depends on the class's version, if the operand does. */
const struct term *term_made_from(sercat_context *context, const struct term *unknown,
                                  const struct term *operand);
const struct term *term_integer(sercat_context *context, wide value);
const struct term *term_float(sercat_context *context, double value);
/* An unknown number between 0 and MAX_COUNT. */
const struct term *term_any_count(sercat_context *context);
const struct term *term_empty(sercat_context *context);
const struct term *term_version(sercat_context *context);
/* Gives a term the range of an integer of that many bits. */
struct term term_with_width(struct term term, int nbits, bool is_signed);
/* What the file has for a member, an item and so on. */
const struct term *term_loaded(sercat_context *context, struct term term,
                               const struct shape *shape);
const struct term *term_member(sercat_context *context, const struct entry *entry,
                               const struct shape *shape);
const struct term *term_size(sercat_context *context, const struct term *container);

/* These fold what they can. symbol is an operator as C++ spells it. */
const struct term *term_binary(sercat_context *context, const struct term *a, const char *symbol,
                               const struct term *b);
const struct term *term_not(sercat_context *context, const struct term *term);
/* 0 or 1, as a condition sees the term. */
const struct term *term_truth(sercat_context *context, const struct term *term);
const struct term *term_choice(sercat_context *context, const struct term *condition,
                               const struct term *if_true, const struct term *if_false);
/* The width of the type whose whole range a term has. */
int term_nbits(const struct term *term);
/* Whether it is a binary operation with one of these symbols, as in "+ -". */
bool term_is_operation(const struct term *term, const char *symbols);
bool term_is(const struct term *term, wide value);
/* Whether it can only be 0 or 1. */
bool term_is_boolean(const struct term *term);
bool term_equal(const struct term *term, const struct term *other);
bool term_has_kind(const struct term *term, enum term_kind kind);
bool term_has(const struct term *term, const struct term *part);
/* Whether it uses a member that a turn of that loop loads. */
bool term_has_member_of(const struct term *term, const struct entry *loop);

/* Makes a term again from the top, with each part that replace gives a term for replaced. */
typedef const struct term *term_replacer(const struct term *term, const void *state);
const struct term *term_rewrite(sercat_context *context, const struct term *term,
                                term_replacer *replace, const void *state);
const struct term *term_substitute(sercat_context *context, const struct term *term,
                                   const struct term *from, const struct term *to);
const struct term *term_at_version(sercat_context *context, const struct term *term, wide version);

/* ---- conversions.c ---- */

const struct term *term_wrap(sercat_context *context, const struct term *term, int nbits,
                             bool is_signed, bool is_cut);
/* The value that a variable of that type gets from the term. */
const struct term *term_convert(sercat_context *context, const struct term *term, CXType type);
/*
 * A count without the wrapping of overflows and signs. Where that matters, the count is negative
 * or in the billions, and reading fails either way.
 */
const struct term *term_as_count(sercat_context *context, const struct term *term);

/* ---- place.c ---- */

enum place_kind {
    PLACE_SELF,     /* the object that is being loaded */
    PLACE_LOCAL,    /* a variable, a temporary, or what new made */
    PLACE_TARGET,   /* what key points to, which may be another place as well */
    PLACE_FIELD,    /* of parent */
    PLACE_PROPERTY, /* of a library's object, such as its size */
    PLACE_ELEMENT   /* parent[key] */
};

struct place {
    enum place_kind kind;
    const struct place *parent;
    CXType type;      /* invalid if it is not known */
    const char *name; /* of a variable, a field or a property; or NULL */
    CXCursor field;
    const struct term *key;
    bool is_exposed; /* of a local: a pointer to it exists. This is the one thing that changes. */
};

struct places {
    const struct place **items;
    size_t count;
};

void places_add(sercat_context *context, struct places *places, const struct place *place);

const struct place *place_new(sercat_context *context, struct place place);
const struct place *place_local(sercat_context *context, const char *name, CXType type);
const struct place *place_field(sercat_context *context, const struct place *object,
                                CXCursor field);
const struct place *place_property(sercat_context *context, const struct place *object,
                                   const char *name);
/* index may be NULL for any. */
const struct place *place_element(sercat_context *context, const struct place *container,
                                  const struct term *index, CXType type);
const struct place *place_item(sercat_context *context, const struct place *container, wide index,
                               CXType type);
/* What a pointer points to. pointer may be NULL for any. */
const struct place *place_target(sercat_context *context, const struct term *pointer, CXType type);
const struct term *place_address(sercat_context *context, const struct place *place);
/* A pointer to the first item, which has that type. */
const struct term *place_start(sercat_context *context, const struct place *container, CXType type);
/* A pointer moved by a number of items. */
const struct term *place_advance(sercat_context *context, const struct term *pointer,
                                 const struct term *offset, CXType pointee);

const struct place *place_root(const struct place *place);
bool place_equal(const struct place *place, const struct place *other);
/* Whether no pointer can lead to it. */
bool place_is_private(const struct place *place);
/* The nearest name of a variable or a field, or NULL. */
const char *place_name(const struct place *place);
/* The place that is to onto what place is to its ancestor from. */
const struct place *place_move(sercat_context *context, const struct place *place,
                               const struct place *from, const struct place *onto);
/* The place with another index where it has key, or NULL if it has that nowhere. */
const struct place *place_rekey(sercat_context *context, const struct place *place,
                                const struct term *key, const struct term *new_key);
/* The place itself, or that ancestor of it which is no further from its root than like is. */
const struct place *place_ancestor(const struct place *place, const struct place *like);

enum overlap {
    OVERLAP_NONE,
    OVERLAP_POSSIBLE,
    OVERLAP_COVERS /* what is written is the place that is read, or holds it */
};

enum overlap place_overlap(const struct place *written, const struct place *read);

/* ---- store.c ---- */

/* The newest write, and through older all the earlier ones. NULL is the store before any write. */
struct store {
    const struct store *older;
    size_t length;
    const struct place *place; /* NULL for a write that may have gone anywhere */
    const struct term *value;
    const CXCursor *cause;

    /* Where two branches meet: each leads back to older, and condition chose the first. */
    const struct term *condition;
    const struct store *branches[2];
};

const struct store *store_write(sercat_context *context, const struct store *store,
                                const struct place *place, const struct term *value,
                                const CXCursor *cause);
const struct store *store_join(sercat_context *context, const struct term *condition,
                               const struct store *if_true, const struct store *if_false);
const struct term *store_read(sercat_context *context, const struct store *store,
                              const struct place *place);
/* False for a part of a local that was made after the store. Every local starts with a write. */
bool store_knows(const struct store *store, const struct place *place);
/* A new unknown term with the range that the place allows. */
const struct term *store_unknown(sercat_context *context, const struct place *place,
                                 const CXCursor *cause);

/* A call of a load function, as the caller sees it. */
struct call_site {
    sercat_context *context;
    const struct term *loaded;  /* what the caller calls the result */
    const struct place *object; /* NULL if the object is no place of the caller's */
    const struct store *store;  /* before the call */
};

/* These give what a term or a place of the function that was called is to the caller. */
const struct term *store_term_for_caller(const struct call_site *site, const struct term *term);
const struct place *store_place_for_caller(const struct call_site *site, const struct place *place);

/* ---- guard.c ---- */

/* A condition that holds along with all those of outer. NULL is always true. */
struct guard {
    const struct guard *outer;
    size_t length;
    const struct term *condition;
    CXCursor source;
};

/* One way through a function. */
struct path {
    bool is_live; /* false after a return, a break and the like */
    const struct guard *guard;
    const struct store *store;
};

size_t guard_length(const struct guard *guard);
/* The outermost conditions of a guard, as many as length says. */
const struct guard *guard_cut(const struct guard *guard, size_t length);
/* The conditions of a guard beyond its first ones, joined by &&. */
const struct term *guard_term(sercat_context *context, const struct guard *guard, size_t nskipped);
/* The term without the choices and comparisons that the guard decides. */
const struct term *guard_simplify(sercat_context *context, const struct guard *guard,
                                  const struct term *term);

struct path path_where(sercat_context *context, struct path path, const struct term *condition,
                       CXCursor source);
/* The two must exclude each other. */
struct path path_join(sercat_context *context, struct path path, struct path other);

#endif
