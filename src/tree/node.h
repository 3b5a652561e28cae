/*
 * The tree. Every node lives in its context's arena, and nodes are small enough to pass by value.
 *
 * A list or record holds its children packed, as one array (array.h), or in parts. A part is the
 * node of one child, or a run: a vector that stands for consecutive children. Either form may be
 * deferred (pieces.h). A cursor (cursor.h) hides all this. Code that changes a tree in place, or
 * has no interest in packed numbers, goes through the parts with node_next_part().
 */
#ifndef SERCAT_TREE_NODE_H
#define SERCAT_TREE_NODE_H

#include "base/context.h"
#include "base/name.h"
#include "base/number.h"

enum node_flag {
    NODE_NEGATIVE = 1 << 0,  /* an integer below zero */
    NODE_SPELLED = 1 << 1,   /* a number or boolean whose text is at source */
    NODE_WIDE = 1 << 2,      /* a float that only its spelling holds exactly */
    NODE_GUESSED = 1 << 3,   /* untyped XML text, whose kind is a guess; of an array: its items */
    NODE_PACKED = 1 << 4,    /* the children are one array */
    NODE_RUN = 1 << 5,       /* its items are its parent's children */
    NODE_HAS_RUNS = 1 << 6,  /* some of its parts are runs */
    NODE_TRANSIENT = 1 << 7, /* its array is described in a cursor: see node_keep() */
    NODE_GROUP = 1 << 8,     /* SERCAT_GROUP */
    NODE_DATASET = 1 << 9,   /* SERCAT_DATASET */
    NODE_TENSOR = 1 << 10,   /* in a view: a checked Binsparse tensor */
    NODE_BINARY_FORM = 1 << 11,   /* see node_binary_form() */
    NODE_INDENTED = 1 << 12,      /* a root that Python wrote with indent=2 */
    NODE_FULL_TRIANGLE = 1 << 13, /* of a tensor: see struct tensor */
    NODE_DEFERRED = 1 << 14,      /* a list whose parts come from a source: see pieces.h */
    NODE_SHORT_SIZES = 1 << 15    /* a root whose binary has lengths of 32 bits */
};

/* The fields are visible only so that accessors can be inline. Using one outside tree/ warns. */
#define NODE_PRIVATE __attribute__((deprecated("private to tree/")))

struct sercat_node {
    name_id name NODE_PRIVATE;
    name_id type_name NODE_PRIVATE;
    uint8_t kind NODE_PRIVATE;
    uint8_t type NODE_PRIVATE;
    uint16_t flags NODE_PRIVATE;
    uint32_t length NODE_PRIVATE;
    union {
        bool boolean;
        uint64_t magnitude;
        double real;
        const char *bytes; /* of a string, of bytes, or of a long double */
        sercat_node *children;
        const struct packed *packed;
        struct deferred_list *list;
    } value NODE_PRIVATE;
    const char *source NODE_PRIVATE;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define NODE_MAX_LENGTH UINT32_MAX
/* A member of a container has no type name. This one says that its source is an origin_link. */
#define NODE_HAS_ORIGIN UINT32_MAX

struct origin_link {
    const struct origin *origin; /* see container/container.h */
    const char *source;
};

static inline const struct origin_link *node_link(const sercat_node *node)
{
    return node->type_name == NODE_HAS_ORIGIN ? (const void *)node->source : NULL;
}

/* What a container says of the node, or NULL. */
static inline const struct origin *origin_of(const sercat_node *node)
{
    return node_link(node) ? node_link(node)->origin : NULL;
}

/* Where the node begins in the input, or NULL. */
static inline const char *node_source(const sercat_node *node)
{
    return node_link(node) ? node_link(node)->source : node->source;
}

/* ---- Making nodes. Text and children are borrowed. ---- */

static inline sercat_node node_null(void)
{
    return (sercat_node){.kind = SERCAT_NULL};
}

static inline sercat_node node_boolean(bool value)
{
    return (sercat_node){.kind = SERCAT_BOOLEAN, .value.boolean = value};
}

static inline sercat_node node_unsigned(uint64_t value)
{
    return (sercat_node){.kind = SERCAT_INTEGER, .value.magnitude = value};
}

static inline sercat_node node_integer(int64_t value)
{
    return (sercat_node){
        .kind = SERCAT_INTEGER,
        .flags = value < 0 ? NODE_NEGATIVE : 0,
        .value.magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value,
    };
}

static inline sercat_node node_float(double value)
{
    return (sercat_node){.kind = SERCAT_FLOAT, .value.real = value};
}

/* A parsed number that keeps its spelling. */
static inline sercat_node node_number(struct number number, struct text spelling)
{
    return (sercat_node){
        .kind = number.kind == NUMBER_INTEGER ? SERCAT_INTEGER : SERCAT_FLOAT,
        .flags = NODE_SPELLED | (number.negative ? NODE_NEGATIVE : 0) |
                 (number.kind == NUMBER_WIDE ? NODE_WIDE : 0),
        .length = (uint32_t)spelling.nbytes,
        .value.magnitude = number.magnitude, /* a float's bits too */
        .source = spelling.bytes,
    };
}

/* At most NODE_MAX_LENGTH bytes. */
sercat_node node_string(struct text text);
sercat_node node_bytes(struct text bytes);
/* Untyped XML text: a number or boolean if it is spelled like one, and otherwise a string. */
sercat_node node_guess(struct text text);
/* A list or record of nodes, which may be runs. */
sercat_node node_container(enum sercat_kind kind, sercat_node *children, size_t nchildren);

extern const sercat_node node_empty_list;
extern const sercat_node node_empty_record;

/* A list or record without children. */
static inline sercat_node node_empty(enum sercat_kind kind, const char *source)
{
    return (sercat_node){.kind = (uint8_t)kind, .source = source};
}

/* A copy that lasts as long as the context, even of a cursor's item. Children are shared. */
sercat_node *node_keep(sercat_context *context, const sercat_node *node);
/* The same by value. */
sercat_node node_lasting(sercat_context *context, const sercat_node *node);
/* A copy whose nodes may all be changed. Strings and arrays are shared. */
sercat_node *node_copy_tree(sercat_context *context, const sercat_node *node);
/* Gives node another value, keeping its name, type name or origin, and source. */
void node_replace(sercat_node *node, sercat_node value);

/* *node = node_unsigned(value) for hot loops: copying a node that was just made stalls them. */
static inline void node_set_unsigned(sercat_node *node, uint64_t value)
{
    memset(node, 0, sizeof *node);
    node->kind = SERCAT_INTEGER;
    node->value.magnitude = value;
}

static inline void node_set_name(sercat_node *node, name_id name)
{
    node->name = name;
}

/* Borrows the origin, which may be NULL. */
void node_set_origin(sercat_context *context, sercat_node *node, const struct origin *origin);

/* This and node_set_source() take the node's origin away. */
static inline void node_set_type_name(sercat_node *node, name_id type_name)
{
    node->source = node_source(node);
    node->type_name = type_name;
}

static inline void node_set_type(sercat_node *node, enum sercat_type type)
{
    node->type = (uint8_t)type;
}

static inline void node_set_source(sercat_node *node, const char *source)
{
    if (node_link(node))
        node->type_name = NAME_NONE;
    node->source = source;
}

/* Makes a list a record, or a record a list. Names stay as they are. */
static inline void node_set_kind(sercat_node *container, enum sercat_kind kind)
{
    container->kind = (uint8_t)kind;
}

/* Of a string or of bytes. */
static inline void node_set_text(sercat_node *node, struct text text)
{
    node->value.bytes = text.bytes;
    node->length = (uint32_t)text.nbytes;
}

/* The flags stay, so the parts may have runs only if the old ones had. */
static inline void node_set_parts(sercat_node *container, sercat_node *parts, size_t nparts)
{
    container->value.children = parts;
    container->length = (uint32_t)nparts;
    container->flags &= (uint16_t)~NODE_DEFERRED;
}

static inline void node_set_packed(sercat_node *node, const struct packed *packed)
{
    node->value.packed = packed;
}

static inline void node_negate(sercat_node *nonzero_integer)
{
    nonzero_integer->flags ^= NODE_NEGATIVE;
}

static inline void node_mark(sercat_node *node, unsigned flags)
{
    node->flags |= (uint16_t)flags;
}

static inline void node_clear(sercat_node *node, unsigned flags)
{
    node->flags &= (uint16_t)~flags;
}

/* ---- Reading nodes ---- */

static inline enum sercat_kind node_kind(const sercat_node *node)
{
    return (enum sercat_kind)node->kind;
}

/* How a scalar, or each element of a packed array, is stored. */
static inline enum sercat_type node_type(const sercat_node *node)
{
    return (enum sercat_type)node->type;
}

/*
 * NAME_NONE for list items and for members without a name. All members of a run share its name,
 * unless that is a numbered one: then they count up from it.
 */
static inline name_id node_name(const sercat_node *node)
{
    return node->name;
}

/* The C++ type that typed XML gives, or NAME_NONE. */
static inline name_id node_type_name(const sercat_node *node)
{
    return node_link(node) ? NAME_NONE : node->type_name;
}

static inline unsigned node_flags(const sercat_node *node)
{
    return node->flags;
}

/* The bytes of a string or a spelling, or the parts of a container. */
static inline uint32_t node_length(const sercat_node *node)
{
    return node->length;
}

/* Reads all items of a deferred list, once. Ends the program if that fails. */
sercat_node *list_items(const sercat_node *list);

/* All parts of a container that is not packed, side by side, for code that rearranges them. */
static inline sercat_node *node_parts(const sercat_node *node)
{
    return node->flags & NODE_DEFERRED ? list_items(node) : node->value.children;
}

/* One of them. It is the child of that index only if no run comes before it. */
static inline sercat_node *node_part(const sercat_node *node, size_t index)
{
    return &node_parts(node)[index];
}

static inline const struct packed *node_packed(const sercat_node *node)
{
    return node->value.packed;
}

/* Of a boolean. */
static inline bool node_is_true(const sercat_node *node)
{
    return node->value.boolean;
}

/* Of an integer: its absolute value. */
static inline uint64_t node_magnitude(const sercat_node *node)
{
    return node->value.magnitude;
}

/* Of a float that is no long double. */
static inline double node_real(const sercat_node *node)
{
    return node->value.real;
}

static inline bool node_has(const sercat_node *node, unsigned flags)
{
    return (node->flags & flags) != 0;
}

static inline bool node_is_container(const sercat_node *node)
{
    return node->kind == SERCAT_LIST || node->kind == SERCAT_RECORD;
}

/* Whether a node has parts. */
static inline bool node_has_nodes(const sercat_node *node)
{
    return node_is_container(node) && !node_has(node, NODE_PACKED);
}

/* for (sercat_node *part = NULL; node_next_part(node, &part);) is right for any node. */
static inline bool node_next_part(const sercat_node *node, sercat_node **part)
{
    if (!node_has_nodes(node) || node->length == 0)
        return false;
    *part = *part ? *part + 1 : node_parts(node);
    return *part < node_parts(node) + node->length;
}

static inline bool node_is_number(const sercat_node *node)
{
    return node->kind == SERCAT_INTEGER || node->kind == SERCAT_FLOAT;
}

/* Of a string or of bytes. */
static inline struct text node_text(const sercat_node *node)
{
    return (struct text){node->value.bytes, node->length};
}

/* Of a NODE_SPELLED number or boolean. */
static inline struct text node_spelling(const sercat_node *node)
{
    return (struct text){node_source(node), node->length};
}

/* The bytes that a binary holds in place of a NODE_BINARY_FORM record. They follow its parts. */
static inline struct text node_binary_form(const sercat_node *record)
{
    return node_text(&record->value.children[record->length]);
}

/* An integer in two's complement. */
static inline uint64_t node_integer_bits(const sercat_node *node)
{
    return node_has(node, NODE_NEGATIVE) ? -node->value.magnitude : node->value.magnitude;
}

/* Children of a list or record, with runs counted in full; 0 for anything else. */
uint64_t node_count(const sercat_node *node);

/*
 * The first member with a name, among members that are nodes of their own; NULL if there is none,
 * or if record is NULL or no record. Takes time in proportion to the members.
 */
sercat_node *node_member(const sercat_node *record, const char *name);

/* These are false if node is NULL, of another kind, or out of range. */
bool node_get_unsigned(const sercat_node *node, uint64_t *value);
bool node_get_signed(const sercat_node *node, int64_t *value);
/* A string, or the text of untyped XML that was taken for something else. */
bool node_get_string(const sercat_node *node, struct text *text);

/* The nearest to a number. A long double holds any integer exactly, where it is x87's or wider. */
double node_as_double(const sercat_node *number);
long double node_as_long_double(const sercat_node *number);

/*
 * Writes a number that is not NODE_WIDE in NUMBER_MAX_NBYTES, and returns its end. A long double is
 * written in full.
 */
char *node_format_number(char *text, const sercat_node *number, enum number_style style);

/* For messages: "an integer", "a list", ... */
const char *node_kind_phrase(const sercat_node *node);
/* For messages and reports: a scalar as the plain view spells it, cut short; "[3 items]". */
void node_describe(const sercat_node *node, struct buffer *description);
/* The same, owned by the context. */
const char *node_description(sercat_context *context, const sercat_node *node);

#pragma GCC diagnostic pop

#endif
