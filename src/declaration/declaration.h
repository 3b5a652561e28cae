/*
 * The declaration language: see sercat-types(5). It describes cereal's archives (--types) and
 * Binsparse's custom_types. All that is returned here lives as long as the context, and borrows
 * from the documents that it was parsed from.
 */
#ifndef SERCAT_DECLARATION_DECLARATION_H
#define SERCAT_DECLARATION_DECLARATION_H

#include "base/hash_table.h"
#include "io/output.h"
#include "tree/path.h"

/* Levels of brackets in one type expression. */
#define TYPE_MAX_EXPRESSION_DEPTH 100

enum type_kind {
    TYPE_SCALAR,
    TYPE_STRING,
    TYPE_BYTES,
    TYPE_BITSET,
    TYPE_LIST, /* vector, list, deque, set; and map, whose item is a record of key and value */
    TYPE_ARRAY,
    TYPE_REPEAT, /* only as a member's type */
    TYPE_LOOP,   /* likewise; the members of its turns are declared after it */
    TYPE_RECORD, /* a custom type; and pair, tuple and complex, with cereal's member names */
    TYPE_OPTIONAL,
    TYPE_VARIANT, /* its members are the alternatives */
    TYPE_UNIQUE_POINTER,
    TYPE_SHARED_POINTER,
    TYPE_WEAK_POINTER
};

enum measure_state {
    MEASURE_PENDING,
    MEASURE_BEGUN,
    MEASURE_DONE
};

struct declared_member {
    name_id name;  /* NAME_NONE if it has none */
    name_id label; /* its "label"; or else its name; or else valueN or Binsparse's vN */
    name_id key;   /* its name in an upgrade, which no member that is saved beside it has */
    struct type *type;
    const char *source;  /* where it is declared */
    bool is_labelled;    /* it has a "label" */
    bool is_conditional; /* it is inside an if, a switch or a loop */
    bool is_needed;      /* an expression uses its value */
    bool is_shown;       /* a view shows its value in place of the class */
    bool has_namesake;   /* another member has its label, and can be saved beside it */
    size_t occurrence;   /* how many of those come before it */
    size_t slot;         /* where a walk keeps its value; the same for all with its label; or 0 */
    size_t c_offset;     /* if the record has a C layout */

    size_t loop;       /* the position plus one of the innermost loop that it is in, or 0 */
    size_t index_slot; /* of a loop that has an "index", or 0 */
    bool is_base;
    bool is_virtual;                  /* a base that is saved once for each object */
    bool is_merged;                   /* a base whose members the view shows in its place */
    const sercat_node *default_value; /* as the view shows it, or NULL */
    struct passed_value *passed;      /* its "with" */
    size_t npassed;
};

/* A class that a polymorphic pointer may hold, under its registered name. */
struct derived {
    name_id name;
    struct type *type;
};

struct type {
    enum type_kind kind;
    const char *name; /* of a custom type, with its arguments; or else as it was written */

    enum sercat_type scalar; /* also COMPLEX64 or COMPLEX128, for such a record; or else NONE */
    struct type *item;       /* of a list, array, repeat, optional or pointer */
    uint64_t count;          /* of bytes, bits, or the items of an array or a constant repeat */
    const struct expression *length; /* any other count of a repeat, of bytes or of a loop */
    struct declared_member *members; /* those of every branch, in the order of the document */
    size_t nmembers;
    bool is_other_form;         /* old_bitset, not bitset; boost::variant, not variant */
    bool has_guessed_sign;      /* an integer with a question mark, as in "int16?" */
    bool has_guessed_width;     /* one with two, whose sign is a guess as well */
    bool is_parameter;          /* it stands for any argument, while a definition is checked */
    struct enumeration *labels; /* of a scalar that is an enum, or NULL */

    /* Custom types, and the root. */
    bool is_custom;
    bool is_versioned;
    bool has_current_version;
    uint32_t current_version;
    bool is_polymorphic;
    bool is_abstract; /* polymorphic, and declared without members */
    size_t index;     /* in custom_types */
    struct derived *derived;
    size_t nderived;
    struct hash_table *derived_by_name; /* from a name_id to its position plus one */
    struct instruction *program;        /* NULL if it only lists members that use no expression */
    size_t ninstructions;
    struct view *views; /* the alternatives */
    size_t nviews;
    size_t nslots;         /* for the values that a walk keeps; slot 0 is the version's */
    uint32_t last_version; /* no expression tells apart the versions from here on */
    name_id *given;        /* the names of the values that it takes from a "with" */
    size_t ngiven;
    struct shown_names *shown; /* if it is or has a base: see bases.c */
    const char *binary_only;   /* why the declaration does not describe its text, or NULL */
    const char *source;

    /* What the checker works out. */
    enum measure_state state;
    bool are_contents_measured;
    struct type_use *uses; /* the types that refer to this one */
    size_t depth;          /* levels of values held by value */
    bool has_repeats;
    bool is_positional;           /* no member has a name or a label, so the view shows a list */
    bool has_pointers;            /* at any depth */
    bool has_views;               /* views, labels, enums, "with" or "binary_only", at any depth */
    bool has_versions;            /* at any depth */
    uint64_t min_nbytes;          /* no binary holds less for one value; saturates */
    const sercat_element *packed; /* a value as a binary holds it, if it can be an array's item */
    const sercat_element *labelled; /* the same with the labels that the view shows */
    size_t c_nbytes;                /* under C's rules; 0 unless the size is fixed and not zero */
    size_t c_alignment;
    const sercat_element *c_element; /* see declaration_parse_element() */
};

static inline bool type_is_pointer(const struct type *type)
{
    return type->kind >= TYPE_UNIQUE_POINTER;
}

static inline bool type_may_be_empty(const struct type *type)
{
    return type_is_pointer(type) || type->kind == TYPE_OPTIONAL;
}

/* What a pointer or an optional holds, or NULL if that may be one of several classes. */
static inline const struct type *type_target(const struct type *type)
{
    return type_is_pointer(type) && type->item->is_polymorphic ? NULL : type->item;
}

/* A number that the view shows as such, so that many of them can be handled at once. */
static inline bool type_is_number(const struct type *type)
{
    return type->kind == TYPE_SCALAR && !type->labels;
}

struct declaration {
    struct type *root;          /* a record or a list; NULL if there are only custom types */
    struct type **custom_types; /* the document's own in its order, and then the others used */
    size_t ncustom_types;
    const struct type **dependency_order; /* the same, each after those that it holds by value */
    struct hash_table *by_name;           /* from a name_id to its index plus one */
    enum sercat_type size_type;           /* of the length of a string or a list in a binary */
    bool is_little_endian;                /* it does not describe big-endian portable binaries */
    bool is_binsparse;
    bool has_binary_only; /* some class has a "binary_only" */
    bool has_holes;       /* some class has an "unknown" */
};

/* Where the names in "include" are looked up. */
struct includer {
    /* The document of that name, or NULL. It must live as long as the declaration. */
    const sercat_node *(*find)(void *state, struct text name);
    /* "FILE:LINE:COLUMN: " for a position in a document that find gave, and otherwise "". */
    const char *(*locate)(void *state, const void *position);
    void *state;
};

/* Whether a JSON document is meant as a declaration. */
bool declaration_recognise(const sercat_node *document);

/*
 * Parses the document at node and checks all of it, and as much of what it includes as it uses.
 * includer may be NULL. Reports every fault when validating.
 */
const struct declaration *declaration_parse(sercat_context *context, const sercat_node *node,
                                            const struct includer *includer);

/* The same for one root, such as a member of the document's "roots", and only what that uses. */
const struct declaration *declaration_parse_root(sercat_context *context, const sercat_node *node,
                                                 const sercat_node *root,
                                                 const struct includer *includer);

/* A document that has that root and the definitions that it uses, and includes nothing. */
const sercat_node *declaration_extract(sercat_context *context, const sercat_node *node,
                                       const sercat_node *root, const struct includer *includer);

/*
 * Parses the custom_types of a Binsparse descriptor, which is NULL if there are none. Every
 * type has a fixed size and is not empty, and member names are distinct. path is custom_types' own.
 */
const struct declaration *declaration_parse_binsparse(sercat_context *context,
                                                      const sercat_node *custom_types,
                                                      const struct path *path);

/*
 * The element of one type expression under such a declaration, such as "bint8", "complex[float32]",
 * "bytes[3]" or a custom type's name. Binsparse's iso[...] is not part of the language. A fault is
 * reported at position and path.
 *
 * The element has C's offsets and padding. Every field has a name (v1, v2, ... by default), bint8
 * is SERCAT_TYPE_BOOL, and a complex number is one element.
 */
const sercat_element *declaration_parse_element(sercat_context *context,
                                                const struct declaration *declaration,
                                                struct text expression, const void *position,
                                                const struct path *path);

/* Fails if a declaration has only custom types, and so describes no archive. */
bool declaration_has_root(sercat_context *context, const struct declaration *declaration);

/* Fails if the sign of a type is a guess, and a value or a vector of it has a top bit set. */
bool declaration_check_sign(sercat_context *context, const struct type *type,
                            const sercat_node *value, const struct path *path);
/* For fast paths: the bits of one byte of an integer with a question mark that must not be set. */
uint8_t declaration_doubted_bits(const struct type *type, size_t offset, bool is_big_endian);

/* Whether two types of one declaration are the same, however they are spelled. */
bool declaration_same_type(const struct type *left, const struct type *right);

/* Whether a custom type may have this name: a word that no built-in type has. */
bool declaration_name_is_free(struct text name, bool is_binsparse);

/* Writes a document that has no fault, as JSON with one type on each line and a final newline. */
void declaration_print(const sercat_node *document, sercat_output *output);

/* An empty table that lives as long as the context. */
struct hash_table *declaration_new_table(sercat_context *context);

/* ---- Trees ---- */

struct history;

/* How a binary holds values, so that a long list can be kept in that form. */
struct binary_form {
    /* Whether reading gives back all that was written, and costs little memory. */
    bool (*suits)(const struct declaration *declaration, const struct type *item);
    bool (*write)(sercat_context *context, const sercat_node *value, sercat_output *output);
    /* The list of the nitems that the bytes hold, or NULL. It borrows them. */
    sercat_node *(*read)(struct history *history, const struct type *item, uint64_t nitems,
                         struct text bytes);
};

struct application {
    const struct declaration *declaration; /* which has a root */
    bool is_xml;  /* then a list may look like a record, and an empty one like a string */
    bool is_view; /* the tree has no bookkeeping, and may have the shapes of the plain view */
    bool needs_versions;       /* otherwise what a view lacks is made up, and must not be saved */
    bool is_upgrade;           /* the view was raised from what apply_upgrade_labels() left */
    const sercat_node *sample; /* a stored tree that has what a view lacks, or NULL */
    const struct binary_form *binary; /* or NULL */
};

/* Whether a tree has pointer wrappers or class versions, and so is no view. */
bool apply_finds_bookkeeping(const sercat_node *tree);

/*
 * Checks a tree that was read from text, and changes it in place into the typed stored tree:
 * members in the declared order, and every value with its stored type. Reports every fault when
 * validating.
 */
bool apply_declaration(sercat_context *context, const struct application *application,
                       sercat_node *tree);

/*
 * Changes a typed stored tree in place as the declaration's views and labels say. Pointers, class
 * versions and repeated names are left for the schema to raise.
 */
bool apply_views(sercat_context *context, const struct declaration *declaration, sercat_node *tree);

/*
 * The first half of an upgrade, in place of apply_views(). It gives every member of a class a name
 * that does not depend on the version, and carries out each "set". Once the schema has raised the
 * tree, apply_declaration() with is_upgrade stores it at the current versions.
 */
bool apply_upgrade_labels(sercat_context *context, const struct declaration *declaration,
                          sercat_node *tree);

/* Fails if a typed stored tree holds a class that is "binary_only". */
bool apply_allows_text(sercat_context *context, const struct declaration *declaration,
                       const sercat_node *tree);

#endif
