/*
 * The clang plugin: a declaration from C++ source. Nothing of the program is linked or run.
 *
 * 1. Compile (flags.c, unit.c). The source is parsed once without the bodies of functions, for its
 *    registered classes. Then it is parsed together with a probe that loads the roots and those
 *    classes from a BinaryInputArchive, which makes clang instantiate every load function.
 * 2. Dispatch (dispatch.c). The calls inside cereal lead from each type to its load function, so
 *    none of cereal's rules for choosing one is repeated here.
 * 3. Interpret (walk.h). Each load function is followed statement by statement. Every argument of
 *    the archive becomes an entry of the class's definition, and its value a term (values.h). A
 *    value that is not understood is unknown, and so is whatever such code may have written.
 * 4. Print (document.c, expression_text.c). An entry that depends on an unknown term becomes a hole
 *    that names its file and line. Nothing is ever guessed.
 *
 * shapes.c gives each C++ type its type in a declaration, and definitions.c each class its
 * definition, which labels.c, views.c, upgrade.c, text_form.c and saved_names.c complete.
 * structs.c declares plain structs.
 */
#ifndef SERCAT_CLANG_PLUGIN_H
#define SERCAT_CLANG_PLUGIN_H

#include "values.h"

#include <sercat/frontend.h>

#include <sys/param.h>

struct words {
    const char **items;
    size_t count;
};

/* ---- Shapes: the types of a declaration ---- */

enum shape_kind {
    SHAPE_OTHER,
    SHAPE_NUMBER,
    SHAPE_STRING,
    SHAPE_LIST,       /* a container whose items keep their positions */
    SHAPE_COLLECTION, /* any other container */
    SHAPE_ARRAY,
    SHAPE_POINTER, /* or an optional */
    SHAPE_PAIR,
    SHAPE_MAP_ITEM,
    SHAPE_STRUCT, /* plain data, which no function loads */
    SHAPE_CLASS
};

struct shape {
    enum shape_kind kind;
    const char *text; /* as in "vector[int32]" */
    CXType type;
    const struct shape *item; /* of a container or a pointer, if an expression can reach it */
    long long length;         /* of an array */
    const struct shape **parts;
    size_t nparts;
    struct definition *definition; /* of a class, also one that is declared as a container */
    struct definition *named;      /* that text is the name of */
};

/* ---- Entries: what a definition lists ---- */

enum entry_kind {
    ENTRY_MEMBER,
    ENTRY_BASE,
    ENTRY_LOOP,
    ENTRY_WHILE,
    ENTRY_REQUIRE,
    ENTRY_SET,
    ENTRY_HOLE
};

/* In which order a repeat fills its place. */
enum fill {
    FILL_OTHER,
    FILL_IN_ORDER,
    FILL_DOWN_A_COLUMN,
    FILL_BY_ROWS,
    FILL_BY_COLUMNS
};

struct entries {
    struct entry **items;
    size_t count;
};

struct entry {
    enum entry_kind kind;
    const struct guard *guard;
    const struct entry *loop; /* that it is in, or NULL */
    CXCursor source;

    const struct shape *shape; /* NULL for raw bytes */
    const struct term *count;  /* of a repeat, of bytes or of a loop; or NULL */
    const char *name;          /* in text archives, or NULL */
    const char *label;
    const struct place *place; /* that it is loaded into */
    const struct place *home;  /* the field that gets its value, if place is a local */
    enum fill fill;
    const struct term *inner_count; /* of a repeat that stands for two nested loops */
    bool is_virtual;
    bool is_size_tag;
    bool has_size_tag;             /* it is a container that the function loads item by item */
    const struct entry *sized;     /* the container that has taken the place of a size tag */
    const struct term **arguments; /* one for each parameter of the class that it loads */

    struct entries body;
    const char *index; /* what expressions call the turn of a loop */

    const struct term *term;    /* the condition of a while or a require, or what a set assigns */
    const sercat_node *value;   /* the default of a member, or the constant that a set assigns */
    const struct entry *target; /* of a set */
    const char *why;            /* of a hole */
};

/* ---- Definitions ---- */

/* A value that a load function takes from its object, where the parent must have put it. */
struct parameter {
    const struct term *term;
    const char *name;
    bool is_unmet;
};

struct view {
    const char *kind; /* "member", "array" or "sparse"; NULL for none */
    const struct term *condition;
    const struct entry *members[3];
    const struct term *shape[3];
    bool is_by_column;
};

struct definition {
    struct definition *next;
    const char *name;
    CXType type;
    const struct shape *shape;
    bool is_enum;

    bool is_started;
    bool is_complete;
    bool is_recursive;
    bool is_loaded_fresh; /* somewhere, by cereal itself: no parent can prepare such an object */
    bool is_versioned;
    long long version; /* the current one; negative if it is not a constant */
    struct entries entries;
    const char *binary_only; /* why it has no known form in text, or NULL */
    struct view view;

    const struct place *self;
    const struct store *store; /* when its load function has returned */
    struct places effects;     /* what it writes outside its object; NULL means anywhere */

    struct parameter *parameters;
    size_t nparameters;

    bool is_polymorphic;
    struct derived *derived;
    size_t nderived;

    bool is_needed; /* by the root or by a definition that has been printed */
};

struct derived {
    const char *name; /* as registered; NULL if that is not a literal */
    CXType type;
    CXCursor source;
    struct definition *definition;
};

/* ---- The whole job ---- */

struct relation {
    CXType base;
    CXType derived;
};

struct root {
    const char *name; /* or NULL */
    const char *type_text;
    CXType type;
};

/* What is compiled. The first analysis finds out the last two, and later ones reuse them. */
struct source {
    const char *file;
    struct words flags;
    bool adds_cereal_types;  /* the file leaves cereal's headers to whoever includes it */
    struct words registered; /* the types, as C++ spells them */
};

/* The archive that the probe uses. */
enum probe_kind {
    PROBE_LOADS_BINARY,
    PROBE_LOADS_TEXT,
    PROBE_SAVES_TEXT /* then "load" means save, and only the names of members are of use */
};

struct analysis {
    sercat_context *context;
    struct source source;
    struct root *roots;
    size_t nroots;
    enum probe_kind kind;
    bool lacks_names;      /* a load function leaves out names that the save function may give */
    bool minds_text;       /* a load function may tell text archives from binary ones */
    CXCursor probe;        /* the function that loads the roots; null if there is no cereal */
    long long size_nbytes; /* of cereal::size_type */

    struct derived *registered;
    size_t nregistered;
    struct relation *relations;
    size_t nrelations;

    const char *cereal_directory;

    struct cursor_table followed;     /* functions whose calls have been searched */
    struct cursor_table loaders;      /* struct loader, by class */
    struct cursor_table constructors; /* the same for load_and_construct */
    CXCursor intruder;                /* a prologue or an epilogue of the program's, or null */

    struct definition *definitions;
    struct cursor_table abstract_classes; /* their definitions, if no function loads them */
    struct cursor_table structs;          /* their shapes as plain data */
    bool needs_little_endian; /* cereal would swap some bytes in another way than sercat */
};

/* ---- flags.c ---- */

void words_add(sercat_context *context, struct words *words, const char *word);
/* The flags that matter for parsing, from compile_commands.json and then from --cflags. */
bool flags_collect(sercat_context *context, const sercat_frontend_request *request,
                   struct words *flags);

/* ---- probe.c ---- */

#define PROBE_FILE "sercat-probe"

/* A typedef for each root, one on a line, with keyword before its type. This much is also C. */
const char *probe_roots(const struct analysis *analysis, const char *keyword);
/* The same, and then the code that loads the roots and the registered types. */
const char *probe_text(const struct analysis *analysis);

/* ---- unit.c ---- */

/* Fills in the types of the roots, the probe and the registered classes. Returns clang's errors. */
struct words unit_compile(struct analysis *analysis);

/* ---- dispatch.c ---- */

struct loader {
    CXCursor function; /* null for an empty class that has none */
    CXType minimal;    /* the type of the one value of load_minimal; otherwise invalid */
    bool is_versioned;
    long long version; /* negative if it is not a constant */
    struct definition *definition;
};

/* Finds the loaders of all types that a function loads, itself or through others. */
void dispatch_follow(struct analysis *analysis, CXCursor function);
/* These return NULL if no such call was found. */
struct loader *dispatch_loader(struct analysis *analysis, CXType type);
struct loader *dispatch_constructor(struct analysis *analysis, CXType type);
bool dispatch_is_cereals(struct analysis *analysis, CXCursor declaration);

/* ---- shapes.c ---- */

/* NULL if a declaration has no such type. */
const struct shape *shape_of(struct analysis *analysis, CXType type);
const struct shape *shape_new(sercat_context *context, struct shape shape);
/* A type with arguments, such as map[K,V]. NULL if one of the parts is. */
const struct shape *shape_compose(sercat_context *context, struct shape shape,
                                  const struct shape *const *parts, size_t nparts);
/* The name of a number's type, such as "uint16", or NULL. */
const char *shape_number_text(CXType type);
/* NULL if text is. */
const struct shape *shape_number(sercat_context *context, const char *text, CXType type);
/* Whether the language has a type of that name. */
bool shape_is_built_in(const char *name);

/* ---- entries.c ---- */

struct entry *entries_add(sercat_context *context, struct entries *entries, struct entry entry);
/* Adds this very entry, which terms may point to, as one of that loop. */
void entries_adopt(sercat_context *context, struct entries *entries, struct entry *entry,
                   const struct entry *loop);

/* Where the object keeps an entry's value, as far as that is known. */
static inline const struct place *entry_field(const struct entry *entry)
{
    return entry->home ? entry->home : entry->place;
}

/* Nothing may be added to the result. */
struct entries entries_after(struct entries entries, size_t nskipped);
/* Whether any entry from the first on reads the archive, or may do so. */
bool entries_read(struct entries entries, size_t first);
/* Whether a condition, a count or an argument of theirs has the term in it. */
bool entries_use(struct entries entries, const struct term *term);

/* ---- definitions.c ---- */

struct definition *definition_new(struct analysis *analysis, const char *name, CXType type);
/* Interprets a class's load function if that has not been done. */
struct definition *definition_of_class(struct analysis *analysis, CXType type);
/* The same for the target of a pointer, with its derived classes if it is polymorphic. */
struct definition *definition_of_target(struct analysis *analysis, CXType type,
                                        bool is_polymorphic);
/* The entries that the probe loads. */
struct definition *definition_of_roots(struct analysis *analysis);
/* How many parameters every parent has a value for. */
size_t definition_count_given(const struct definition *definition);
/* The parameter that a term of the kind TERM_INITIAL is, or NULL. */
struct parameter *definition_parameter(const struct definition *definition,
                                       const struct term *term);

/* ---- branches.c. depth is how many conditions of the guards are dealt with already. ---- */

/* An if with its else, or a switch. */
struct branches {
    struct entries rest;
    size_t depth;
    bool is_switch;
};

/* The entry's next condition, or NULL if it has no more. */
const struct guard *branches_guard(const struct entry *entry, size_t depth);
/* The branches that the entries begin with. The first entry must have another condition. */
struct branches branches_find(sercat_context *context, struct entries entries, size_t depth);
/* Removes the first branch from the rest. */
struct entries branches_take(struct branches *branches);
/* Whether two of the entries stand in different branches of one if or switch. */
bool branches_separate(sercat_context *context, struct entries entries, size_t depth,
                       const struct entry *entry, const struct entry *other);

/* ---- labels.c ---- */

/* Gives the entries, loops and parameters names that differ, and that expressions can use. */
void labels_assign(sercat_context *context, struct definition *definition);
bool label_is_identifier(const char *label);
/* A name that no other definition has: wanted, or if that is NULL, one after the type. */
const char *labels_name_type(const struct analysis *analysis, const char *wanted, CXType type);

/* ---- views.c ---- */

/* Gives a view to a matrix of Armadillo or Eigen, and to a wrapper of one value. */
void views_find(sercat_context *context, struct definition *definition);

/* ---- text_form.c ---- */

/* Notes it if the source of a load function may tell text archives from binary ones. */
void text_form_watch(struct analysis *analysis, CXCursor function);
/* The same for the traits that any file of the program may define. */
void text_form_watch_files(struct analysis *analysis);
/* Takes the names of members from an analysis for text, or says where the two forms differ. */
void text_form_compare(struct analysis *binary, const struct analysis *text);

/* ---- saved_names.c ---- */

/* Whether a load function has a member without a name, and its save function may have one. */
bool saved_names_may_differ(sercat_context *context, const struct definition *definition,
                            CXCursor function);
/* Gives such members their names from an analysis of the save functions. */
void saved_names_take(struct analysis *loading, const struct analysis *saving);

/* ---- structs.c ---- */

/* Binsparse's custom_types for the roots. */
sercat_node *structs_declare(struct analysis *analysis);
/* A struct as it lies in memory, with its padding. NULL if it is not plain data. */
const struct shape *structs_shape_in_memory(struct analysis *analysis, CXType type);

/* ---- expression_text.c ---- */

/* Where an expression stands. */
struct scope {
    sercat_context *context;
    const struct definition *definition;
    const struct entry *loop;
};

/* NULL if the language cannot say it there. */
const char *expression_text(const struct scope *scope, const struct term *term);

/* ---- document.c and members.c ---- */

struct printer {
    sercat_builder *builder;
    struct scope scope;
    struct definition **needed;
    size_t nneeded;
    struct words reported;
};

/* The declaration, with all that the roots need. Reports each hole in it. */
sercat_node *document_build(struct analysis *analysis, const struct definition *roots,
                            bool has_root);
/* Has the definitions printed that a shape names. */
void document_need(struct printer *printer, const struct shape *shape);
void document_report(struct printer *printer, const char *text);
/* Prints a list of entries. depth is how many conditions of their guards are printed already. */
void members_print(struct printer *printer, const char *name, struct entries entries, size_t depth);

/* name may be NULL, as in a list. */
void document_string(sercat_builder *builder, const char *name, const char *text);
void document_flag(sercat_builder *builder, const char *name);
void document_integer(sercat_builder *builder, wide value);

#endif
