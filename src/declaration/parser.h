/* What the files that parse a declaration share. */
#ifndef SERCAT_DECLARATION_PARSER_H
#define SERCAT_DECLARATION_PARSER_H

#include "base/suggest.h"
#include "declaration/program.h"

#define TYPE_MAX_PARAMETERS 32

/* How much of an expression a message quotes. */
#define MAX_QUOTED_NBYTES 120
#define QUOTED(text) \
    (int)((text).nbytes < MAX_QUOTED_NBYTES ? (text).nbytes : MAX_QUOTED_NBYTES), (text).bytes

/* A member of "custom_types". It becomes one custom type for each list of arguments. */
struct definition {
    const char *name;
    name_id *parameters;
    size_t nparameters;
    const sercat_node *node;
    struct path path;
    struct type *enumeration; /* if it is one, and has been parsed */
    bool is_used;
    bool has_fault;
};

struct argument {
    struct type *type;
    const char *spelling; /* the same for the same type, however it was written */
};

/* What a custom type is made from. */
struct instance {
    struct definition *definition;
    const struct argument *arguments;
};

struct parser {
    sercat_context *context;
    struct declaration *declaration;
    bool ok;
    size_t nfaults;
    const sercat_node *document;     /* NULL for Binsparse's custom types */
    const struct includer *includer; /* or NULL */
    const struct path *types_path;
    struct definition **definitions; /* the document's own come first */
    size_t ndefinitions;
    size_t nown_definitions;
    struct hash_table *definitions_by_name; /* from a name_id to its position plus one */
    struct instance *instances;             /* by the index of a custom type */
    size_t ngeneric_instances;
    size_t nparsed;      /* how many custom types have their members */
    struct type **roots; /* the declaration's own, and those that are only checked */
    size_t nroots;
    struct instance instance;      /* whose members are being parsed; zero for a root */
    const struct path *class_path; /* of that, or of the root */
    struct pending_check *checks;  /* of expressions, once all types are known */
    size_t nchecks;
};

/* The "index" of a loop that is being parsed. */
struct loop_index {
    const struct loop_index *outer;
    name_id name;
    size_t slot;
};

/* Where a type or an expression stands. */
struct scope {
    struct parser *parser;
    struct type *record;         /* whose members so far it may use, or NULL */
    struct hash_table *by_label; /* from a label to the position of its last member plus one */
    const void *position;
    const struct path *path;
    const struct loop_index *index; /* the innermost, or NULL */
};

static inline struct scope scope_at(struct scope scope, const sercat_node *node)
{
    scope.position = node_source(node);
    return scope;
}

/* The members that a document may have. NULL follows the last. */
extern const char *const declaration_keys[];

/* ---- parser.c ---- */

struct parser parser_start(sercat_context *context, bool is_binsparse);

/* These report a fault, and return false. */
bool parser_fault(struct parser *parser, const void *position, const struct path *path,
                  const char *format, ...) SERCAT_PRINTF(4, 5);
bool parser_mismatch(struct parser *parser, const sercat_node *node, const struct path *path,
                     const char *expected);
#define SCOPE_FAULT(scope, ...) \
    parser_fault((scope)->parser, (scope)->position, (scope)->path, __VA_ARGS__)

/* Whether a node is of a kind. If not, that is a mismatch. */
bool parser_expect(struct parser *parser, const sercat_node *node, enum sercat_kind kind,
                   const struct path *path, const char *expected);

/* Checks that a record has only known members, once each. NULL follows the last name. */
void parser_check_keys(struct parser *parser, const sercat_node *record, const struct path *path,
                       const char *const *known);

/* Whether a record has that key with the value true. It is a fault if that is no boolean. */
bool parser_flag(struct parser *parser, const sercat_node *record, const char *key,
                 const struct path *path);

/* Makes room for one more in an array of nitems that grew only in this way. */
void *parser_grow(const struct parser *parser, void *items, size_t nitems, size_t item_nbytes);

/* Adds the definitions of a "custom_types". Included ones give way to those that are there. */
void parser_add_definitions(struct parser *parser, const sercat_node *record,
                            const struct path *path, bool is_included);

/* The custom type of that name, which is made if it is new. Its members are parsed later. */
struct type *parser_instantiate(struct parser *parser, struct instance instance, struct text name);

/* ---- class.c ---- */

/* Fills in a record type from a list of members, or from a record that has one. */
void class_parse(struct parser *parser, struct type *type, const sercat_node *node,
                 const struct path *path);

/* ---- enumeration.c ---- */

/* The scalar type that a definition with "enum" stands for. */
struct type *enumeration_parse(struct parser *parser, const struct definition *definition);

/* ---- bases.c ---- */

/* Decides which of a class's bases are merged. Every class must have its members by now. */
void bases_merge(const struct parser *parser, struct type *record);

/* ---- member.c ---- */

/* "type", ["name", "type"], or a record with "type" or "base". Its type is NULL after a fault. */
struct declared_member member_parse(const struct scope *scope, const sercat_node *node);

/* The string that a record has under a key, as a name; or NAME_NONE. */
name_id member_parse_name(const struct scope *scope, const sercat_node *record, const char *key);

/* ---- member_list.c ---- */

/* Gives the scope's record its members and its program. */
void member_list_parse(const struct scope *scope, const sercat_node *node);

/* The last member so far that has a label, or NULL. It is given a slot. */
struct declared_member *member_list_find(const struct scope *scope, struct text label);

/* Gives all members with one label the same slot, is_needed and is_shown. */
void member_list_finish(const struct scope *scope);

/* ---- builtin.c: the names that the language defines ---- */

/* What stands in the brackets after a name. */
enum arguments {
    ARGUMENTS_NONE,
    ARGUMENTS_SIZE,       /* [N] */
    ARGUMENTS_ITEM,       /* [T] */
    ARGUMENTS_ITEM_SIZE,  /* [T,N] */
    ARGUMENTS_ITEM_COUNT, /* [T,COUNT] */
    ARGUMENTS_PARTS,      /* [T], the type of both parts */
    ARGUMENTS_TWO,        /* [A,B] */
    ARGUMENTS_WRAPPED,    /* [T], of which the last member is made */
    ARGUMENTS_MANY        /* [T,...] */
};

struct builtin {
    const char *name;
    enum type_kind kind;
    enum sercat_type scalar;
    enum arguments arguments;
    bool is_in_binsparse;
    bool is_other_form;   /* as in a type */
    bool can_be_hidden;   /* by a custom type of its name */
    const char *parts[2]; /* cereal's names for the members */
    const char *inner;    /* what wraps T in the last member, or NULL if that is T itself */
};

/* NULL if there is none. */
const struct builtin *builtin_named(struct text name);

/* Offers the names that a declaration may use, and knows what C++ calls some of them. */
void builtin_suggest(struct suggestion *suggestion, bool is_binsparse);

/* ---- type_parser.c: type expressions, such as map[string,vector[Point]] ---- */

/* The type, not yet measured, or NULL after a fault. */
struct type *type_parse(const struct scope *scope, struct text expression);

/* ---- expression.c and expression_check.c: conditions and counts ---- */

/* What an expression must give. */
enum expression_use {
    USE_INTEGER, /* or a string, if it is that of a switch */
    USE_COUNT,
    USE_ANY
};

/* An expression whose operands are still to be checked. */
struct pending_check {
    struct expression *expression;
    enum expression_use use;
    const sercat_node *cases; /* of its switch, or NULL */
    struct scope scope;
};

/* How a message begins that is about an operand. */
static inline const char *expression_user(enum expression_use use)
{
    return use == USE_COUNT ? "repeat counts by" : "the expression uses";
}

/* The expression at the start of *text, which moves past it; or NULL after a fault. */
const struct expression *expression_parse_count(const struct scope *scope, struct text *text);

/* The expression in a JSON string, or NULL after a fault. cases is as in a pending_check. */
const struct expression *expression_parse(const struct scope *scope, const sercat_node *node,
                                          enum expression_use use, const sercat_node *cases);

/* The integer that the key of a case spells, or a null. "false" and "true" are 0 and 1. */
sercat_node expression_case_number(name_id key);

/* Checks the operands of all expressions, now that the members of every type are known. */
void expression_check_all(struct parser *parser);

/* ---- measure.c ---- */

/*
 * Measures every custom type and sets dependency_order. Reports types that contain themselves, and
 * abstract ones that are held by value. path is that of custom_types.
 */
bool measure_declaration(sercat_context *context, struct declaration *declaration,
                         const struct path *path);

/* The same for one more type, such as a root, which is at path. */
bool measure_type(sercat_context *context, const struct declaration *declaration, struct type *type,
                  const struct path *path);

#endif
